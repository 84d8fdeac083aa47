/* analysis/diff/changes.h: how much a row differs from the baseline's, and the resulting order. */
#pragma once

#include "analysis/diff/pairs.h"

enum diff_method {
	DIFF_DELTA_ABS,
	DIFF_DELTA,
	DIFF_RATIO,
	DIFF_WEIGHTED
};

struct diff_rule {
	enum diff_method method;
	int64_t weights[2]; /* of the baseline, and of the other side */
	uint64_t order;	    /* the side that sorts the rows */
	bool only_in_both;
};

/* Parses -c. */
MUST_USE struct perch_error *diff_rule_parse(struct diff_rule *rule, const char *text);

double diff_share(const struct diff_table *table, const struct diff_row *row, size_t side);
/* What @rule computes for a side other than the baseline; NAN if it has no value. */
long double diff_value(const struct diff_rule *rule, const struct diff_table *table,
		       const struct diff_row *row, size_t side);

struct diff_noise {
	bool explains_count, explains_share;
};

struct diff_noise diff_noise_of(const struct diff_table *table, size_t side,
				struct diff_count before, struct diff_count after);

/* Drops the rows that @rule leaves out, and sorts the rest. No row can be added afterwards. */
void diff_arrange(struct diff_table *table, const struct diff_rule *rule);
