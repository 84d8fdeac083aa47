/*
 * analysis/row_plan.h: all that building rows needs to ask of the keys, found on one thread.
 *
 * A row is known by two tuples of key values. Its "head" has the keys that are the same all along a
 * stack, such as comm, and its "spot" those that look at a site, such as dso and symbol. Each tuple
 * is a node in a trie of value numbers. Entries are put in order by head, so that whoever walks
 * them finds a row by its spot alone.
 */
#pragma once

#include "analysis/rows.h"
#include "base/trie.h"

enum {
	NO_SPOT = 1, /* of a site that gets no row */
	ROOT_SPOT    /* the tuple of no values, from which all others descend */
};

/* Entries with one head and event, in the histogram's order. */
struct entry_run {
	uint32_t head, member; /* the event's position in the table */
	uint32_t first, count; /* in row_plan.entries */
};

/* A zeroed one is empty. */
struct row_plan {
	struct trie heads, spots;
	uint32_t *spot_of_site;	    /* 0 if no entry needs it */
	struct entry_list entries;  /* those that get a row */
	VEC(struct entry_run) runs; /* by head, then by member */
	uint64_t step_count;	    /* about how many sites the entries have in all */
	uint32_t *numbers;
};

/* @rows has its options, histogram and sites. Release the plan even after a failure. */
MUST_USE struct perch_error *row_plan_make(struct row_plan *plan, const struct rows *rows);
void row_plan_release(struct row_plan *plan);

/* Sets one for each key. */
void row_plan_values(const struct row_plan *plan, const struct rows *rows, uint32_t head,
		     uint32_t spot, const struct key_value **values);

/* Empty if the histogram has no stacks. */
static inline struct site_path rows_path_of(const struct rows *rows,
					    const struct histogram_entry *entry)
{
	if (rows->sites->paths.count)
		return rows->sites->paths.items[entry->stack];
	if (!rows->histogram->options.with_stacks)
		return (struct site_path){};
	return site_path_of_frames(&rows->histogram->table.stacks.all.items[entry->stack]);
}

static inline uint32_t entry_list_at(struct entry_list list, size_t i)
{
	return list.numbers ? list.numbers[i] : i;
}

/* The site whose row has @entry as its own. */
static inline site_id own_site(const struct rows *rows, const struct histogram_entry *entry)
{
	if (likely(!rows->sites->has_trimmed_paths))
		return entry->leaf;
	struct site_path path = rows_path_of(rows, entry);

	return path.is_trimmed ? path.sites[0] : entry->leaf;
}
