/* output/export/folded.c: one line for each distinct stack of names, as flamegraph.pl reads. */
#include <ctype.h>

#include "analysis/export/functions.h"
#include "output/export/formats.h"

struct line {
	struct stack steps; /* positions among the labels, the root last */
	uint64_t weight;
};

struct folder {
	struct export_functions functions;
	struct string_pool pool;
	struct map label_numbers;
	VEC(struct span) labels;
	VEC(uint32_t) label_of_function;
	VEC(uint32_t) steps;
	struct stacks stacks;	/* of labels */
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

static struct perch_error *add_steps(struct folder *folder, uint64_t weight)
{
	struct stack steps = { folder->steps.items, folder->steps.count };
	stack_id id;

	TRY(stacks_intern(&folder->stacks, &steps, 1, &id));
	if (id == folder->lines.count)
		TRY(vec_push(&folder->lines,
			     (struct line){ .steps = folder->stacks.all.items[id] }));
	folder->lines.items[id].weight += weight;
	return NULL;
}

static struct perch_error *fold_track(struct folder *folder, const struct export_samples *samples,
				      const struct export_track *track)
{
	const uint32_t *of_site = folder->functions.of_site.items;
	uint32_t thread, event;

	TRY(find_label(folder, samples->events.items[track->event].name, &event));
	TRY(find_label(folder, track->task->comm, &thread));
	vec_for_each(entry, &track->entries) {
		const struct site_path *path = &samples->sites.paths.items[entry->stack];

		folder->steps.count = 0;
		for (uint32_t i = 0; i < path->depth; i++)
			TRY(vec_push(&folder->steps,
				     folder->label_of_function.items[of_site[path->sites[i]]]));
		TRY(vec_push(&folder->steps, thread));
		if (samples->events.count > 1)
			TRY(vec_push(&folder->steps, event));
		TRY(add_steps(folder, entry->weight));
	}
	return NULL;
}

static int compare_lines(const void *left, const void *right, void *labels)
{
	const struct stack *a = &((const struct line *)left)->steps;
	const struct stack *b = &((const struct line *)right)->steps;
	const struct span *texts = labels;

	for (size_t i = a->depth, k = b->depth; i-- && k--;)
		if (a->frames[i] != b->frames[k])
			return strcmp((const char *)texts[a->frames[i]].data,
				      (const char *)texts[b->frames[k]].data);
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
		for (size_t i = line->steps.depth; i--;) {
			const struct span *label = &folder.labels.items[line->steps.frames[i]];

			output_bytes(out, label->data, label->size);
			output_char(out, i ? ';' : ' ');
		}
		output_decimal(out, line->weight, 0, ' ');
		output_char(out, '\n');
	}
	return NULL;
}
