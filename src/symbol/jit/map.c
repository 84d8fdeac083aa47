/* symbol/jit/map.c: finds and parses a process's map of its generated code. */
#include "symbol/jit/map.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/path.h"
#include "base/search.h"
#include "base/text.h"
#include "symbol/state.h"
#include "symbol/symbol_text.h"

enum {
	MOST_REPEATS = 64 /* of one name at one address, before a lookup gives up on agreement */
};

/* A process in a container writes to its own /tmp, under the pid that it has there. */
static struct perch_error *find_name_inside(struct dso *dso, const char **name)
{
	AUTO(memory_release) char *status = NULL;

	TRY(error_pass_over(file_read_text(&status, "/proc/%d/status", dso->key.pid)));
	char *pids = status ? strstr(status, "\nNSpid:\t") : NULL;
	if (pids)
		*strchrnul(pids + 1, '\n') = '\0';
	*name = pids ? NEED(arena_printf(&dso->state->arena, "perf-%s.map",
					 strrchr(pids, '\t') + 1))
		     : basename(dso->long_name);
	return NULL;
}

struct perch_error *jit_map_adopt(struct jit_map *map, struct dso *dso)
{
	const char *folder = "/tmp", *name;
	struct stat ours, theirs;
	char inside[64];

	snprintf(inside, sizeof(inside), "/proc/%d/root/tmp", dso->key.pid);
	if (stat(inside, &theirs) < 0)
		return NULL;
	if (stat(folder, &ours) < 0 || !is_same_file(&ours, &theirs))
		TRY(symbols_hold(dso->state->symbols, inside, &folder));
	TRY(find_name_inside(dso, &name));
	if (folder)
		map->file.path = NEED(arena_printf(&dso->state->arena, "%s/%s", folder, name));
	return NULL;
}

static struct perch_error *choose_path(struct dso *dso, const char **path)
{
	const struct symbols *symbols = dso->state->symbols;
	struct arena *arena = &dso->state->arena;
	const char *other = NULL, *name;

	if (symbols->options.symfs) {
		other = NEED(arena_printf(arena, "%s%s", symbols->options.symfs, dso->long_name));
	} else if (symbols->is_this_host && access(dso->long_name, F_OK) < 0) {
		TRY(find_name_inside(dso, &name));
		other = NEED(arena_printf(arena, "/proc/%d/root/tmp/%s", dso->key.pid, name));
	}
	*path = other && access(other, F_OK) == 0 ? other : dso->long_name;
	return NULL;
}

static void pass_over_line(struct jit_map *map, const struct dso *dso, size_t offset)
{
	if (!map->has_warned_of_line)
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "the line at byte %zu of '%s' is not \"START SIZE NAME\" in hexadecimal; "
		     "such lines name no code",
		     offset, map->file.path);
	map->has_warned_of_line = true;
}

/* Searches by time need the batches in order, whatever the clock or a recording says. */
static struct perch_error *begin_batch(struct jit_map *map, int64_t after,
				       struct time_bounds last_write)
{
	if (map->batches.count) {
		const struct jit_batch *last = &map->batches.items[map->batches.count - 1];

		after = MAX(after, last->after);
		last_write.earliest = MAX(last_write.earliest, last->last_write.earliest);
		last_write.latest = MAX(last_write.latest, last->last_write.latest);
	}
	return vec_push(&map->batches, (struct jit_batch){ .first = map->lines.count,
							   .after = after,
							   .last_write = last_write });
}

static struct perch_error *add_line(struct jit_map *map, struct dso *dso, struct symbol symbol)
{
	TRY(dso_cut_name(dso, &dso->state->arena, &symbol.name));
	struct symbol *unended =
		map->ends_in_mid_line ? &map->lines.items[map->lines.count - 1]->symbol : NULL;

	if (unended && unended->start == symbol.start && text_after(symbol.name, unended->name)) {
		unended->name = symbol.name;
		return NULL;
	}
	if (!map->batches.count)
		TRY(begin_batch(map, INT64_MIN, TIME_UNKNOWN));
	struct jit_line line = { .symbol = symbol, .number = map->lines.count };

	TRY(vec_push(&map->lines, NEED(arena_copy(&dso->state->arena, &line, sizeof(line)))));
	return history_add(&map->history, symbol.start, symbol.size);
}

/* A last line with no end is used, and read again if the file grows. */
static struct perch_error *parse(struct jit_map *map, struct dso *dso, char *text, size_t size)
{
	const char *last_end = memrchr(text, '\n', size) ?: memrchr(text, '\r', size);
	struct symbol_text scanner = symbol_text_over(text, size);
	size_t offset = map->file.used_size;

	map->file.used_size += last_end ? last_end + 1 - text : 0;
	for (char *line; (line = symbol_text_line(&scanner));) {
		bool is_whole = last_end && line <= last_end;
		struct symbol symbol = {};
		char *rest = line;
		int64_t after, by;

		if (symbol_text_number(&rest, &symbol.start) &&
		    symbol_text_number(&rest, &symbol.size)) {
			symbol.name = rest;
			TRY(add_line(map, dso, symbol));
			map->ends_in_mid_line = !is_whole;
		} else if (map->file.stored.size && *line == '@') {
			after = strtoll(line + 1, &rest, 10);
			by = strtoll(rest, NULL, 10);
			TRY(begin_batch(map, after, (struct time_bounds){ INT64_MIN, by }));
		} else if (*line && is_whole) {
			pass_over_line(map, dso, offset + (line - text));
		}
	}
	return NULL;
}

