#include "tui/branches.h"

#include "analysis/row_plan.h"
#include "base/text.h"
#include "output/percent.h"

/* A node whose children are being listed. */
struct open_fork {
	uint32_t node, listed;
	bool is_deep;
	struct outline_line line;
	uint64_t period_left, samples_left;
};

/* One of a row's two trees, being listed. */
struct branch_walk {
	struct outline *outline;
	const struct graph_options *options;
	struct report_line row;
	outline_lines *out;
	uint64_t total;
	struct call_threshold threshold;
	bool downwards, skips_own;
	bool starts_at_row;	     /* otherwise the tree has whole stacks */
	VEC(struct open_fork) forks; /* from the heading to the line being listed */
};

static void walk_release(struct branch_walk *walk)
{
	vec_release(&walk->forks);
}

bool rows_have_site_key(const struct rows *rows, bool names_function)
{
	for (size_t i = 0; i < rows->options.keys.count; i++) {
		const struct key *key = rows->options.keys.keys[i];

		if (key->basis == KEY_OF_SITE &&
		    (!names_function || text_equals(key->name, "symbol") ||
		     text_equals(key->name, "symoff") || text_equals(key->name, "srcline")))
			return true;
	}
	return false;
}

struct perch_error *row_has_site(struct report_line row, const struct site *site, bool *has)
{
	const struct key_list *keys = &row.rows->options.keys;

	*has = true;
	for (size_t i = 0; *has && i < keys->count; i++) {
		const struct key_value *value;

		if (keys->keys[i]->basis != KEY_OF_SITE)
			continue;
		TRY(key_value_of(row.rows->histogram->scope, keys->keys[i],
				 &(struct key_subject){ .site = site }, &value));
		*has = value == row.row->values[i];
	}
	return NULL;
}

enum fold branches_fold(const struct outline *outline, struct outline_line *line,
			enum fold otherwise)
{
	const struct map_entry *chosen = map_find(&outline->folds, line->id);
	enum fold fold = chosen ? (enum fold)chosen->number : otherwise;

	line->fold = fold == FOLD_CLOSED ? '+' : '-';
	return fold;
}

/* Leaves *@at at the depth if the row is nowhere on the path. */
static struct perch_error *find_row_on_path(struct branch_walk *walk, const struct site_path *path,
					    uint32_t *at)
{
	for (*at = 0; *at < path->depth; ++*at) {
		site_id id = path->sites[walk->downwards ? path->depth - 1 - *at : *at];
		uint64_t *mark = &walk->outline->site_marks.items[id];
		bool has;

		if (unlikely(*mark / 2 != walk->outline->walks)) {
			TRY(row_has_site(walk->row, &walk->row.rows->sites->all.items[id], &has));
			*mark = walk->outline->walks * 2 + has;
		}
		if (*mark % 2)
			break;
	}
	return NULL;
}

/* Cuts one of the row's paths down to what lies beyond the row. *@is_empty if nothing does. */
static struct perch_error *cut_path(struct branch_walk *walk, struct row_path *cut, bool *is_empty)
{
	const struct rows *rows = walk->row.rows;
	struct site_path path =
		rows_path_of(rows, &rows->histogram->table.entries.items[cut->entry]);

	/* Its start holds only in the rows' own direction, and is 0 for the sampled ip. */
	if (!walk->starts_at_row)
		cut->start = 0;
	else if (!cut->start || walk->downwards != rows->options.callers_first)
		TRY(find_row_on_path(walk, &path, &cut->start));
	if (walk->starts_at_row && cut->start < path.depth)
		cut->start += walk->skips_own;
	else if (!walk->downwards)
		cut->start = 0;
	*is_empty = cut->start == path.depth;
	return NULL;
}

static struct perch_error *check_empty(struct branch_walk *walk, bool *is_empty)
{
	struct row_path_reader reader = { walk->row.row->paths, walk->row.row->path_count };

	*is_empty = true;
	while (*is_empty && row_paths_read(&reader))
		for (size_t i = 0; *is_empty && i < reader.count; i++)
			TRY(cut_path(walk, &reader.paths[i], is_empty));
	return NULL;
}

static struct perch_error *start_tree(struct branch_walk *walk)
{
	struct row_path_reader reader = { walk->row.row->paths, walk->row.row->path_count };
	struct call_tree *tree = &walk->outline->tree;

	tree->steps = &walk->outline->report->steps;
	tree->counts_samples = true;
	TRY(call_tree_start(tree, reader.left, walk->downwards));
	while (row_paths_read(&reader)) {
		for (size_t i = 0; i < reader.count; i++)
			TRY(cut_path(walk, &reader.paths[i], &(bool){ false }));
		call_tree_add(tree, walk->row.rows, reader.paths, reader.count);
	}
	return call_tree_open(tree, 0, &walk->threshold);
}

static const struct call_node *node_at(const struct branch_walk *walk, uint32_t number)
{
	return &walk->outline->tree.nodes.items[number];
}

static struct outline_line line_under(const struct outline_line *above, enum line_kind kind,
				      const char *label)
{
	return (struct outline_line){ .kind = kind,
				      .id = hash_mix(above->id, hash_bytes(label, strlen(label))),
				      .depth = above->depth + 1,
				      .fold = ' ',
				      .level = above->level,
				      .position = above->position,
				      .label = label };
}

static void set_figure(const struct branch_walk *walk, struct outline_line *line,
		       const struct call_node *parent, uint64_t period, uint64_t samples)
{
	line->period = period;
	line->samples = samples;
	line->percent = percent_of(period, walk->options->style == GRAPH_FRACTAL ? parent->period
										 : walk->total);
}

