/* symbol/jit.c: one process's generated code, from its jitdumps and its map file. */
#include "symbol/jit.h"

#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/jit_log.h"
#include "symbol/jit_map.h"
#include "symbol/lock.h"
#include "symbol/state.h"

/* Above any address of a process. */
#define FIRST_OFFSET (1ULL << 60)
/* How often a jitdump that may still grow is looked at. */
#define FOLLOW_NS (20 * NS_PER_MS)
/* How far apart the clocks may still be once they are lined up. */
#define CLOCK_DOUBT_NS (50 * NS_PER_MS)

struct dump {
	struct jitdump_sighting sighting;
	struct jit_log log;
	uint64_t next_look; /* by the samples' clock */
};

struct jit {
	struct jit_map stored_map, map;
	VEC(struct cursor) stored_dumps;
	struct map asked;	/* each address that was looked up, to when it first had no code */
	VEC(struct dump) dumps; /* more than one after an exec, or with two runtimes */
	uint64_t next_offset;
	bool has_warned;
};

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	vec_for_each(dump, &jit->dumps)
		jit_log_release(&dump->log);
	vec_release(&jit->dumps);
	vec_release(&jit->stored_dumps);
	map_release(&jit->asked);
	jit_map_release(&jit->stored_map);
	jit_map_release(&jit->map);
	free(jit);
}

struct jit *jit_new(void)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (jit)
		jit->next_offset = FIRST_OFFSET;
	return jit;
}

struct perch_error *jit_adopt(struct object *object)
{
	char folder[32];
	struct stat process;

	snprintf(folder, sizeof(folder), "/proc/%d", object->key.pid);
	if (stat(folder, &process) == 0)
		object->state->owner = process.st_uid;
	return jit_map_adopt(&object->state->jit->map, object);
}

static bool is_sighted_file(const struct jitdump_sighting *sighting, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (!sighting->inode || status.st_ino == sighting->inode);
}

/* It may be under --symfs, or in the root of a process that will soon be gone. */
static struct perch_error *choose_path(struct object *object, struct dump *dump)
{
	struct symbols *symbols = object->state->symbols;
	const char *recorded = dump->sighting.path, *other = NULL;
	char path[PATH_MAX];

	if (symbols->options.symfs) {
		other = NEED(arena_printf(&object->state->arena, "%s%s", symbols->options.symfs,
					  recorded));
	} else if (!is_sighted_file(&dump->sighting, recorded)) {
		snprintf(path, sizeof(path), "/proc/%d/root%s", object->key.pid, recorded);
		if (is_sighted_file(&dump->sighting, path))
			TRY(symbols_hold(symbols, path, &other));
	}
	dump->log.file.path = other && access(other, F_OK) == 0 ? other : recorded;
	return NULL;
}

/* Whether the file is the one that @excerpt was made from, by its size and its header. */
static bool is_original(const char *path, uint64_t size, struct cursor excerpt)
{
	AUTO(fd_release) int fd = -1;
	struct jitdump_header theirs, ours;
	struct stat status = {};
	uint8_t start[256];

	error_free(file_open_regular(path, &fd));
	ssize_t got =
		fd >= 0 && fstat(fd, &status) == 0 ? fd_read_all(fd, start, sizeof(start)) : 0;
	struct cursor c = cursor_over(start, MAX(got, 0), false);

	return jitdump_parse_header(&c, &theirs) && jitdump_parse_header(&excerpt, &ours) &&
	       theirs.time == ours.time && (uint64_t)status.st_size >= size &&
	       (status.st_uid == 0 || status.st_uid == geteuid());
}

/* The whole file also has the code, and the addresses that the recorder did not look up. */
static void choose_stored(const struct jit *jit, struct dump *dump)
{
	vec_for_each(stored, &jit->stored_dumps) {
		struct cursor c = *stored;
		const char *path = cursor_string(&c);
		uint64_t size = cursor_u64(&c);

		if (text_equals(path, dump->sighting.path) &&
		    !is_original(dump->log.file.path, size, c))
			dump->log.file.stored = cursor_rest(&c);
	}
}

struct perch_error *jit_restore(struct object *object, enum stored_part part,
				struct cursor contents)
{
	struct jit *jit = object->state->jit;

	if (part == STORED_JITDUMP)
		return vec_push(&jit->stored_dumps, contents);
	jit->stored_map.file =
		(struct jit_file){ object->long_name, .stored = cursor_rest(&contents) };
	return NULL;
}

struct perch_error *jit_store(struct object *object, struct bytes *parts)
{
	struct jit *jit = object->state->jit;

