/* output/export/folded.c: one line for each distinct stack of names, as flamegraph.pl reads. */
#include <ctype.h>

#include "analysis/export/functions.h"
#include "output/export/formats.h"

struct line {
	struct stack steps; /* positions among the labels, the root first */
	uint64_t weight;
};

struct folder {
	struct export_functions functions;
	struct string_pool pool;
	struct map label_numbers;
	VEC(struct span) labels;
	VEC(uint32_t) label_of_function;
	VEC(uint32_t) steps;
	struct stacks stacks;
	VEC(struct line) lines; /* by stack, until they are sorted */
};

static void folder_release(struct folder *folder)
{
	export_functions_release(&folder->functions);
	string_pool_release(&folder->pool);
	map_release(&folder->label_numbers);
	vec_release(&folder->labels);
	vec_release(&folder->label_of_function);
	vec_release(&folder->steps);
	stacks_release(&folder->stacks);
	vec_release(&folder->lines);
}

/* The format has no escapes: ';' ends a frame, '#' opens a comment, and " 12" may be a count. */
static void disarm(char *text, size_t length)
{
	size_t word = length;

	for (size_t i = 0; i < length; i++)
		if (text[i] == ';')
			text[i] = ':';
	if (*text == '#')
		*text = '_';
	while (word && (isdigit((uint8_t)text[word - 1]) || text[word - 1] == '.'))
		word--;
	if (word && text[word - 1] == ' ')
		text[word - 1] = '_';
}

static struct perch_error *find_label(struct folder *folder, const char *name, uint32_t *number)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	export_print_plain(&text, *name ? name : "[unknown]");
	TRY(output_flush(&text));
	disarm(text.data, text.size);
	const char *label = NEED(string_pool_intern(&folder->pool, text.data, text.size));
	struct map_entry *known = NEED(map_entry(&folder->label_numbers, (uintptr_t)label));

	*number = known - folder->label_numbers.entries.items;
	if (*number < folder->labels.count)
		return NULL;
	return vec_push(&folder->labels, (struct span){ (const uint8_t *)label, text.size });
}

static struct perch_error *push_label(struct folder *folder, const char *name)
{
	uint32_t label;

	TRY(find_label(folder, name, &label));
	return vec_push(&folder->steps, label);
}

static struct perch_error *fold_track(struct folder *folder, const struct export_samples *samples,
				      const struct export_track *track)
{
	const uint32_t *of_site = folder->functions.of_site.items;

	folder->steps.count = 0;
	if (samples->events.count > 1)
		TRY(push_label(folder, samples->events.items[track->event].name));
	TRY(push_label(folder, track->task->comm));
	size_t roots = folder->steps.count;

	vec_for_each(entry, &track->entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];
		stack_id id;

		TRY(vec_reserve(&folder->steps, roots + path->depth));
		for (uint32_t i = 0; i < path->depth; i++)
			folder->steps.items[roots + path->depth - 1 - i] =
				folder->label_of_function.items[of_site[path->sites[i]]];
		TRY(stacks_intern(&folder->stacks, folder->steps.items, roots + path->depth, &id));
		if (id == folder->lines.count)
			TRY(vec_push(&folder->lines,
				     (struct line){ .steps = folder->stacks.all.items[id] }));
		folder->lines.items[id].weight += entry->weight;
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right, void *labels)
{
	const struct stack *a = &((const struct line *)left)->steps;
	const struct stack *b = &((const struct line *)right)->steps;
	const struct span *texts = labels;

	for (size_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->frames[i] != b->frames[i])
			return strcmp((const char *)texts[a->frames[i]].data,
				      (const char *)texts[b->frames[i]].data);
	return COMPARE(a->depth, b->depth);
}

struct perch_error *export_folded(struct output *out, const struct export_samples *samples)
{
	AUTO(folder_release) struct folder folder = {};

	TRY(export_functions_build(&folder.functions, &samples->sites, FUNCTION_BY_NAME));
	TRY(vec_resize(&folder.label_of_function, folder.functions.all.count));
	for (size_t i = 0; i < folder.functions.all.count; i++)
		TRY(find_label(&folder, folder.functions.all.items[i].name,
			       &folder.label_of_function.items[i]));
	vec_for_each(track, &samples->tracks)
		TRY(fold_track(&folder, samples, track));
	if (folder.lines.count)
		qsort_r(folder.lines.items, folder.lines.count, sizeof(struct line), compare_lines,
			folder.labels.items);
	vec_for_each(line, &folder.lines) {
		for (size_t i = 0; i < line->steps.depth; i++) {
			const struct span *label = &folder.labels.items[line->steps.frames[i]];

			output_bytes(out, label->data, label->size);
			output_char(out, i + 1 < line->steps.depth ? ';' : ' ');
		}
		output_decimal(out, line->weight, 0, ' ');
		output_char(out, '\n');
	}
	return NULL;
}
