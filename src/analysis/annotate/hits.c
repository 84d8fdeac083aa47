#include "analysis/annotate/hits.h"

#include "machine/placeholder.h"

static struct hit_count *new_counts(struct hits *hits)
{
	return arena_new(&hits->arena, struct hit_count, hits->event_count);
}

static struct perch_error *add_frame(struct hits *hits, struct machine *machine, frame_id id,
				     struct hit_count *counts)
{

	TRY(machine_name_frame(machine, id, FRAME_SYMBOL));
	const struct frame *frame = machine_frame(machine, id);

	if (placeholder_explanation(frame))
		return NULL;
	if (!frame->symbol || !frame->dso) {
		hit_counts_add(hits->nameless, counts, hits->event_count);
		return NULL;
	}
	struct map_entry *known = NEED(map_entry(&hits->positions, (uintptr_t)frame->symbol));

	if (!known->number) {
		struct hit_function fresh = { .dso = frame->dso,
					      .symbol = frame->symbol,
					      .counts = NEED(new_counts(hits)) };

		TRY(vec_push(&hits->functions, fresh));
		known->number = hits->functions.count;
	}
	struct hit_function *function = &hits->functions.items[known->number - 1];

	hit_counts_add(function->counts, counts, hits->event_count);
	return vec_push(&function->spots, (struct hit_spot){ frame->offset, counts });
}

static struct perch_error *add_entry(struct hits *hits, struct map *frames,
				     const struct histogram_entry *entry, size_t event)
{
	struct map_entry *frame = NEED(map_entry(frames, entry->leaf));

	if (!frame->pointer)
		frame->pointer = NEED(new_counts(hits));
	hit_counts_add((struct hit_count *)frame->pointer + event,
		       &(struct hit_count){ entry->period, entry->samples }, 1);
	return NULL;
}

int hit_counts_compare(const struct hit_count *a, const struct hit_count *b, size_t event_count)
{
	for (size_t i = 0; i < event_count; i++)
		if (a[i].period != b[i].period)
			return COMPARE(b[i].period, a[i].period);
	return 0;
}

static int compare_functions(const void *left, const void *right, void *hits)
{
	const struct hit_function *a = left, *b = right;

	return hit_counts_compare(a->counts, b->counts, ((struct hits *)hits)->event_count)
		       ?: strcmp(a->symbol->name, b->symbol->name)
		       ?: COMPARE(a->dso->number, b->dso->number)
		       ?: COMPARE(a->symbol->start, b->symbol->start);
}

static int compare_spots(const void *left, const void *right)
{
	const struct hit_spot *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

struct perch_error *hits_collect(struct hits *hits, const struct hits_options *options,
				 const struct histogram *histogram)
{
	AUTO(map_release) struct map frames = {}; /* a frame to its counts */

	*hits = (struct hits){ .event_count = options->event_count };
	hits->totals = NEED(new_counts(hits));
	hits->nameless = NEED(new_counts(hits));
	for (size_t i = 0; i < options->event_count; i++) {
		struct histogram_total total = histogram_total(histogram, options->events[i]);

		hits->totals[i] = (struct hit_count){ total.period, total.samples };
		vec_for_each(entry, &histogram->table.entries)
			if (histogram->contexts.items[entry->context].event == options->events[i] &&
			    (!options->admits || options->admits(options->context, entry)))
				TRY(add_entry(hits, &frames, entry, i));
	}
	vec_for_each(frame, &frames.entries)
		TRY(add_frame(hits, histogram->scope->machine, frame->key, frame->pointer));
	vec_for_each(function, &hits->functions)
		vec_sort(&function->spots, compare_spots);
	if (hits->functions.count)
		qsort_r(hits->functions.items, hits->functions.count, sizeof(struct hit_function),
			compare_functions, hits);
	for (size_t i = 0; i < hits->functions.count; i++)
		NEED(map_entry(&hits->positions, (uintptr_t)hits->functions.items[i].symbol))
			->number = i + 1;
	return NULL;
}

const struct hit_function *hits_find(const struct hits *hits, const struct symbol *symbol)
{
	const struct map_entry *known = map_find(&hits->positions, (uintptr_t)symbol);

	return known ? &hits->functions.items[known->number - 1] : NULL;
}

void hits_release(struct hits *hits)
{
	vec_for_each(function, &hits->functions)
		vec_release(&function->spots);
	vec_release(&hits->functions);
	map_release(&hits->positions);
	arena_release(&hits->arena);
	*hits = (struct hits){};
}