	if (!jit->asked.entries.count)
		return NULL;
	vec_for_each(dump, &jit->dumps) {
		TRY(jit_log_read_more(&dump->log, object, &jit->next_offset));
		if (!dump->log.pieces.count)
			continue;
		size_t part = stored_begin(parts, STORED_JITDUMP);

		stored_put_text(parts, dump->sighting.path);
		bytes_put_u64(parts, dump->log.file.used_size);
		TRY(jit_log_excerpt(&dump->log, &jit->asked, parts));
		stored_end(parts, part);
	}
	size_t part = stored_begin(parts, STORED_JIT_MAP);

	/* What the recording already had comes last, so that it still wins. */
	TRY(jit_map_store(&jit->map, object, &jit->asked, parts));
	if (jit->stored_map.file.stored.size)
		TRY(jit_map_store(&jit->stored_map, object, &jit->asked, parts));
	stored_end(parts, part);
	return NULL;
}

struct perch_error *object_add_jitdump(struct object *object,
				       const struct jitdump_sighting *sighting)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);
	struct dump dump = { *sighting, { { NULL, sighting->device, sighting->inode } } };

	vec_for_each(known, &state->jit->dumps)
		if (text_equals(known->sighting.path, sighting->path))
			return NULL;
	dump.sighting.path = NEED(arena_strdup(&state->arena, sighting->path));
	TRY(choose_path(object, &dump));
	choose_stored(state->jit, &dump);
	return vec_push(&state->jit->dumps, dump);
}

static bool has_same_clock(const struct dump *dump)
{
	return dump->sighting.clock_is_monotonic && !dump->log.header.has_cpu_timestamps;
}

/*
 * The jitdump's clock less the samples'. Unless they are the same one, they are lined up at the
 * dump's start, which both saw. V8 has the time of day in its header, so its first record stands
 * in.
 */
static uint64_t clock_difference(const struct dump *dump)
{
	uint64_t opened = dump->log.header.time, first = dump->log.first_time;

	if (has_same_clock(dump) || !dump->sighting.time || !first)
		return 0;
	return (opened && opened <= first && first - opened < 3600 * NS_PER_SEC ? opened : first) -
	       dump->sighting.time;
}

static void check_doubt(struct object *object, const struct dump *dump, uint64_t time,
			const struct jit_answer *answer)
{
	bool is_lined_up = dump->sighting.time && !dump->log.header.has_cpu_timestamps;
	uint64_t doubt = is_lined_up ? CLOCK_DOUBT_NS : UINT64_MAX;
	bool is_near = (answer->last_change && time - answer->last_change < doubt) ||
		       (answer->is_replaced && answer->next_change - time < doubt);

	if (has_same_clock(dump) || !is_near || object->state->jit->has_warned)
		return;
	object->state->jit->has_warned = true;
	note(object->state->symbols->options.notes, NOTE_WARNING,
	     "'%s' is on another clock than the samples, so code that was replaced may be "
	     "misnamed; %s",
	     dump->sighting.path,
	     dump->log.header.has_cpu_timestamps ? "run without JITDUMP_USE_ARCH_TIMESTAMP"
						 : "record with -k mono");
}

static struct perch_error *follow(struct object *object, struct dump *dump, uint64_t time)
{
	if (time < dump->next_look)
		return NULL;
	TRY(jit_log_read_more(&dump->log, object, &object->state->jit->next_offset));
	dump->next_look = time + FOLLOW_NS;
	if (dump->log.last_time > time + clock_difference(dump) + FOLLOW_NS)
		dump->next_look = dump->log.last_time - clock_difference(dump);
	return NULL;
}

struct perch_error *object_jit_offset(struct object *object, uint64_t time, uint64_t *offset,
				      uint64_t *expiry)
{
	struct jit *jit = object->state->jit;
	HOLD(&object->state->lock);

	*expiry = UINT64_MAX;
	struct map_entry *asked = NEED(map_entry(&jit->asked, *offset));

	for (size_t i = jit->dumps.count; i--;) {
		struct dump *dump = &jit->dumps.items[i];

		TRY(follow(object, dump, time));
		uint64_t dump_time = time + clock_difference(dump);
		struct jit_answer answer = jit_log_find(&dump->log, *offset, dump_time);

		*expiry = MIN(*expiry, dump->next_look);
		if (!answer.range)
			continue;
		if (answer.next_change != UINT64_MAX)
			*expiry = MIN(*expiry, time + (answer.next_change - dump_time));
		check_doubt(object, dump, dump_time, &answer);
		*offset += dump->log.stays.items[answer.range->item].piece->code.symbol.start -
			   answer.range->start;
		return NULL;
	}
	asked->number = asked->number ?: time;
	return NULL;
}

