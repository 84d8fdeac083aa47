#include "analysis/hierarchy.h"

/* Numbers the lists of the first @count values of rows, as they are met. */
static struct perch_error *number_prefixes(struct stacks *prefixes, const struct rows *rows,
					   size_t count, uint32_t *numbers)
{
	AUTO(memory_release) uint32_t *values = NEED(calloc(count, sizeof(*values)));

	vec_for_each(row, &rows->all) {
		for (size_t i = 0; i < count; i++)
			values[i] = row->values[i]->number;
		TRY(stacks_intern(prefixes, values, count, numbers++));
	}
	return NULL;
}

/* Every row has a parent, as both levels come from the same cells. */
static struct perch_error *link_levels(struct arena *arena, struct hierarchy_level *upper,
				       struct hierarchy_level *lower)
{
	size_t key_count = upper->rows->options.keys.count, count = lower->rows->all.count;
	uint32_t *parents = NEED(arena_new(arena, uint32_t, MAX(count, upper->rows->all.count)));
	AUTO(stacks_release) struct stacks prefixes = {};
	uint32_t next = 0;

	TRY(number_prefixes(&prefixes, upper->rows, key_count, parents));
	TRY(number_prefixes(&prefixes, lower->rows, key_count, parents));
	struct row_range *ranges = NEED(arena_new(arena, struct row_range, prefixes.all.count));

	for (size_t i = 0; i < count; i++)
		ranges[parents[i]].count++;
	for (size_t i = 0; i < prefixes.all.count; i++) {
		ranges[i].first = next;
		next += ranges[i].count;
		ranges[i].count = 0;
	}
	for (size_t i = 0; i < count; i++)
		lower->order[ranges[parents[i]].first + ranges[parents[i]].count++] = i;
	upper->children = ranges;
	return NULL;
}

struct perch_error *hierarchy_build(struct hierarchy *hierarchy, const struct rows *leaves,
				    const struct row_criterion *criteria, size_t count,
				    size_t first_event)
{
	size_t last = leaves->options.keys.count - 1;
	struct rows_options options = leaves->options;

	options.with_paths = false;
	TRY(vec_resize(&hierarchy->upper_rows, last));
	TRY(vec_resize(&hierarchy->levels, last + 1));
	for (size_t i = 0; i <= last; i++) {
		struct hierarchy_level *level = &hierarchy->levels.items[i];

		level->rows = leaves;
		if (i < last) {
			struct rows *rows = &hierarchy->upper_rows.items[i];

			options.keys.count = i + 1;
			TRY(rows_build(rows, &options, leaves->histogram, leaves->sites));
			rows_sort(rows, criteria, count, first_event);
			level->rows = rows;
		}
		level->order = NEED(arena_new(&hierarchy->arena, uint32_t, level->rows->all.count));
		for (size_t k = 0; k < level->rows->all.count; k++)
			level->order[k] = k;
		if (i)
			TRY(link_levels(&hierarchy->arena, level - 1, level));
	}
	return NULL;
}

void hierarchy_release(struct hierarchy *hierarchy)
{
	vec_for_each(rows, &hierarchy->upper_rows)
		rows_release(rows);
	vec_release(&hierarchy->upper_rows);
	vec_release(&hierarchy->levels);
	arena_release(&hierarchy->arena);
}
