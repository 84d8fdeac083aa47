/* symbol/jit_dumps.c: finds a process's jitdumps, follows them, and lines their clocks up. */
#include <limits.h>

#include "base/text.h"
#include "symbol/jit_state.h"
#include "symbol/lock.h"

/* How far apart the clocks may still be once they are lined up. */
#define CLOCK_DOUBT_NS (50 * NS_PER_MS)

static bool is_sighted_file(const struct jitdump_sighting *sighting, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (!sighting->inode || status.st_ino == sighting->inode);
}

/* It may be under --symfs, or in the root of a process that will soon be gone. */
static struct perch_error *choose_path(struct object *object, struct jit_dump *dump)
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

struct perch_error *object_add_jitdump(struct object *object,
				       const struct jitdump_sighting *sighting)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);
	struct jit_dump dump = { *sighting, { { NULL, sighting->device, sighting->inode } } };

	vec_for_each(known, &state->jit->dumps)
		if (text_equals(known->sighting.path, sighting->path))
			return NULL;
	dump.sighting.path = NEED(arena_strdup(&state->arena, sighting->path));
	TRY(choose_path(object, &dump));
	jit_choose_stored_dump(state->jit, &dump);
	return vec_push(&state->jit->dumps, dump);
}

static bool has_same_clock(const struct jit_dump *dump)
{
	return dump->sighting.clock_is_monotonic && !dump->log.header.has_cpu_timestamps;
}

/*
 * The jitdump's clock less the samples'. Unless they are the same one, they are lined up at the
 * dump's start, which both saw. V8 has the time of day in its header, so its first record stands
 * in.
 */
static uint64_t clock_difference(const struct jit_dump *dump)
{
	uint64_t opened = dump->log.header.time, first = dump->log.first_time;

	if (has_same_clock(dump) || !dump->sighting.time || !first)
		return 0;
	return (opened && opened <= first && first - opened < 3600 * NS_PER_SEC ? opened : first) -
	       dump->sighting.time;
}

static void check_doubt(struct object *object, const struct jit_dump *dump, uint64_t time,
			const struct jit_answer *answer)
{
	bool is_lined_up = dump->sighting.time && !dump->log.header.has_cpu_timestamps;
	uint64_t doubt = is_lined_up ? CLOCK_DOUBT_NS : UINT64_MAX;
	bool is_near = (answer->last_change && time - answer->last_change < doubt) ||
		       (answer->is_replaced && answer->next_change - time < doubt);

	if (has_same_clock(dump) || !is_near || object->state->jit->has_warned_of_clock)
		return;
	object->state->jit->has_warned_of_clock = true;
	note(object->state->symbols->options.notes, NOTE_WARNING,
	     "'%s' is on another clock than the samples, so code that was replaced may be "
	     "misnamed; %s",
	     dump->sighting.path,
	     dump->log.header.has_cpu_timestamps ? "run without JITDUMP_USE_ARCH_TIMESTAMP"
						 : "record with -k mono");
}

struct perch_error *jit_dump_read_more(struct object *object, struct jit_dump *dump)
{
	bool was_read = dump->log.file.used_size;

	TRY(jit_log_read_more(&dump->log, object, &object->state->jit->next_offset));
	if (!was_read)
		dump->first_written = dump->log.file.written;
	return NULL;
}

/* After an exit, only the same inode counts: another is a copy that was put in its place. */
bool jit_dump_is_foreign(const struct jit *jit, const struct jit_dump *dump)
{
	const struct jit_file *file = &dump->log.file;

	return !file->stored.size && jit_life_ended_before(&jit->life, dump->first_written) &&
	       (jit->life.is_replaced || file->seen_inode == dump->sighting.inode);
}

static struct perch_error *follow(struct object *object, struct jit_dump *dump, uint64_t time)
{
	if (time < dump->next_look)
		return NULL;
	TRY(jit_dump_read_more(object, dump));
	dump->next_look = time + JIT_FOLLOW_NS;
	if (dump->log.last_time > time + clock_difference(dump) + JIT_FOLLOW_NS)
		dump->next_look = dump->log.last_time - clock_difference(dump);
	return NULL;
}

struct perch_error *jit_dumps_offset(struct object *object, uint64_t time, uint64_t *offset,
				     uint64_t *expiry)
{
	struct jit *jit = object->state->jit;
	struct jit_answer answer = {};

	for (size_t i = jit->dumps.count; i-- && !answer.stay;) {
		struct jit_dump *dump = &jit->dumps.items[i];

		TRY(follow(object, dump, time));
		uint64_t dump_time = time + clock_difference(dump);

		*expiry = MIN(*expiry, dump->next_look);
		if (!jit_dump_is_foreign(jit, dump))
			TRY(jit_log_find(&dump->log, *offset, dump_time, &answer));
		if (!answer.stay)
			continue;
		if (answer.next_change != UINT64_MAX)
			*expiry = MIN(*expiry, time + (answer.next_change - dump_time));
		check_doubt(object, dump, dump_time, &answer);
		*offset += answer.stay->piece->code.symbol.start - answer.stay->address;
	}
	return NULL;
}

static struct jit_piece *piece_at(const struct jit *jit, uint64_t offset,
				  const struct jit_log **log)
{
	vec_for_each(dump, &jit->dumps) {
		struct jit_piece *piece = jit_log_piece(&dump->log, offset);

		*log = &dump->log;
		if (piece && !jit_dump_is_foreign(jit, dump))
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
		struct jit_dump *dump = &jit->dumps.items[i];
		struct jit_answer answer;

		TRY(jit_dump_read_more(object, dump));
		TRY(jit_log_find(&dump->log, address, asked->number + clock_difference(dump),
				 &answer));
		if (!answer.stay || jit_dump_is_foreign(jit, dump))
			continue;
		struct jit_piece *piece = answer.stay->piece;
		struct symbol *placed = NEED(arena_new(&object->state->arena, struct symbol, 1));

		TRY(demangle_piece(object, piece));
		*placed = piece->code.symbol;
		placed->start = answer.stay->address;
		*symbol = placed;
	}
	return NULL;
}

struct perch_error *jit_dumps_symbol(struct object *object, uint64_t offset,
				     const struct symbol **symbol)
{
	const struct jit_log *log;
	struct jit_piece *piece = piece_at(object->state->jit, offset, &log);

	if (!piece)
		return find_logged_late(object, offset, symbol);
	*symbol = &piece->code.symbol;
	return demangle_piece(object, piece);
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
