/* Means, spreads and Welch's interval. */
#include "metric/statistic.h"

#include <math.h>

void statistic_add(struct statistic *statistic, double value)
{
	double distance = value - statistic->mean;

	statistic->mean += distance / (double)++statistic->count;
	statistic->squares += distance * (value - statistic->mean);
}

double statistic_deviation(const struct statistic *statistic)
{
	return statistic->count > 1 ? sqrt(statistic->squares / (double)(statistic->count - 1)) : 0;
}

double statistic_error(const struct statistic *statistic)
{
	return statistic->count ? statistic_deviation(statistic) / sqrt(statistic->count) : 0;
}

/* Student's density at @t, as a share of that at 0. */
static double student_height(double t, double freedom)
{
	return pow(1 + t * t / freedom, -(freedom + 1) / 2);
}

/* From 0 to @t, by Simpson's rule. */
static double student_area(double t, double freedom)
{
	const int slices = 200;
	double sum = student_height(0, freedom) + student_height(t, freedom);

	for (int i = 1; i < slices; i++)
		sum += (i % 2 ? 4 : 2) * student_height(t * i / slices, freedom);
	return sum * t / slices / 3;
}

double student_t(double freedom, double confidence)
{
	int sign;
	double peak = exp(lgamma_r((freedom + 1) / 2, &sign) - lgamma_r(freedom / 2, &sign)) /
		      sqrt(freedom * M_PI);
	double t = 1.9, step; /* the area is concave, so from below Newton never overshoots */

	do {
		step = (confidence / 2 / peak - student_area(t, freedom)) /
		       student_height(t, freedom);
		t += step;
	} while (step > 1e-6);
	return t;
}

struct welch statistic_welch(const struct statistic *before, const struct statistic *after,
			     double weight, double confidence)
{
	double a = pow(weight * statistic_error(before), 2), b = pow(statistic_error(after), 2);

	if (a + b <= 0)
		return (struct welch){};
	double freedom = pow(a + b, 2) /
			 (a * a / (double)(before->count - 1) + b * b / (double)(after->count - 1));
	double t = student_t(freedom, confidence);

	return (struct welch){ .margin = t * sqrt(a + b), .t = t };
}

struct difference statistic_compare(const struct statistic *before, const struct statistic *after,
				    double confidence)
{
	struct difference difference = {
		.change = after->mean - before->mean,
		.margin = statistic_welch(before, after, 1, confidence).margin,
		.change_percent = NAN,
		.margin_percent = NAN,
	};

	if (before->mean) {
		struct welch of_ratio =
			statistic_welch(before, after, after->mean / before->mean, confidence);

		difference.change_percent = 100 * difference.change / before->mean;
		difference.margin_percent = 100 * of_ratio.margin / before->mean;
	}
	difference.is_significant = fabs(difference.change) > difference.margin;
	return difference;
}
