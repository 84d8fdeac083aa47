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

static double student_density(double t, double freedom)
{
	int sign;
	double peak = exp(lgamma_r((freedom + 1) / 2, &sign) - lgamma_r(freedom / 2, &sign)) /
		      sqrt(freedom * M_PI);

	return peak * pow(1 + t * t / freedom, -(freedom + 1) / 2);
}

/* From 0 to @t, by Simpson's rule. */
static double student_area(double t, double freedom)
{
	const int slices = 200;
	double sum = student_density(0, freedom) + student_density(t, freedom);

	for (int i = 1; i < slices; i++)
		sum += (i % 2 ? 4 : 2) * student_density(t * i / slices, freedom);
	return sum * t / slices / 3;
}

double student_t95(double freedom)
{
	double t = 1.9, step; /* the area is concave, so from below Newton never overshoots */

	do {
		step = (0.95 / 2 - student_area(t, freedom)) / student_density(t, freedom);
		t += step;
	} while (step > 1e-6);
	return t;
}

/* Welch's, for @after less @weight times @before. */
static double margin_of(const struct statistic *before, const struct statistic *after,
			double weight)
{
	double a = pow(weight * statistic_error(before), 2), b = pow(statistic_error(after), 2);

	if (a + b <= 0)
		return 0;
	double freedom = pow(a + b, 2) /
			 (a * a / (double)(before->count - 1) + b * b / (double)(after->count - 1));

	return student_t95(freedom) * sqrt(a + b);
}

struct difference statistic_compare(const struct statistic *before, const struct statistic *after)
{
	struct difference difference = { after->mean - before->mean, margin_of(before, after, 1),
					 NAN, NAN };

	if (before->mean) {
		difference.change_percent = 100 * difference.change / before->mean;
		difference.margin_percent =
			100 * margin_of(before, after, after->mean / before->mean) / before->mean;
	}
	difference.is_significant = fabs(difference.change) > difference.margin;
	return difference;
}
