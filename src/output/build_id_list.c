/* Prints build ids in the layout of perf's buildid-list. */
#include "output/build_id_list.h"

#include <inttypes.h>
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/identity.h"

typedef VEC(struct recorded_build_id) id_rows;

static void print_id(struct output *out, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	output_printf(out, "%-*s ", 2 * BUILD_ID_FIELD, build_id_text(id, text));
}

static int compare_rows(const void *left, const void *right)
{
	const struct recorded_build_id *a = left, *b = right;

	return strcmp(a->path, b->path) ?: memcmp(a->id.bytes, b->id.bytes, BUILD_ID_MAX);
}

/* A stream gives a binary's id after its map, so the binary that was hit has none yet. */
static void fill_in(id_rows *hit, const id_rows *listed)
{
	const struct recorded_build_id *next = listed->items, *end = next + listed->count;

	vec_for_each(row, hit) {
		while (next < end && strcmp(next->path, row->path) < 0)
			next++;
		if (next < end && !row->id.size && text_equals(next->path, row->path))
			row->id = next->id;
	}
}

struct perch_error *build_id_list_print(struct output *out, const struct recording *recording,
					const struct hit_dsos *only_hit)
{
	AUTO(vec_release) id_rows listed = {};
	AUTO(vec_release) id_rows hit = {};

	for (size_t i = 0; only_hit && i < only_hit->found.count; i++) {
		const struct dso_key *key = &only_hit->found.items[i]->key;

		TRY(vec_push(&hit,
			     (struct recorded_build_id){ .id = key->build_id, .path = key->path }));
	}
	struct cursor entries = features_cursor(&recording->features, FEATURE_BUILD_ID);
	const id_rows *rows = only_hit ? &hit : &listed;

	for (struct recorded_build_id entry; build_id_entry_parse(&entries, &entry);)
		TRY(vec_push(&listed, entry));
	vec_sort(&listed, compare_rows);
	vec_sort(&hit, compare_rows);
	if (listed.count)
		fill_in(&hit, &listed);
	vec_for_each(row, rows) {
		if (row > rows->items && !compare_rows(row - 1, row))
			continue;
		print_id(out, &row->id);
		output_line(out, "%s", row->path);
	}
	return entries.overrun ? error_new(NULL, "the rest of the list of build ids is damaged")
			       : NULL;
}

struct perch_error *build_id_print(struct output *out, struct build_id id, const char *owner)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!id.size)
		return error_new(NULL, "%s has no build id", owner);
	output_printf(out, "%s\n", build_id_text(&id, text));
	return NULL;
}

/* @line_end is what follows a symbol's type in kallsyms. */
static uint64_t address_of(const char *kallsyms, const char *line_end)
{
	const char *line = strstr(kallsyms, line_end);

	while (line && line > kallsyms && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

static void print_range(struct output *out, struct build_id id, uint64_t start, uint64_t end,
			const char *name)
{
	print_id(out, &id);
	output_printf(out, "%16" PRIx64 " %16" PRIx64 " [%s]\n", start, end, name);
}

struct perch_error *build_id_list_print_kernel(struct output *out)
{
	AUTO(memory_release) char *kallsyms = NULL;
	AUTO(memory_release) char *modules = NULL;

	TRY(file_read_text(&kallsyms, "/proc/kallsyms"));
	print_range(out, identity_of_kernel(), address_of(kallsyms, " _text\n"),
		    address_of(kallsyms, " _etext\n"), "kernel.kallsyms");
	TRY(error_pass_over(file_read_text(&modules, "/proc/modules")));
	for (char *rest = modules, *line; rest && (line = text_next_line(&rest));) {
		const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (address)
			print_range(out, identity_of_module(name), start,
				    start + strtoull(line, NULL, 10), name);
	}
	return NULL;
}
