/* symbol/jit_map.c: finds and parses a process's map of its generated code. */
#include "symbol/jit_map.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "symbol/listing.h"
#include "symbol/state.h"

/* A process in a container writes to its own /tmp, under the pid that it has there. */
static struct perch_error *find_name_inside(struct object *object, const char **name)
{
	AUTO(memory_release) char *status = NULL;

	TRY(error_pass_over(file_read_text(&status, "/proc/%d/status", object->key.pid)));
	char *pids = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (pids)
		*strchrnul(pids + 1, '\n') = '\0';
	*name = pids ? NEED(arena_printf(&object->state->arena, "perf-%s.map",
					 strrchr(pids, '\t') + 1))
		     : basename(object->long_name);
	return NULL;
}

struct perch_error *jit_map_adopt(struct jit_map *map, struct object *object)
{
	const char *folder = "/tmp", *name;
	struct stat ours, theirs;
	char inside[64];

	snprintf(inside, sizeof(inside), "/proc/%d/root/tmp", object->key.pid);
	if (stat(inside, &theirs) < 0)
		return NULL;
	if (stat(folder, &ours) < 0 || !is_same_file(&ours, &theirs))
		TRY(symbols_hold(object->state->symbols, inside, &folder));
	TRY(find_name_inside(object, &name));
	if (folder)
		map->file.path = NEED(arena_printf(&object->state->arena, "%s/%s", folder, name));
	return NULL;
}

static struct perch_error *choose_path(struct object *object, const char **path)
{
	const struct symbols *symbols = object->state->symbols;
	struct arena *arena = &object->state->arena;
	const char *other = NULL, *name;

	if (symbols->options.symfs) {
		other = NEED(
			arena_printf(arena, "%s%s", symbols->options.symfs, object->long_name));
	} else if (symbols->is_this_host && access(object->long_name, F_OK) < 0) {
		TRY(find_name_inside(object, &name));
		other = NEED(arena_printf(arena, "/proc/%d/root/tmp/%s", object->key.pid, name));
	}
	*path = other && access(other, F_OK) == 0 ? other : object->long_name;
	return NULL;
}

static void pass_over_line(struct jit_map *map, const struct object *object, size_t offset)
{
	if (!map->has_warned_of_line)
		note(object->state->symbols->options.notes, NOTE_WARNING,
		     "the line at byte %zu of '%s' is not \"START SIZE NAME\" in hexadecimal; "
		     "such lines name no code",
		     offset, map->file.path);
	map->has_warned_of_line = true;
}

static struct perch_error *read_more(struct jit_map *map, struct object *object)
{
	struct symbol symbol;
	char *text;
	size_t size;

	if (!map->file.path)
		TRY(choose_path(object, &map->file.path));
	map->file.may_start_over = true; /* Java writes its map anew each time */
	TRY(jit_file_read_more(&map->file, object, &text, &size));
	if (!size)
		return NULL;
	/* A last line with no end is used, and read again if the file grows. */
	const char *last_end = memrchr(text, '\n', size);
	size_t offset = map->file.used_size;
	map->file.used_size += last_end ? last_end + 1 - text : 0;

	struct listing listing = listing_over(text, size);
	for (char *line; (line = listing_line(&listing));) {
		char *rest = line;

		if (!listing_number(&rest, &symbol.start) || !listing_number(&rest, &symbol.size)) {
			if (*line && last_end && line < last_end)
				pass_over_line(map, object, offset + (line - text));
			continue;
		}
		symbol.name = rest;
		TRY(object_cut_name(object, &symbol.name));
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
	if (is_ambiguous && !map->has_warned_of_overlap)
		note(object->state->symbols->options.notes, NOTE_WARNING,
		     "%s gives some addresses several names and no times, so the last is shown; "
		     "have the runtime write a jitdump (node --perf-prof)",
		     object->long_name);
	map->has_warned_of_overlap |= is_ambiguous;
	return NULL;
}

struct perch_error *jit_map_store(struct jit_map *map, struct object *object,
				  const struct map *addresses, struct bytes *b)
{
	TRY(read_more(map, object));
	if (!map->symbols.count)
		return NULL;

	AUTO(memory_release) bool *is_hit = NEED(calloc(map->symbols.count, sizeof(*is_hit)));
	vec_for_each(address, &addresses->entries)
		ranges_mark(&map->ranges, address->key, is_hit);

	for (size_t i = 0; i < map->symbols.count; i++) {
		const struct symbol *symbol = map->symbols.items[i];
		char numbers[40];

		if (!is_hit[i])
			continue;
		bytes_put(
			b, numbers,
			sprintf(numbers, "%" PRIx64 " %" PRIx64 " ", symbol->start, symbol->size));
		bytes_put(b, symbol->name, strlen(symbol->name));
		bytes_put_u8(b, '\n');
	}
	return NULL;
}

void jit_map_release(struct jit_map *map)
{
	vec_release(&map->symbols);
	vec_release(&map->ranges.all);
}
