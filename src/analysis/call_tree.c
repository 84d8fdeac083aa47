#include "analysis/call_tree.h"

#include "analysis/row_plan.h"

struct call_path {
	const site_id *sites; /* at the root's child; tree->direction leads on */
	uint32_t length;
	uint32_t group; /* at the depth being split */
	uint64_t period;
};

/* The paths of a node that take the same step next. */
struct call_group {
	uint64_t period, samples;
	uint32_t step, path_count;
	uint32_t next, end; /* of its range of the node's paths; 0 if it is not kept */
};

enum {
	ENDED = 0, /* the group of the paths that have no next step */
	LONG_RUN = 32,
	LOOKAHEAD = 32 /* paths lie all over memory, so each is fetched this much before its turn */
};

struct perch_error *call_steps_build(struct call_steps *steps, enum step_detail detail,
				     struct key_scope *scope, const struct sites *sites)
{
	AUTO(vec_release) VEC(uint32_t) step_of_value = {}; /* plus one */
	const struct key_value *values[BATCH_LIMIT];
	const struct site *batch[BATCH_LIMIT];

	for (size_t first = 0; first < sites->all.count; first += BATCH_LIMIT) {
		size_t count = MIN(sites->all.count - first, BATCH_LIMIT);

		for (size_t i = 0; i < count; i++)
			batch[i] = &sites->all.items[first + i];
		TRY(key_values_of_sites(scope, &step_keys[detail], batch, count, values));
		for (size_t i = 0; i < count; i++) {
			TRY(vec_cover(&step_of_value, values[i]->number));
			uint32_t *step = &step_of_value.items[values[i]->number];

			if (!*step) {
				TRY(vec_push(&steps->all, values[i]));
				*step = steps->all.count;
			}
			TRY(vec_push(&steps->of_site, *step - 1));
		}
	}
	return NULL;
}

void call_steps_release(struct call_steps *steps)
{
	vec_release(&steps->all);
	vec_release(&steps->of_site);
}

struct perch_error *call_tree_start(struct call_tree *tree, size_t path_count, bool callers_first)
{
	tree->direction = callers_first ? -1 : 1;
	TRY(vec_resize(&tree->group_of_step, tree->steps->all.count));
	TRY(vec_reserve(&tree->paths, path_count + 1));
	TRY(vec_reserve(&tree->samples, tree->counts_samples ? path_count + 1 : 0));
	tree->nodes.count = 0;
	return vec_resize(&tree->nodes, 1);
}

void call_tree_add(struct call_tree *tree, const struct rows *rows, const struct row_path *paths,
		   size_t count)
{
	const struct histogram_entry *entries = rows->histogram->table.entries.items;
	struct call_node root = tree->nodes.items[0];

	for (size_t i = 0; i < count; i++)
		PREFETCH(&entries[paths[i].entry]);
	for (size_t i = 0; i < count; i++)
		rows_prefetch_path(rows, &entries[paths[i].entry]);
	for (size_t i = 0; i < count; i++, root.path_count++) {
		const struct histogram_entry *entry = &entries[paths[i].entry];
		struct site_path whole = rows_path_of(rows, entry);
		uint32_t start = paths[i].start, length = whole.depth - start;

		tree->paths.items[root.path_count] = (struct call_path){
			.sites = length ? whole.sites + (tree->direction < 0 ? length - 1 : start)
					: NULL,
			.length = length,
			.period = entry->period,
		};
		PREFETCH(tree->paths.items[root.path_count].sites);
		root.period += entry->period;
		if (tree->counts_samples)
			root.samples += tree->samples.items[root.path_count] = entry->samples;
	}
	tree->nodes.items[0] = root;
}

/* The path may have ended, as a prefetch never faults. */
static inline void prefetch_step(const struct call_path *path, ptrdiff_t position)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	PREFETCH((void *)((uintptr_t)path->sites + position * sizeof(site_id)));
}

/* Totals the node's paths by their next step. */
static struct perch_error *find_groups(struct call_tree *tree, const struct call_node *node)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	const uint32_t *step_of_site = tree->steps->of_site.items;
	uint32_t *group_of_step = tree->group_of_step.items;
	uint32_t depth = node->depth, count = node->path_count, group_count = 1;
	ptrdiff_t next = tree->direction * (ptrdiff_t)depth;

	TRY(vec_reserve(&tree->groups, MIN(count, tree->steps->all.count) + 1));
	struct call_group *groups = tree->groups.items;

	groups[ENDED] = (struct call_group){};
	for (uint32_t i = 0; i < MIN(count, LOOKAHEAD); i++)
		prefetch_step(&paths[i], next);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t group = ENDED;

		if (i + LOOKAHEAD < count)
			prefetch_step(&paths[i + LOOKAHEAD], next);
		if (paths[i].length > depth) {
			uint32_t step = step_of_site[paths[i].sites[next]];

			if (unlikely(!group_of_step[step])) {
				groups[group_count] = (struct call_group){ .step = step };
				group_of_step[step] = group_count++;
			}
			group = group_of_step[step];
		}
		paths[i].group = group;
		groups[group].period += paths[i].period;
		groups[group].path_count++;
	}
	for (uint32_t i = 0; tree->counts_samples && i < count; i++)
		groups[paths[i].group].samples += tree->samples.items[node->first_path + i];
	for (uint32_t i = 1; i < group_count; i++)
		group_of_step[groups[i].step] = 0;
	tree->groups.count = group_count;
	return NULL;
}

