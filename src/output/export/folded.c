/* output/export/folded.c: one line for each distinct stack of names, as flamegraph.pl reads. */
#include <ctype.h>

#include "analysis/export/functions.h"
#include "base/radix_sort.h"
#include "output/export/entries.h"
#include "output/export/formats.h"
#include "output/export/pieces.h"

struct folded_line {
	uint64_t key;	    /* while they are sorted: see key_of() */
	struct stack steps; /* positions among the labels, the root last */
	uint64_t weight;
};

struct folder {
	struct export_functions functions;
	struct string_pool pool;
	struct map label_numbers;
	VEC(struct span) labels;
	VEC(uint32_t) label_of_function;
	VEC(uint32_t) ranks; /* by label: its place in their sorted order, from 1 */
	unsigned rank_bits;
	VEC(uint32_t) steps;
	struct stacks stacks;	       /* of labels */
	VEC(struct folded_line) lines; /* by stack, until they are sorted */
};

static void folder_release(struct folder *folder)
{
	export_functions_release(&folder->functions);
	string_pool_release(&folder->pool);
	map_release(&folder->label_numbers);
	vec_release(&folder->labels);
	vec_release(&folder->label_of_function);
	vec_release(&folder->ranks);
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

/* Adds up to BATCH_LIMIT of @track's entries, from @first on, below the labels @roots. */
static struct perch_error *fold_batch(struct folder *folder, const struct export_samples *samples,
				      const struct export_track *track, size_t first,
				      struct stack roots)
{
	const struct export_entry *entries = track->entries.items + first;
	const uint32_t *of_site = folder->functions.of_site.items;
	size_t count = MIN(track->entries.count - first, BATCH_LIMIT), total = 0;
	struct stack batch[BATCH_LIMIT];
	stack_id ids[BATCH_LIMIT];

	for (size_t i = 0; i < count; i++) {
		export_prefetch_path(samples, track, first + i);
		total += samples->sites.paths.items[entries[i].stack].depth + roots.depth;
	}
	TRY(vec_reserve(&folder->steps, total));
	uint32_t *step = folder->steps.items;

	for (size_t i = 0; i < count; i++) {
		struct site_path path = samples->sites.paths.items[entries[i].stack];

		batch[i] = (struct stack){ step, path.depth + roots.depth };
		for (size_t k = 0; k < path.depth; k++)
			*step++ = folder->label_of_function.items[of_site[path.sites[k]]];
		for (size_t k = 0; k < roots.depth; k++)
			*step++ = roots.frames[k];
	}
	TRY(stacks_intern(&folder->stacks, batch, count, ids));
	for (size_t i = 0; i < count; i++) {
		if (ids[i] == folder->lines.count)
			TRY(vec_push(
				&folder->lines,
				(struct folded_line){ .steps = folder->stacks.all.items[ids[i]] }));
		folder->lines.items[ids[i]].weight += entries[i].weight;
	}
	return NULL;
}

static struct perch_error *fold_track(struct folder *folder, const struct export_samples *samples,
				      const struct export_track *track)
{
	uint32_t roots[2];

	TRY(find_label(folder, track->task->comm, &roots[0]));
	TRY(find_label(folder, samples->events.items[track->event].name, &roots[1]));
	for (size_t first = 0; first < track->entries.count; first += BATCH_LIMIT)
		TRY(fold_batch(folder, samples, track, first,
			       (struct stack){ roots, samples->events.count > 1 ? 2 : 1 }));
	return NULL;
}

static int compare_labels(const void *left, const void *right, void *labels)
{
	const struct span *texts = labels;

	return strcmp((const char *)texts[*(const uint32_t *)left].data,
		      (const char *)texts[*(const uint32_t *)right].data);
}

static struct perch_error *rank_labels(struct folder *folder)
{
	AUTO(vec_release) VEC(uint32_t) order = {};

	TRY(vec_resize(&folder->ranks, folder->labels.count));
	for (uint32_t i = 0; i < folder->labels.count; i++)
		TRY(vec_push(&order, i));
	if (order.count)
		qsort_r(order.items, order.count, sizeof(uint32_t), compare_labels,
			folder->labels.items);
	for (size_t i = 0; i < order.count; i++)
		folder->ranks.items[order.items[i]] = i + 1;
	folder->rank_bits = 32 - __builtin_clz(order.count | 1);
	return NULL;
}

/* The ranks of as many labels as fit, from @level below the root on. Past the leaf they are 0. */
static uint64_t key_of(const struct folder *folder, struct stack steps, size_t level)
{
	uint64_t key = 0;

	for (size_t end = level + 64 / folder->rank_bits; level < end; level++)
		key = key << folder->rank_bits |
		      (level < steps.depth
			       ? folder->ranks.items[steps.frames[steps.depth - 1 - level]]
			       : 0);
	return key;
}

/* Lines that are alike above @level. */
struct line_group {
	struct folded_line *lines;
	size_t count, level;
};

typedef VEC(struct line_group) line_groups;

/* Sorts them by their next few labels, and adds those that are still alike to @unsorted. */
static struct perch_error *split_group(const struct folder *folder, struct line_group group,
				       line_groups *unsorted)
{
	struct folded_line *end = group.lines + group.count;

	for (struct folded_line *line = group.lines; line < end; line++)
		line->key = key_of(folder, line->steps, group.level);
	TRY(radix_sort(group.lines, group.count, sizeof(*group.lines)));
	for (struct folded_line *first = group.lines, *next; first < end; first = next) {
		for (next = first + 1; next < end && next->key == first->key;)
			next++;
		if (next - first > 1)
			TRY(vec_push(unsorted,
				     (struct line_group){ first, next - first,
							  group.level + 64 / folder->rank_bits }));
	}
	return NULL;
}

/* Comparing whole lines would read their long common beginnings again and again. */
static struct perch_error *sort_lines(struct folder *folder)
{
	AUTO(vec_release) line_groups unsorted = {};

	TRY(rank_labels(folder));
	if (folder->lines.count)
		TRY(vec_push(&unsorted,
			     (struct line_group){ folder->lines.items, folder->lines.count, 0 }));
	while (unsorted.count)
		TRY(split_group(folder, unsorted.items[--unsorted.count], &unsorted));
	return NULL;
}

static void print_lines(struct output *out, const void *list, size_t first, size_t end)
{
	const struct folder *folder = list;

	for (size_t i = first; i < end; i++) {
		const struct folded_line *line = &folder->lines.items[i];

		PREFETCH(folder->lines.items[MIN(i + 8, end - 1)].steps.frames);
		for (size_t k = line->steps.depth; k--;) {
			const struct span *label = &folder->labels.items[line->steps.frames[k]];

			output_bytes(out, label->data, label->size);
			output_char(out, k ? ';' : ' ');
		}
		output_decimal(out, line->weight, 0, ' ');
		output_char(out, '\n');
	}
}

struct perch_error *export_folded(struct output *out, const struct export_samples *samples)
{
	AUTO(folder_release) struct folder folder = {};
	AUTO(pieces_release) struct pieces pieces = {};
	size_t step_count = 0;

	TRY(export_functions_build(&folder.functions, &samples->sites, FUNCTION_BY_NAME));
	TRY(vec_resize(&folder.label_of_function, folder.functions.all.count));
	for (size_t i = 0; i < folder.functions.all.count; i++)
		TRY(find_label(&folder, folder.functions.all.items[i].name,
			       &folder.label_of_function.items[i]));
	vec_for_each(track, &samples->tracks)
		TRY(fold_track(&folder, samples, track));
	stacks_seal(&folder.stacks);
	TRY(sort_lines(&folder));
	vec_for_each(line, &folder.lines)
		step_count += line->steps.depth;
	TRY(pieces_init(&pieces));
	pieces_print(
		&pieces, out,
		(struct pieces_list){ .print = print_lines,
				      .list = &folder,
				      .count = folder.lines.count,
				      .item_numbers = step_count / MAX(folder.lines.count, 1) });
	return NULL;
}