struct perch_error *jit_map_read_more(struct jit_map *map, struct dso *dso)
{
	struct jit_file *file = &map->file;
	int64_t after = map->last_look ?: INT64_MIN;
	uint64_t used_size = file->used_size;
	struct timespec now;
	char *text;
	size_t size;

	if (!file->path)
		TRY(choose_path(dso, &file->path));
	clock_gettime(CLOCK_REALTIME, &now);
	map->last_look = sample_clock_at(dso->state->symbols, now).earliest;
	file->may_start_over = true;
	TRY(jit_file_read_more(file, dso, &text, &size));
	if (!size)
		return NULL;
	/* Java writes its map anew each time, and so tells of all that it made since the last. */
	if (file->used_size < used_size) {
		map->foreign_size = 0;
		if (map->batches.count)
			after = map->batches.items[map->batches.count - 1].last_write.earliest;
	}
	if (jit_life_started_after(map->life, file->written))
		map->foreign_size = file->used_size + size;
	size_t foreign = MIN(size, map->foreign_size - MIN(map->foreign_size, file->used_size));

	file->used_size += foreign;
	text += foreign;
	size -= foreign;
	if (!size)
		return NULL;
	if (!file->stored.size)
		TRY(begin_batch(map, after, file->written));
	return parse(map, dso, text, size);
}

static size_t lines_in(const struct jit_map *map, size_t batch_count)
{
	return batch_count < map->batches.count ? map->batches.items[batch_count].first
						: map->lines.count;
}

size_t jit_map_own_lines(const struct jit_map *map)
{
	return lines_in(map,
			vec_count_leading(batch, &map->batches,
					  !jit_life_ended_before(map->life, batch->last_write)));
}

void jit_map_succeed(struct jit_map *map, const struct jit_map *previous)
{
	const struct jit_file *seen = &previous->file;

	if (!previous->lines.count || jit_map_own_lines(previous) < previous->lines.count)
		return;
	map->foreign_size = map->file.used_size = seen->used_size;
	map->file.seen_inode = seen->seen_inode;
	map->file.seen_size = seen->seen_size;
	map->file.seen_tail = seen->seen_tail;
}

static size_t batch_of(const struct jit_map *map, size_t line)
{
	return vec_count_leading(batch, &map->batches, batch->first <= line) - 1;
}

/*
 * The code is that of the last line that was surely there at @time, or of any that may have been.
 * If there is neither, it is in the first batch to cover @address, as code can be listed late.
 */
struct perch_error *jit_map_find(struct jit_map *map, uint64_t address, uint64_t time,
				 struct jit_map_answer *answer)
{
	int64_t now = MIN(time, INT64_MAX - 1);
	size_t sure = time ? vec_count_leading(at, &map->batches, at->last_write.latest <= now) : 0;
	size_t maybe = vec_count_leading(at, &map->batches, !time || at->after < now);
	size_t own_lines = jit_map_own_lines(map), repeats = 0;
	struct neighbours near;

	*answer = (struct jit_map_answer){ .expiry = UINT64_MAX };
	TRY(history_find(&map->history, address, MIN(lines_in(map, sure), own_lines), &near));
	if (near.before != HISTORY_NONE)
		answer->line = map->lines.items[near.before];
	if (near.after >= own_lines)
		return NULL;
	size_t next = batch_of(map, near.after);
	int64_t change = next < maybe ? map->batches.items[next].last_write.latest : INT64_MAX;

	if (maybe < map->batches.count)
		change = MIN(change, map->batches.items[maybe].after);
	answer->expiry = change == INT64_MAX ? UINT64_MAX : (uint64_t)MAX(change, now + 1);
	if (!answer->line)
		maybe = MAX(maybe, next + 1);
	while (near.after < MIN(lines_in(map, maybe), own_lines)) {
		struct jit_line *line = map->lines.items[near.after];

		answer->is_ambiguous = ++repeats > MOST_REPEATS ||
				       (answer->line &&
					!text_equals(answer->line->symbol.name, line->symbol.name));
		answer->line = answer->is_ambiguous ? NULL : line;
		if (!answer->line)
			break;
		TRY(history_find(&map->history, address, near.after + 1, &near));
	}
	return NULL;
}

struct perch_error *jit_map_store(const struct jit_map *map, const struct map *addresses,
				  struct bytes *b)
{
	AUTO(memory_release) bool *is_hit = NULL;
	size_t last_batch = SIZE_MAX;
	char numbers[64];

	TRY(history_hits(&map->history, addresses, &is_hit));
	for (size_t i = 0, count = jit_map_own_lines(map); i < count; i++) {
		if (!is_hit[i])
			continue;
		const struct symbol *symbol = &map->lines.items[i]->symbol;
		size_t number = batch_of(map, i);
		const struct jit_batch *batch = &map->batches.items[number];

		if (number != last_batch)
			bytes_put(b, numbers,
				  sprintf(numbers, "@ %" PRId64 " %" PRId64 "\n", batch->after,
					  batch->last_write.latest));
		last_batch = number;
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
	vec_release(&map->lines);
	vec_release(&map->batches);
	history_release(&map->history);
}
