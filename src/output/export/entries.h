/* output/export/entries.h: what the formats share to go through a track's entries. */
#pragma once

#include "analysis/export/samples.h"
#include "output/json.h"

/*
 * The paths lie all over memory. Called for each @entry in turn, this starts to fetch those that
 * come soon after. It gives the stack of the furthest, to fetch more by.
 */
static ALWAYS_INLINE stack_id export_prefetch_path(const struct export_samples *samples,
						   const struct export_track *track, size_t entry)
{
	const size_t distance = 8, last = track->entries.count - 1;
	const struct site_path *paths = samples->sites.paths.items;
	const struct site_path *near =
		&paths[track->entries.items[MIN(entry + distance, last)].stack];
	stack_id far = track->entries.items[MIN(entry + 2 * distance, last)].stack;

	PREFETCH(&paths[far]);
	PREFETCH(near->sites);
	PREFETCH(near->sites + near->depth - 1);
	return far;
}

/* The mean depth of a few of its entries, to size pieces by. */
static inline size_t export_usual_depth(const struct export_samples *samples,
					const struct export_track *track)
{
	size_t step = track->entries.count / 32 + 1, sum = 0, count = 0;

	for (size_t i = 0; i < track->entries.count; i += step, count++)
		sum += samples->sites.paths.items[track->entries.items[i].stack].depth;
	return count ? sum / count : 0;
}

/* A piece_printer for a JSON array. @list is a track. */
static inline void export_print_weights(struct output *out, const void *list, size_t first,
					size_t end)
{
	const struct export_track *track = list;
	struct json json = json_items_from(out, first);

	for (size_t i = first; i < end; i++)
		json_put_unsigned(&json, NULL, track->entries.items[i].weight);
}