static struct jit_piece *piece_at(const struct jit *jit, uint64_t offset,
				  const struct jit_log **log)
{
	vec_for_each(dump, &jit->dumps) {
		struct jit_piece *piece = jit_log_piece(&dump->log, offset);

		*log = &dump->log;
		if (piece)
			return piece;
	}
	return NULL;
}

const struct jit_code *object_jit_code(struct object *object, uint64_t offset)
{
	HOLD(&object->state->lock);
	const struct jit_log *log;
	const struct jit_piece *piece = piece_at(object->state->jit, offset, &log);

	return piece ? &piece->code : NULL;
}

static struct perch_error *explain(struct object *object)
{
	struct object_state *state = object->state;
	const struct jit_file *map = &state->jit->map.file;
	const char *why = map->why_refused;

	vec_for_each(dump, &state->jit->dumps) {
		const struct jit_file *file = &dump->log.file;

		why = why ?: file->why_refused;
		if (!why && !file->used_size)
			why = NEED(arena_printf(&state->arena, "the jitdump '%s' %s", file->path,
						file->was_found
							? "is damaged"
							: "is gone; put it back, or give --symfs"));
	}
	if (!why && map->used_size && !state->jit->map.symbols.count)
		why = NEED(arena_printf(&state->arena,
					"'%s' has no line of the form START SIZE NAME, in UTF-8",
					map->path));
	if (!why &&
	    (map->was_found || state->jit->stored_map.file.was_found || state->jit->dumps.count))
		why = "the runtime listed no code at those addresses";
	if (!why)
		why = "it is generated code with no map or jitdump; run node with --perf-prof, "
		      "java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, "
		      "or python with -X perf";
	state->why_nameless = why;
	return NULL;
}

static struct perch_error *find_in_maps(struct object *object, uint64_t address,
					const struct symbol **symbol)
{
	struct jit *jit = object->state->jit;

	*symbol = NULL;
	NEED(map_entry(&jit->asked, address));
	if (jit->stored_map.file.stored.size)
		TRY(jit_map_find(&jit->stored_map, object, address, symbol));
	if (!*symbol)
		TRY(jit_map_find(&jit->map, object, address, symbol));
	return *symbol || object->state->why_nameless ? NULL : explain(object);
}

static struct perch_error *demangle_piece(struct object *object, struct jit_piece *piece)
{
	if (piece->is_demangled)
		return NULL;
	piece->is_demangled = true;
	return object_shown_name(object, piece->code.symbol.name, &piece->code.symbol.name);
}

/* A runtime buffers its jitdump, so a recorder can meet code before the file tells of it. */
static struct perch_error *find_logged_late(struct object *object, uint64_t address,
					    const struct symbol **symbol)
{
	struct jit *jit = object->state->jit;
	const struct map_entry *asked = map_find(&jit->asked, address);

	*symbol = NULL;
	for (size_t i = jit->dumps.count; asked && asked->number && !*symbol && i--;) {
		struct dump *dump = &jit->dumps.items[i];

		TRY(jit_log_read_more(&dump->log, object, &jit->next_offset));
		struct jit_answer answer =
			jit_log_find(&dump->log, address, asked->number + clock_difference(dump));

		if (!answer.range)
			continue;
		struct jit_piece *piece = dump->log.stays.items[answer.range->item].piece;
		struct symbol *placed = NEED(arena_new(&object->state->arena, struct symbol, 1));

		TRY(demangle_piece(object, piece));
		*placed = piece->code.symbol;
		placed->start = answer.range->start;
		*symbol = placed;
	}
	return NULL;
}

struct perch_error *jit_symbol(struct object *object, uint64_t offset, const struct symbol **symbol)
{
	const struct jit_log *log;
	struct jit_piece *piece = piece_at(object->state->jit, offset, &log);

	if (piece) {
		*symbol = &piece->code.symbol;
		return demangle_piece(object, piece);
	}
	TRY(find_logged_late(object, offset, symbol));
	return *symbol ? NULL : find_in_maps(object, offset, symbol);
}

struct perch_error *jit_source(struct object *object, uint64_t offset, struct source_places *places)
{
	struct object_state *state = object->state;
	const struct jit_log *log;
	const struct jit_piece *piece = piece_at(state->jit, offset, &log);
	struct source_place place = {};

	if (piece)
		jit_log_line(log, piece, offset, &place);
	if (place.file)
		TRY(object_cut_name(object, &place.file));
	if (place.file)
		*places = (struct source_places){
			NEED(arena_copy(&state->arena, &place, sizeof(place))), 1
		};
	else
		state->why_no_lines = state->jit->dumps.count
					      ? "the runtime logged no lines for that code"
					      : "only a jitdump has lines for generated code";
	return NULL;
}
