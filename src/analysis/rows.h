/* analysis/rows.h: a histogram's totals for each combination of the values of some keys. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/idle.h"
#include "analysis/row_paths.h"

/* All are sums of periods, except the samples and the weights. */
enum measure {
	MEASURE_SELF,
	MEASURE_CHILDREN, /* of the samples that have it anywhere on their stack, each once */
	MEASURE_SAMPLES,
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_GUEST_KERNEL,
	MEASURE_GUEST_USER,
	MEASURE_LATENCY, /* see latency_of() */
	MEASURE_CHILDREN_LATENCY,
	MEASURE_WEIGHTS, /* the sum of each of the three */
	MEASURE_COUNT = MEASURE_WEIGHTS + WEIGHT_COUNT
};

struct row_totals {
	uint64_t of[MEASURE_COUNT];
};

void row_totals_add(struct row_totals *totals, const struct row_totals *more);

static inline double row_average(const struct row_totals *totals, enum measure measure)
{
	return (double)totals->of[measure] / (double)MAX(totals->of[MEASURE_SAMPLES], 1);
}

struct row {
	const struct key_value **values; /* for each key */
	struct row_totals *totals;	 /* for each event */
	uint8_t *paths; /* of the first event, packed; NULL if they were not asked for */
	uint32_t path_count;
	uint32_t depth; /* of the longest */
};

struct rows_options {
	struct key_list keys;
	const struct recorded_event *const *events; /* side by side */
	size_t event_count;
	bool with_children; /* rows for callers too; otherwise children equal self */
	bool callers_first; /* the direction of paths, and of the search for a parent */
	bool with_paths;
	uint64_t least_for_paths; /* a row gets paths only if its children reach this */
	const regex_t *parent;
	bool only_with_parent;
	const char *function_part; /* only rows whose function's name holds this; or NULL */
	/* Gets rows, which have only latency, unless there is admits(). May be NULL. */
	const struct idle *idle;
	bool is_idle_by_time; /* and not one row */
	/* Only the entries that this admits; or NULL. */
	bool (*admits)(void *context, const struct histogram_entry *entry);
	void *context;
};

/* A zeroed one is empty. */
struct rows {
	struct rows_options options;
	const struct histogram *histogram;
	const struct sites *sites;
	VEC(struct row) all;	 /* in no order, until they are sorted */
	struct row_totals *sums; /* over all rows, for each event */
	uint8_t *paths;
	struct arena arena;
	VEC(struct arena) arenas; /* one for each worker */
};

/* Everything that is passed must outlive @rows. Release them even after a failure. */
MUST_USE struct perch_error *rows_build(struct rows *rows, const struct rows_options *options,
					const struct histogram *histogram,
					const struct sites *sites);
void rows_release(struct rows *rows);

static inline void rows_prefetch_path(const struct rows *rows, const struct histogram_entry *entry)
{
	if (rows->sites->paths.count)
		PREFETCH(&rows->sites->paths.items[entry->stack]);
	else if (rows->histogram->options.with_stacks)
		PREFETCH(&rows->histogram->table.stacks.all.items[entry->stack]);
}

/* A key's values, rising, or with no key a measure, falling. */
struct row_criterion {
	const struct key *key;
	enum measure measure;
};

/* Measures are those of event @first_event, then of the others. The keys break any tie. */
MUST_USE struct perch_error *rows_sort(struct rows *rows, const struct row_criterion *criteria,
				       size_t count, size_t first_event);
/* The position of @key among the rows' values, or -1. */
ptrdiff_t rows_key_position(const struct rows *rows, const struct key *key);
