/* analysis/hierarchy.h: rows as a tree, with one level for each key. */
#pragma once

#include "analysis/rows.h"

struct row_range {
	uint32_t first, count;
};

struct hierarchy_level {
	const struct rows *rows;    /* with the keys down to this level's */
	uint32_t *order;	    /* the positions of its rows, those of one parent together */
	struct row_range *children; /* by position, ranges of the next level's order; or NULL */
};

/* A zeroed one is empty. */
struct hierarchy {
	VEC(struct hierarchy_level) levels;
	VEC(struct rows) upper_rows;
	struct arena arena;
};

/* @leaves, sorted and with a key or more, are the last level. The rest is as for rows_sort(). */
MUST_USE struct perch_error *hierarchy_build(struct hierarchy *hierarchy, const struct rows *leaves,
					     const struct row_criterion *criteria, size_t count,
					     size_t first_event);
void hierarchy_release(struct hierarchy *hierarchy);