static struct perch_error *enter_fork(struct branch_walk *walk, uint32_t number,
				      const struct outline_line *line, bool is_deep)
{
	const struct call_node *node = node_at(walk, number);

	return vec_push(&walk->forks,
			(struct open_fork){ .node = number,
					    .listed = 0,
					    .is_deep = is_deep,
					    .line = *line,
					    .period_left = node->period - node->own_period,
					    .samples_left = node->samples - node->own_samples });
}

/* A run of calls with no fork stays at one depth, so that deep stacks fit on the screen. */
static struct perch_error *list_run(struct branch_walk *walk, uint32_t number,
				    struct outline_line line, bool is_deep)
{
	for (uint32_t depth = line.depth;;) {
		const struct call_node *node = node_at(walk, number);

		if (node->child_count != 1 ||
		    node_at(walk, node->first_child)->path_count != node->path_count)
			return enter_fork(walk, number, &line, is_deep);
		number = node->first_child;
		line = line_under(&line, LINE_CALL, node_at(walk, number)->step->text);
		line.step = node_at(walk, number)->step;
		line.depth = depth;
		line.continues = true;
		TRY(vec_push(walk->out, line));
		TRY(call_tree_open(&walk->outline->tree, number, &walk->threshold));
	}
}

static struct perch_error *list_next_child(struct branch_walk *walk, struct open_fork *fork)
{
	uint32_t number = node_at(walk, fork->node)->first_child + fork->listed++;

	TRY(call_tree_open(&walk->outline->tree, number, &walk->threshold));
	const struct call_node *node = node_at(walk, number);
	struct outline_line line = line_under(&fork->line, LINE_CALL, node->step->text);
	bool is_large = node->period >= graph_threshold(walk->options, walk->total).period;
	enum fold fold = FOLD_CLOSED;

	fork->period_left -= node->period;
	fork->samples_left -= node->samples;
	line.step = node->step;
	set_figure(walk, &line, node_at(walk, node->parent), node->period, node->samples);
	if (node->own_samples < node->samples)
		fold = branches_fold(walk->outline, &line,
				     fork->is_deep && is_large ? FOLD_DEEP : FOLD_CLOSED);
	TRY(vec_push(walk->out, line));
	return fold == FOLD_CLOSED ? NULL : list_run(walk, number, line, fold == FOLD_DEEP);
}

static struct perch_error *list_branches(struct branch_walk *walk,
					 const struct outline_line *heading, bool is_deep)
{
	TRY(enter_fork(walk, 0, heading, is_deep));
	while (walk->forks.count) {
		struct open_fork *fork = &walk->forks.items[walk->forks.count - 1];
		const struct call_node *node = node_at(walk, fork->node);

		if (fork->listed <
		    MIN(node->child_count, walk->options->print_limit ?: UINT64_MAX)) {
			TRY(list_next_child(walk, fork));
			continue;
		}
		struct outline_line rest = line_under(&fork->line, LINE_REST, "(smaller branches)");

		set_figure(walk, &rest, node, fork->period_left, fork->samples_left);
		if (fork->samples_left)
			TRY(vec_push(walk->out, rest));
		walk->forks.count--;
	}
	return NULL;
}

/* The first tree that has anything in it starts open. */
static struct perch_error *list_tree(struct branch_walk *walk, const struct outline_line *row,
				     bool downwards, enum fold *otherwise)
{
	static const char *const headings[2][2] = {
		{ "stacks, from the sampled function", "stacks, from the root" },
		{ "called by", "calls" },
	};
	const struct rows *rows = walk->row.rows;
	bool is_empty;

	walk->downwards = downwards;
	walk->skips_own = rows_have_site_key(rows, true);
	walk->starts_at_row =
		rows_have_site_key(rows, false) && (!downwards || rows->options.with_children);
	TRY(check_empty(walk, &is_empty));
	if (is_empty)
		return NULL;
	struct outline_line line =
		line_under(row, LINE_TREE, headings[walk->starts_at_row][downwards]);
	enum fold fold = branches_fold(walk->outline, &line, *otherwise);

	*otherwise = FOLD_CLOSED;
	TRY(vec_push(walk->out, line));
	if (fold == FOLD_CLOSED)
		return NULL;
	TRY(start_tree(walk));
	return list_branches(walk, &line, fold == FOLD_DEEP);
}

struct perch_error *branches_list(struct outline *outline, struct report_line row,
				  const struct outline_line *line, bool is_deep, outline_lines *out)
{
	AUTO(walk_release)
	struct branch_walk walk = { .outline = outline,
				    .options = &outline->report->options.graph,
				    .row = row,
				    .out = out,
				    .total = outline->layout.totals.items[0].period };
	bool downwards = walk.options->order == GRAPH_CALLERS_FIRST;
	enum fold otherwise = is_deep ? FOLD_DEEP : FOLD_OPEN;
	uint64_t of_row = row.row->totals[0].of[MEASURE_CHILDREN];

	/* Unless the user sets it, it goes by the row, so that a small one has branches too. */
	walk.threshold =
		graph_threshold(walk.options, walk.options->has_threshold ? walk.total : of_row);
	TRY(vec_resize(&outline->site_marks, outline->report->sites.all.count));
	outline->walks++;
	TRY(list_tree(&walk, line, downwards, &otherwise));
	return list_tree(&walk, line, !downwards, &otherwise);
}
