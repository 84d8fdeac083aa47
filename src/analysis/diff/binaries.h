/* analysis/diff/binaries.h: which binaries of several recordings are builds of one program. */
#pragma once

#include "analysis/diff/pairs.h"

/* A lineage: the builds of one program or library. */
struct dso_builds {
	const char *name;	 /* in the first recording that has it */
	const struct dso *build; /* one of them */
	bool is_rebuilt;	 /* they may differ, so an offset need not mean the same code */
	bool has_unnamed;	 /* some function that was hit is known only by its address */
};

/* A zeroed one is empty. */
struct lineages {
	struct map of_dso;  /* from its address */
	struct map of_name; /* from a hash of it */
	struct arena arena;
};

/*
 * Binaries go together if they have one name. One whose name the baseline lacks goes with a binary
 * that only the baseline has, if the two share most of their functions.
 */
MUST_USE struct perch_error *lineages_find(struct lineages *lineages, const struct diff_side *sides,
					   size_t side_count, const struct notes *notes);
/* NULL if no site of those sides is in @dso. */
const struct dso_builds *lineage_of(const struct lineages *lineages, const struct dso *dso);
void lineages_release(struct lineages *lineages);
