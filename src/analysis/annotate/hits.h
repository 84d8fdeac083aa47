/* analysis/annotate/hits.h: a histogram's samples by function and address, for several events. */
#pragma once

#include "analysis/histogram.h"

struct hit_count {
	uint64_t period, samples;
};

/* Here and below, @counts has one item for each event. */
struct hit_spot {
	uint64_t offset; /* into the dso */
	struct hit_count *counts;
};

struct hit_function {
	struct dso *dso;
	const struct symbol *symbol;
	uint64_t address; /* as its listing shows it; set by choice_prepare() */
	struct hit_count *counts;
	VEC(struct hit_spot) spots; /* by offset */
};

struct hits_options {
	const struct recorded_event *const *events;
	size_t event_count;
	/* Only the entries that this admits; or NULL. */
	bool (*admits)(void *context, const struct histogram_entry *entry);
	void *context;
};

/* A zeroed one is empty. */
struct hits {
	size_t event_count;
	VEC(struct hit_function) functions; /* the hottest first */
	struct hit_count *totals;	    /* of the whole histogram, as 'report' has them */
	struct hit_count *nameless;	    /* admitted, but in no function */
	struct map positions;		    /* by symbol: its index in @functions, plus one */
	struct arena arena;
};

/*
 * Call histogram_settle() first. Looks up the symbols of the frames that it needs. Release @hits
 * even after a failure.
 */
MUST_USE struct perch_error *hits_collect(struct hits *hits, const struct hits_options *options,
					  const struct histogram *histogram);
/* NULL if it has no samples. */
const struct hit_function *hits_find(const struct hits *hits, const struct symbol *symbol);
void hits_release(struct hits *hits);

static inline void hit_counts_add(struct hit_count *sums, const struct hit_count *counts,
				  size_t event_count)
{
	for (size_t i = 0; i < event_count; i++) {
		sums[i].period += counts[i].period;
		sums[i].samples += counts[i].samples;
	}
}

/* The larger first: by the first event, then by the next. */
int hit_counts_compare(const struct hit_count *a, const struct hit_count *b, size_t event_count);
