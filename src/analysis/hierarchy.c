#include "analysis/hierarchy.h"

#include "base/trie.h"

/* Finds or adds the node for the first @count values of @row. */
static struct perch_error *find_prefix(struct trie *prefixes, const struct row *row, size_t count,
				       uint32_t *node)
{
	*node = 0;
	for (size_t i = 0; i < count; i++)
		TRY(trie_descend(prefixes, node, row->values[i]->number));
	return NULL;
}

/*
 * The mark of a cut stack has a row only on levels that show functions, so it may have no parent.
 * It then gets the position after the last.
 */
static struct perch_error *find_parents(const struct rows *upper, const struct rows *lower,
					uint32_t *parents)
{
	size_t key_count = upper->options.keys.count;
	AUTO(map_release) struct map upper_nodes = {}; /* in the order of their rows */
	AUTO(trie_release) struct trie prefixes = {};
	uint32_t node;

	TRY(trie_init(&prefixes));
	vec_for_each(row, &upper->all) {
		TRY(find_prefix(&prefixes, row, key_count, &node));
		NEED(map_entry(&upper_nodes, node));
	}
	vec_for_each(row, &lower->all) {
		TRY(find_prefix(&prefixes, row, key_count, &node));
		const struct map_entry *parent = map_find(&upper_nodes, node);

		*parents++ =
			parent ? (size_t)(parent - upper_nodes.entries.items) : upper->all.count;
	}
	return NULL;
}

static struct perch_error *link_levels(struct arena *arena, struct hierarchy_level *upper,
				       struct hierarchy_level *lower)
{
	size_t count = lower->rows->all.count, parent_count = upper->rows->all.count + 1;
	uint32_t *parents = NEED(arena_new(arena, uint32_t, count));
	struct row_range *ranges = NEED(arena_new(arena, struct row_range, parent_count));
	uint32_t next = 0;

	TRY(find_parents(upper->rows, lower->rows, parents));
	for (size_t i = 0; i < count; i++)
		ranges[parents[i]].count++;
	for (size_t i = 0; i < parent_count; i++) {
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
			TRY(rows_sort(rows, criteria, count, first_event));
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
