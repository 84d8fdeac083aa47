/* metric/statistic.h: the mean and spread of repeated measurements, and whether two differ. */
#pragma once

#include "base/macros.h"

/* A zeroed one is empty. */
struct statistic {
	size_t count;
	double mean;
	double squares; /* the sum of the squared distances from the mean */
};

void statistic_add(struct statistic *statistic, double value);
/* The sample's standard deviation, and the standard error of its mean; 0 for fewer than two. */
double statistic_deviation(const struct statistic *statistic);
double statistic_error(const struct statistic *statistic);

/* With 95% confidence, the true means differ by between change - margin and change + margin. */
struct difference {
	double change, margin;
	/* The same for the ratio of the means, by the delta method. NAN if the first is 0. */
	double change_percent, margin_percent;
	bool is_significant; /* the first interval leaves out 0 */
};

/* Welch's interval for @after less @before, which have two or more values each. */
struct difference statistic_compare(const struct statistic *before, const struct statistic *after);
/* The t for which Student's distribution has 95% between -t and t. @freedom is 1 or more. */
double student_t95(double freedom);
