#include "analysis/call_tree.h"

struct call_path {
	const site_id *sites; /* at the root's child; tree->direction leads on */
	uint32_t length;
	uint32_t step; /* at the depth being split */
	uint64_t period, samples;
};

enum {
	ENDED = UINT32_MAX,
	LONG_RUN = 32,
	LOOKAHEAD = 12 /* paths lie all over memory, so each is fetched this much before its turn */
};

struct perch_error *call_steps_build(struct call_steps *steps, enum step_detail detail,
				     struct key_scope *scope, const struct sites *sites)
{
	AUTO(map_release) struct map positions = {};

	vec_for_each(site, &sites->all) {
		const struct key_value *value;

		TRY(key_value_of(scope, &step_keys[detail], &(struct key_subject){ .site = site },
				 &value));
		struct map_entry *position = NEED(map_entry(&positions, value->number));

		if (!position->number) {
			TRY(vec_push(&steps->all, value));
			position->number = steps->all.count;
		}
		TRY(vec_push(&steps->of_site, position->number - 1));
	}
	return NULL;
}

void call_steps_release(struct call_steps *steps)
{
	vec_release(&steps->all);
	vec_release(&steps->of_site);
}

struct perch_error *call_tree_start(struct call_tree *tree, const struct rows *rows,
				    const struct row *row)
{
	struct call_node root = { .path_count = row->paths ? row->path_count : 0 };
	bool callers_first = rows->options.callers_first;

	tree->direction = callers_first ? -1 : 1;
	TRY(vec_resize(&tree->group_of_step, tree->steps->all.count));
	TRY(vec_reserve(&tree->paths, root.path_count));
	TRY(vec_reserve(&tree->moved, root.path_count));
	for (size_t i = 0; i < root.path_count; i++) {
		if (i + LOOKAHEAD < root.path_count)
			__builtin_prefetch(&rows->histogram->table.entries
						    .items[row->paths[i + LOOKAHEAD].entry]);
		const struct histogram_entry *entry =
			&rows->histogram->table.entries.items[row->paths[i].entry];
		const struct site_path *whole = &rows->sites->paths.items[entry->stack];
		uint32_t start = row->paths[i].start, length = whole->depth - start;

		tree->paths.items[i] = (struct call_path){
			.sites =
				length ? whole->sites + (callers_first ? length - 1 : start) : NULL,
			.length = length,
			.period = entry->period,
			.samples = entry->samples,
		};
		root.period += entry->period;
		root.samples += entry->samples;
	}
	tree->nodes.count = 0;
	return vec_push(&tree->nodes, root);
}

static void find_steps(struct call_tree *tree, const struct call_node *node)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	const uint32_t *step_of_site = tree->steps->of_site.items;
	uint32_t depth = node->depth, count = node->path_count;
	ptrdiff_t next = tree->direction * (ptrdiff_t)depth;

	for (uint32_t i = 0; i < count; i++) {
		if (i + LOOKAHEAD < count && paths[i + LOOKAHEAD].length > depth)
			__builtin_prefetch(paths[i + LOOKAHEAD].sites + next);
		paths[i].step =
			paths[i].length > depth ? step_of_site[paths[i].sites[next]] : ENDED;
	}
}

/* Totals the node's paths by their next step. A group keeps its step's number in first_child. */
static struct perch_error *find_groups(struct call_tree *tree, struct call_node *node)
{
	struct call_path *paths = tree->paths.items + node->first_path;

	tree->groups.count = 0;
	TRY(vec_reserve(&tree->groups, MIN(node->path_count, tree->steps->all.count)));
	for (struct call_path *path = paths; path < paths + node->path_count; path++) {
		if (path->step == ENDED) {
			node->own_period += path->period;
			node->own_samples += path->samples;
			continue;
		}
		uint32_t *position = &tree->group_of_step.items[path->step]; /* plus one */

		if (!*position) {
			tree->groups.items[tree->groups.count] =
				(struct call_node){ .step = tree->steps->all.items[path->step],
						    .first_child = path->step };
			*position = ++tree->groups.count;
		}
		struct call_node *group = &tree->groups.items[*position - 1];

		group->period += path->period;
		group->samples += path->samples;
		group->path_count++;
	}
	return NULL;
}

static void keep_only(struct call_path *paths, uint32_t count, uint32_t step)
{
	for (uint32_t i = 0, kept = 0; i < count; i++) {
		struct call_path path = paths[i];

		paths[kept] = path;
		kept += path.step == step;
	}
}

