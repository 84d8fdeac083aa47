/* symbol/jit_map.c: finds and parses a process's map of its generated code. */
#include "symbol/jit_map.h"

#include "base/file.h"
#include "base/text.h"
#include "symbol/listing.h"
#include "symbol/state.h"

/* A process in a container writes to its own /tmp, under the pid that it has there. */
static struct perch_error *path_in_container(struct object *object, const char **path)
{
	AUTO(memory_release) char *status = NULL;

	error_free(file_read_text(&status, "/proc/%d/status", object->key.pid));
	char *pids = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (!pids)
		return NULL;
	*strchrnul(pids + 1, '\n') = '\0';
	*path = NEED(arena_printf(&object->state->arena, "/proc/%d/root/tmp/perf-%s.map",
				  object->key.pid, strrchr(pids, '\t') + 1));
	return NULL;
}

static struct perch_error *choose_path(struct object *object, const char **path)
{
	const struct symbols *symbols = object->state->symbols;
	const char *other = NULL;

	if (symbols->options.symfs)
		other = NEED(arena_printf(&object->state->arena, "%s%s", symbols->options.symfs,
					  object->long_name));
	else if (symbols->is_this_host && access(object->long_name, F_OK) < 0)
		TRY(path_in_container(object, &other));
	*path = other && access(other, F_OK) == 0 ? other : object->long_name;
	return NULL;
}

static struct perch_error *read_more(struct jit_map *map, struct object *object)
{
	struct symbol symbol;
	char *text;
	size_t size;

	TRY(jit_file_read_more(&map->file, object, &text, &size));
	if (!size)
		return NULL;
	/* A last line with no end is used, and read again if the file grows. */
	const char *last_end = memrchr(text, '\n', size);
	map->file.used_size += last_end ? last_end + 1 - text : 0;

	struct listing listing = listing_over(text, size);
	for (char *line; (line = listing_line(&listing));) {
		if (!listing_number(&line, &symbol.start) || !listing_number(&line, &symbol.size))
			continue;
		symbol.name = line;
		TRY(vec_push(&map->symbols,
			     NEED(arena_copy(&object->state->arena, &symbol, sizeof(symbol)))));
		TRY(ranges_add(&map->ranges, symbol.start, symbol.start + symbol.size,
			       map->symbols.count - 1));
	}
	ranges_sort(&map->ranges);
	return NULL;
}

struct perch_error *jit_map_find(struct jit_map *map, struct object *object, uint64_t address,
				 const struct symbol **symbol)
{
	bool is_ambiguous = false;
	size_t last = 0;

	if (!map->was_sought)
		TRY(choose_path(object, &map->file.path));
	map->was_sought = true;
	if (!ranges_find(&map->ranges, address))
		TRY(read_more(map, object));

	*symbol = NULL;
	for (const struct range *range = ranges_find(&map->ranges, address); range;
	     range = ranges_find_next(&map->ranges, range, address)) {
		const struct symbol *found = map->symbols.items[range->item];

		is_ambiguous |= *symbol && !text_equals(found->name, (*symbol)->name);
		if (!*symbol || range->item > last) {
			*symbol = found;
			last = range->item;
		}
	}
	if (is_ambiguous && !map->has_warned)
		note(object->state->symbols->options.notes, NOTE_WARNING,
		     "%s gives some addresses several names and no times, so the last is shown; "
		     "have the runtime write a jitdump (node --perf-prof)",
		     map->file.path);
	map->has_warned |= is_ambiguous;
	return NULL;
}

void jit_map_release(struct jit_map *map)
{
	vec_release(&map->symbols);
	vec_release(&map->ranges.all);
}
