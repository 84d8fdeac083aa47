#include "output/call_graph.h"

#include "output/percent.h"

enum {
	TREE_INDENT = 12,
	TRUNK_INDENT = 3,
	FLAT_VALUE_INDENT = 11,
	FLAT_STEP_INDENT = 16
};

/* Each level of a tree adds one of these to the margin. */
static const char continued[] = "|          ", finished[] = "           ";

static const struct call_node *node_at(const struct graph_printer *printer, uint32_t number)
{
	return &printer->tree.nodes.items[number];
}

static struct perch_error *open_node(struct graph_printer *printer, uint32_t number)
{
	return call_tree_open(&printer->tree, number, &printer->threshold);
}

static bool is_limit(const struct graph_printer *printer, uint64_t printed)
{
	return printer->options->print_limit && printed == printer->options->print_limit;
}

static void print_value(struct graph_printer *printer, uint64_t period, uint64_t samples,
			uint64_t whole)
{
	if (printer->options->value == GRAPH_PERCENT)
		percent_print(printer->out, percent_of(period, whole), 0, printer->in_colour);
	else
		output_decimal(printer->out,
			       printer->options->value == GRAPH_PERIOD ? period : samples, 0, ' ');
}

static void print_margin(struct graph_printer *printer, const char *then)
{
	output_bytes(printer->out, printer->margin.data, printer->margin.size);
	output_text(printer->out, then);
}

static void print_step(struct graph_printer *printer, uint32_t number)
{
	output_name(printer->out, node_at(printer, number)->step->text, 0);
	output_char(printer->out, '\n');
}

/* Opens the node. *@next is the child that all of its paths go on to, or 0. */
static struct perch_error *find_successor(struct graph_printer *printer, uint32_t number,
					  uint32_t *next)
{
	TRY(open_node(printer, number));
	const struct call_node *node = node_at(printer, number);
	bool goes_on = node->child_count &&
		       node_at(printer, node->first_child)->path_count == node->path_count;

	*next = goes_on ? node->first_child : 0;
	return NULL;
}

static void start_branch(struct graph_printer *printer, bool is_last, uint64_t period,
			 uint64_t samples, uint64_t whole)
{
	print_margin(printer, is_last ? " --" : "|--");
	print_value(printer, period, samples, whole);
	output_text(printer->out, "--");
}

/* With -g fractal, shares are of @whole, and a last branch stands for what is left of it. */
struct graph_fork {
	uint32_t node, printed;
	uint64_t whole, period_left, samples_left;
	size_t margin;
};

static struct perch_error *enter_fork(struct graph_printer *printer, uint32_t number, bool with_own)
{
	const struct call_node *node = node_at(printer, number);
	uint64_t whole = node->period - (with_own ? 0 : node->own_period);
	uint64_t samples = node->samples - (whole < node->period ? node->own_samples : 0);

	return vec_push(&printer->forks, (struct graph_fork){ .node = number,
							      .printed = 0,
							      .whole = whole,
							      .period_left = whole,
							      .samples_left = samples,
							      .margin = printer->margin.size });
}

/* Prints the fork's next branch and the steps that follow it, down to the next fork. */
static struct perch_error *print_branch(struct graph_printer *printer, struct graph_fork *fork)
{
	const struct call_node *node = node_at(printer, fork->node);
	uint32_t number = node->first_child + fork->printed++;
	const struct call_node *child = node_at(printer, number);
	bool is_fractal = printer->options->style == GRAPH_FRACTAL;

	fork->period_left -= child->period;
	fork->samples_left -= child->samples;
	bool is_last = fork->printed == node->child_count && !(is_fractal && fork->period_left);

	print_margin(printer, continued);
	output_char(printer->out, '\n');
	start_branch(printer, is_last, child->period, child->samples,
		     is_fractal ? fork->whole : printer->total);
	print_step(printer, number);
	output_text(&printer->margin, is_last ? finished : continued);
	for (uint32_t next;; number = next) {
		TRY(find_successor(printer, number, &next));
		if (!next)
			return enter_fork(printer, number, false);
		print_margin(printer, "");
		print_step(printer, next);
	}
}

static struct perch_error *print_branches(struct graph_printer *printer, uint32_t first_fork)
{
	printer->forks.count = 0;
	TRY(enter_fork(printer, first_fork, true));
	while (printer->forks.count && !printer->out->os_code) {
		struct graph_fork *fork = &printer->forks.items[printer->forks.count - 1];

		printer->margin.size = fork->margin;
		if (fork->printed < node_at(printer, fork->node)->child_count &&
		    !is_limit(printer, fork->printed)) {
			TRY(print_branch(printer, fork));
			continue;
		}
		if (printer->options->style == GRAPH_FRACTAL && fork->period_left &&
		    fork->period_left != fork->whole) {
			start_branch(printer, true, fork->period_left, fork->samples_left,
				     fork->whole);
			output_text(printer->out, "[...]\n");
		}
		printer->forks.count--;
	}
	return NULL;
}

