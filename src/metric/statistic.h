/* metric/statistic.h: the mean and spread of repeated measurements, and whether two differ. */
#pragma once

#include "base/macros.h"

#define USUAL_CONFIDENCE 0.95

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

/* The true means differ by between change - margin and change + margin. */
struct difference {
	double change, margin;
	/* The same for the ratio of the means, by the delta method. NAN if the first is 0. */
	double change_percent, margin_percent;
	bool is_significant; /* change plus or minus margin excludes 0 */
};

/* Half the width of an interval, and how many standard errors that is. */
struct welch {
	double margin, t;
};

/*
 * Welch's confidence interval for the mean of @after minus @weight times that of @before. Each must
 * have two or more values.
 */
struct welch statistic_welch(const struct statistic *before, const struct statistic *after,
			     double weight, double confidence);
/* statistic_welch() with a weight of 1, also as a percentage. */
struct difference statistic_compare(const struct statistic *before, const struct statistic *after,
				    double confidence);
/* The t for which Student's distribution has @confidence, 95% or more, between -t and t. */
double student_t(double freedom, double confidence);