/* Moves the paths of the groups that are kept to the front. */
static void drop_paths(struct call_path *paths, uint64_t *samples, uint32_t count,
		       const struct call_group *groups)
{
	for (uint32_t i = 0, kept = 0; i < count; i++) {
		struct call_path path = paths[i];

		paths[kept] = path;
		if (samples)
			samples[kept] = samples[i];
		kept += groups[path.group].end != 0;
	}
}

static inline void swap_paths(struct call_path *paths, uint64_t *samples, uint32_t a, uint32_t b)
{
	struct call_path path = paths[a];

	paths[a] = paths[b];
	paths[b] = path;
	if (samples) {
		uint64_t count = samples[a];

		samples[a] = samples[b];
		samples[b] = count;
	}
}

/*
 * Each swap puts one path in its group's range for good. The path that it gets in return waits for
 * the next sweep, so that no swap depends on the one before. A sweep places at least half.
 */
static void sort_paths(struct call_path *paths, uint64_t *samples, struct call_group *groups,
		       size_t group_count)
{
	for (bool has_more = true; has_more;) {
		has_more = false;
		for (struct call_group *group = groups; group < groups + group_count; group++) {
			for (uint32_t i = group->next, end = group->end; i < end; i++)
				swap_paths(paths, samples, i, groups[paths[i].group].next++);
			has_more |= group->next < group->end;
		}
	}
}

/* Gives each group that is kept a range of the node's paths, and moves its paths there. */
static void split_paths(struct call_tree *tree, const struct call_node *node, uint64_t least)
{
	struct call_path *paths = tree->paths.items + node->first_path;
	uint64_t *samples = tree->counts_samples ? tree->samples.items + node->first_path : NULL;
	struct call_group *groups = tree->groups.items;
	uint32_t kept_paths = 0, kept_groups = 0;

	for (size_t i = ENDED + 1; i < tree->groups.count; i++) {
		if (groups[i].period >= least) {
			groups[i].next = kept_paths;
			groups[i].end = kept_paths += groups[i].path_count;
			kept_groups++;
		}
	}
	if (kept_groups && kept_paths < node->path_count)
		drop_paths(paths, samples, node->path_count, groups);
	if (kept_groups > 1)
		sort_paths(paths, samples, groups, tree->groups.count);
}

static int compare_nodes(const void *a_node, const void *b_node)
{
	const struct call_node *a = a_node, *b = b_node;

	return COMPARE(b->period, a->period) ?: key_value_compare(a->step, b->step);
}

/* How many of the @count steps from @depth on all of @node's paths share, or at least half. */
static uint32_t count_shared_from(const struct call_tree *tree, const struct call_node *node,
				  uint32_t depth, uint32_t count)
{
	const struct call_path *paths = tree->paths.items + node->first_path;

	for (uint32_t i = 0; count && i < node->path_count; i++) {
		count = MIN(count, paths[i].length - depth);
		for (; count; count /= 2) {
			ptrdiff_t lowest =
				tree->direction > 0 ? depth : 1 - (ptrdiff_t)(depth + count);

			if (!memcmp(paths[i].sites + lowest, paths->sites + lowest,
				    count * sizeof(site_id)))
				break;
		}
	}
	return count;
}

/* Past the node's own step. It looks twice as far each time, so a fork close by wastes little. */
static uint32_t count_shared(const struct call_tree *tree, const struct call_node *node)
{
	for (uint32_t shared = 0, tried = LONG_RUN;; tried *= 2) {
		uint32_t more = count_shared_from(tree, node, node->depth + shared, tried);

		shared += more;
		if (more < tried)
			return shared;
	}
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
	TRY(find_groups(tree, &node));
	node.own_period = tree->groups.items[ENDED].period;
	node.own_samples = tree->groups.items[ENDED].samples;
	double share =
		(double)(node.period - node.own_period) * threshold->percent_of_siblings / 100;
	uint64_t least = MAX(threshold->period, share < 0x1p64 ? (uint64_t)share : UINT64_MAX);

	split_paths(tree, &node, least);
	node.is_open = true;
	node.first_child = tree->nodes.count;
	vec_for_each(group, &tree->groups) {
		if (group->end)
			tree->nodes.items[tree->nodes.count++] = (struct call_node){
				.step = tree->steps->all.items[group->step],
				.period = group->period,
				.samples = group->samples,
				.parent = number,
				.depth = node.depth + 1,
				.first_path = node.first_path + group->end - group->path_count,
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
	vec_release(&tree->samples);
	vec_release(&tree->groups);
	vec_release(&tree->group_of_step);
}