/* The steps that all of a row's paths share need no figure. Leaves *@number at the last. */
static struct perch_error *print_trunk(struct graph_printer *printer, const struct row *row,
				       uint32_t *number, size_t *printed)
{
	for (uint32_t next;; *number = next) {
		TRY(find_successor(printer, *number, &next));
		if (!next)
			return NULL;
		const struct key_value *step = node_at(printer, next)->step;

		if (is_limit(printer, *printed) ||
		    (!*number && printer->omits_own_function &&
		     step->identity.name == row->values[0]->identity.name))
			continue;
		if (!(*printed)++) {
			print_margin(printer, "|\n");
			print_margin(printer, "---");
			output_repeat(&printer->margin, ' ', TRUNK_INDENT);
		} else {
			print_margin(printer, "");
		}
		print_step(printer, next);
	}
}

static struct perch_error *print_tree(struct graph_printer *printer, const struct row *row)
{
	uint32_t fork = 0;
	size_t printed = 0;

	printer->margin.size = 0;
	output_repeat(&printer->margin, ' ', TREE_INDENT);
	TRY(print_trunk(printer, row, &fork, &printed));
	TRY(print_branches(printer, fork));
	if (printed || node_at(printer, fork)->child_count)
		output_char(printer->out, '\n');
	return output_flush(&printer->margin);
}

static int compare_ends(const void *a_number, const void *b_number, void *printer)
{
	uint32_t a = *(const uint32_t *)a_number, b = *(const uint32_t *)b_number;

	return COMPARE(node_at(printer, b)->own_period, node_at(printer, a)->own_period)
		       ?: COMPARE(a, b);
}

/* Sets printer->ends to the nodes where enough paths end, heaviest first. */
static struct perch_error *find_ends(struct graph_printer *printer)
{
	printer->ends.count = 0;
	for (uint32_t i = 0; i < printer->tree.nodes.count; i++) {
		TRY(open_node(printer, i));
		uint64_t own = node_at(printer, i)->own_period;

		if (i && own && own >= printer->threshold.period)
			TRY(vec_push(&printer->ends, i));
	}
	if (printer->ends.count > 1)
		qsort_r(printer->ends.items, printer->ends.count, sizeof(uint32_t), compare_ends,
			printer);
	return NULL;
}

/* A semicolon in a name would make two frames of it. */
static void print_folded_step(struct graph_printer *printer, uint32_t number, char end)
{
	const struct key_value *step = node_at(printer, number)->step;
	struct output *out = printer->out;

	output_name(out, step->text, 0);
	if (!out->os_code && strchr(step->text, ';'))
		for (char *c = out->data + out->size - step->length; c < out->data + out->size; c++)
			if (*c == ';')
				*c = ':';
	output_char(out, end);
}

static struct perch_error *print_chain(struct graph_printer *printer, uint32_t end)
{
	bool is_folded = printer->options->style == GRAPH_FOLDED;
	const struct call_node *node = node_at(printer, end);
	struct output *out = printer->out;

	printer->chain.count = 0;
	for (uint32_t i = end; i; i = node_at(printer, i)->parent)
		TRY(vec_push(&printer->chain, i));
	output_repeat(out, ' ', is_folded ? 0 : FLAT_VALUE_INDENT);
	print_value(printer, node->own_period, node->own_samples, printer->total);
	output_char(out, is_folded ? ' ' : '\n');
	for (size_t left = printer->chain.count; left--;) {
		if (is_folded) {
			print_folded_step(printer, printer->chain.items[left], left ? ';' : '\n');
		} else {
			output_repeat(out, ' ', FLAT_STEP_INDENT);
			print_step(printer, printer->chain.items[left]);
		}
	}
	if (!is_folded)
		output_char(out, '\n');
	return NULL;
}

struct perch_error *graph_print(struct graph_printer *printer, struct output *out,
				const struct rows *rows, const struct row *row)
{
	if (!row->paths)
		return NULL;
	printer->out = out;
	printer->margin.fd = OUTPUT_TO_MEMORY;
	printer->threshold = graph_threshold(printer->options, printer->total);
	printer->tree.counts_samples = printer->options->value == GRAPH_COUNT;
	TRY(call_tree_start(&printer->tree, row->path_count, rows->options.callers_first));
	for (struct row_path_reader reader = { row->paths, row->path_count };
	     row_paths_read(&reader);)
		call_tree_add(&printer->tree, rows, reader.paths, reader.count);
	if (printer->options->style != GRAPH_FLAT && printer->options->style != GRAPH_FOLDED)
		return print_tree(printer, row);
	TRY(find_ends(printer));
	for (size_t i = 0; i < printer->ends.count && !is_limit(printer, i); i++)
		TRY(print_chain(printer, printer->ends.items[i]));
	return NULL;
}

void graph_printer_release(struct graph_printer *printer)
{
	call_tree_release(&printer->tree);
	output_release(&printer->margin);
	vec_release(&printer->forks);
	vec_release(&printer->ends);
	vec_release(&printer->chain);
}