/* Gives each group that is kept a range of the node's paths, and moves its paths there. */
static void split_paths(struct call_tree *tree, const struct call_node *node, uint64_t least)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	uint32_t kept = 0;

	vec_for_each(group, &tree->groups) {
		group->first_path = node->first_path + kept;
		if (group->path_count == node->path_count)
			return;
		group->child_count = kept; /* where its next path goes */
		kept += group->period >= least ? group->path_count : 0;
	}
	if (!kept)
		return;
	vec_for_each(group, &tree->groups) {
		if (group->period >= least && group->path_count == kept) {
			keep_only(paths, node->path_count, group->first_child);
			return;
		}
	}
	for (struct call_path *path = paths; path < paths + node->path_count; path++) {
		if (path->step == ENDED)
			continue;
		struct call_node *group =
			&tree->groups.items[tree->group_of_step.items[path->step] - 1];

		if (group->period >= least)
			tree->moved.items[group->child_count++] = *path;
	}
	memcpy(paths, tree->moved.items, kept * sizeof(*paths));
}

static int compare_nodes(const void *a_node, const void *b_node)
{
	const struct call_node *a = a_node, *b = b_node;

	return COMPARE(b->period, a->period) ?: key_value_compare(a->step, b->step);
}

/*
 * How many steps past @node's own all its paths share. It looks no further ahead than the node is
 * deep, so that a fork close by wastes little.
 */
static uint32_t count_shared(const struct call_tree *tree, const struct call_node *node)
{
	const struct call_path *paths = tree->paths.items + node->first_path;
	uint32_t count = node->depth;

	for (uint32_t i = 0; count && i < node->path_count; i++) {
		count = MIN(count, paths[i].length - node->depth);
		for (; count; count /= 2) {
			ptrdiff_t lowest = tree->direction > 0
						   ? node->depth
						   : 1 - (ptrdiff_t)(node->depth + count);

			if (!memcmp(paths[i].sites + lowest, paths->sites + lowest,
				    count * sizeof(site_id)))
				break;
		}
	}
	return count;
}

/* A long run with no fork is opened without a look at each path for each step. */
static struct perch_error *open_run(struct call_tree *tree, uint32_t number)
{
	struct call_node child = tree->nodes.items[number], *node = &tree->nodes.items[number];
	site_id site = tree->paths.items[child.first_path].sites[tree->direction * child.depth];

	child.step = tree->steps->all.items[tree->steps->of_site.items[site]];
	child.parent = number;
	child.depth++;
	child.shared_steps--;
	node->is_open = true;
	node->first_child = tree->nodes.count;
	node->child_count = 1;
	return vec_push(&tree->nodes, child);
}

struct perch_error *call_tree_open(struct call_tree *tree, uint32_t number,
				   const struct call_threshold *threshold)
{
	struct call_node node = tree->nodes.items[number];

	if (node.is_open)
		return NULL;
	if (!node.shared_steps && node.depth >= LONG_RUN)
		node.shared_steps = tree->nodes.items[number].shared_steps =
			count_shared(tree, &node);
	if (node.shared_steps)
		return open_run(tree, number);
	TRY(vec_reserve(&tree->nodes,
			tree->nodes.count + MIN(node.path_count, tree->steps->all.count)));
	find_steps(tree, &node);
	TRY(find_groups(tree, &node));
	double share =
		(double)(node.period - node.own_period) * threshold->percent_of_siblings / 100;
	uint64_t least = MAX(threshold->period, share < 0x1p64 ? (uint64_t)share : UINT64_MAX);

	split_paths(tree, &node, least);
	node.is_open = true;
	node.first_child = tree->nodes.count;
	vec_for_each(group, &tree->groups) {
		tree->group_of_step.items[group->first_child] = 0;
		if (group->period >= least)
			tree->nodes.items[tree->nodes.count++] = (struct call_node){
				.step = group->step,
				.period = group->period,
				.samples = group->samples,
				.parent = number,
				.depth = node.depth + 1,
				.first_path = group->first_path,
				.path_count = group->path_count,
			};
	}
	node.child_count = tree->nodes.count - node.first_child;
	if (node.child_count > 1)
		qsort(tree->nodes.items + node.first_child, node.child_count, sizeof(node),
		      compare_nodes);
	tree->nodes.items[number] = node;
	return NULL;
}

void call_tree_release(struct call_tree *tree)
{
	vec_release(&tree->nodes);
	vec_release(&tree->paths);
	vec_release(&tree->moved);
	vec_release(&tree->groups);
	vec_release(&tree->group_of_step);
}
