/* symbol/jit/dumps.c: finds a process's jitdumps, follows them, and lines their clocks up. */
#include <limits.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "symbol/jit/state.h"

/* How far the clocks may be off, once lined up at a dump's start, or by a clock reference. */
#define LINED_UP_DOUBT_NS (50 * NS_PER_MS)
#define REFERENCE_DOUBT_NS (200 * NS_PER_US)

static bool is_sighted_file(const struct jitdump_sighting *sighting, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (!sighting->inode || status.st_ino == sighting->inode);
}

/* It may be under --symfs, or in the root of a process that will soon be gone. */
static struct perch_error *choose_path(struct dso *dso, struct jit_dump *dump)
{
	struct symbols *symbols = dso->state->symbols;
	const char *recorded = dump->sighting.path, *other = NULL;
	char path[PATH_MAX];

	if (symbols->options.symfs) {
		other = NEED(
			arena_printf(&dso->state->arena, "%s%s", symbols->options.symfs, recorded));
	} else if (!is_sighted_file(&dump->sighting, recorded)) {
		snprintf(path, sizeof(path), "/proc/%d/root%s", dso->key.pid, recorded);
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
void jit_choose_stored_dump(const struct jit *jit, struct jit_dump *dump)
{
	for (size_t i = jit->stored.dumps_start; i < jit->stored.dumps_end; i++) {
		struct cursor c = jit->stored_dumps.items[i];
		const char *path = cursor_string(&c);
		uint64_t size = cursor_u64(&c);

		if (text_equals(path, dump->sighting.path) &&
		    !is_original(dump->log.file.path, size, c))
			dump->log.file.stored = cursor_rest(&c);
	}
}

struct perch_error *dso_add_jitdump(struct dso *dso, const struct jitdump_sighting *sighting)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);
	struct jit_dump dump = { .sighting = *sighting,
				 .log = { .file = { .path = NULL,
						    .device = sighting->device,
						    .inode = sighting->inode } } };

	vec_for_each(known, &state->jit->dumps)
		if (text_equals(known->sighting.path, sighting->path))
			return NULL;
	dump.sighting.path = NEED(arena_strdup(&state->arena, sighting->path));
	TRY(choose_path(dso, &dump));
	jit_choose_stored_dump(state->jit, &dump);
	return vec_push(&state->jit->dumps, dump);
}

struct clock_match {
	uint64_t difference; /* the jitdump's clock less the samples' */
	uint64_t doubt;
};

/*
 * With nothing better, the clocks are lined up at the dump's start, which both saw. V8 has the time
 * of day in its header, so its first record stands in.
 */
static struct clock_match match_clocks(const struct jit_dump *dump, uint64_t time)
{
	const struct jit_clock *clock = &dump->sighting.clock;
	uint64_t opened = dump->log.header.time, first = dump->log.first_time;
	bool is_monotonic = !dump->log.header.has_cpu_timestamps;

	if (is_monotonic && clock->is_monotonic)
		return (struct clock_match){};
	if (is_monotonic && clock->monotonic_ns)
		return (struct clock_match){ clock->monotonic_ns - clock->sample_ns,
					     REFERENCE_DOUBT_NS +
						     (time - MIN(time, clock->sample_ns)) /
							     SAMPLE_CLOCK_DRIFT_ONE_IN };
	if (!dump->sighting.time || !first)
		return (struct clock_match){ 0, INT64_MAX };
	bool has_own_start = opened && opened <= first && first - opened < 3600 * NS_PER_SEC;

	return (struct clock_match){ (has_own_start ? opened : first) - dump->sighting.time,
				     is_monotonic ? LINED_UP_DOUBT_NS : INT64_MAX };
}

/* *@stay is NULL if the dump has no code there, or replaced it too near to @time to tell. */
static struct perch_error *find_stay(struct jit *jit, struct jit_dump *dump, uint64_t address,
				     uint64_t time, const struct jit_stay **stay, uint64_t *expiry)
{
	struct clock_match match = match_clocks(dump, time);
	uint64_t dump_time = time + match.difference;
	struct jit_answer answer = {};

	if (!jit_dump_is_foreign(jit, dump))
		TRY(jit_log_find(&dump->log, address, dump_time, &answer));
	*stay = answer.stay;
	if (!*stay)
		return NULL;
	uint64_t since = answer.last_change ? dump_time - answer.last_change : UINT64_MAX;
	uint64_t until =
		answer.next_change == UINT64_MAX ? UINT64_MAX : answer.next_change - dump_time;

	if (since < match.doubt || (answer.is_replaced && until < match.doubt)) {
		jit->close_call = dump->log.header.has_cpu_timestamps
					  ? "run without JITDUMP_USE_ARCH_TIMESTAMP"
					  : "record with -k mono";
		*stay = NULL;
		until = 0;
	}
	if (until != UINT64_MAX)
		*expiry = MIN(*expiry,
			      time + until - MIN(until, answer.is_replaced ? match.doubt : 0));
	return NULL;
}

struct perch_error *jit_dump_read_more(struct dso *dso, struct jit_dump *dump)
{
	bool was_read = dump->log.file.used_size;

	TRY(jit_log_read_more(&dump->log, dso, &dso->state->jit->next_offset));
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

static struct perch_error *follow(struct dso *dso, struct jit_dump *dump, uint64_t time)
{
	if (time < dump->next_look)
		return NULL;
	TRY(jit_dump_read_more(dso, dump));
	dump->next_look = time + JIT_FOLLOW_NS;
	uint64_t difference = match_clocks(dump, time).difference;

	if (dump->log.last_time > time + difference + JIT_FOLLOW_NS)
		dump->next_look = dump->log.last_time - difference;
	return NULL;
}

struct perch_error *jit_dumps_offset(struct dso *dso, uint64_t time, uint64_t *offset,
				     uint64_t *expiry)
{
	struct jit *jit = dso->state->jit;
	const struct jit_stay *stay = NULL;

	for (size_t i = jit->dumps.count; i-- && !stay;) {
		struct jit_dump *dump = &jit->dumps.items[i];

		TRY(follow(dso, dump, time));
		*expiry = MIN(*expiry, dump->next_look);
		TRY(find_stay(jit, dump, *offset, time, &stay, expiry));
	}
	if (stay)
		*offset += stay->piece->code.symbol.start - stay->address;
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

const struct jit_code *dso_jit_code(struct dso *dso, uint64_t offset)
{
	HOLD(&dso->state->lock);
	const struct jit_log *log;
	const struct jit_piece *piece = piece_at(dso->state->jit, offset, &log);

	return piece ? &piece->code : NULL;
}

static struct perch_error *demangle_piece(struct dso *dso, struct jit_piece *piece)
{
	if (piece->is_demangled)
		return NULL;
	piece->is_demangled = true;
	return dso_shown_name(dso, &dso->state->arena, piece->code.symbol.name,
			      &piece->code.symbol.name);
}

/* A runtime buffers its jitdump, so a recorder can meet code before the file tells of it. */
static struct perch_error *find_logged_late(struct dso *dso, uint64_t address,
					    const struct symbol **symbol)
{
	struct jit *jit = dso->state->jit;
	const struct map_entry *asked = map_find(&jit->asked, address);

	*symbol = NULL;
	for (size_t i = jit->dumps.count; asked && asked->number && !*symbol && i--;) {
		struct jit_dump *dump = &jit->dumps.items[i];
		const struct jit_stay *stay;
		uint64_t expiry = UINT64_MAX;

		TRY(jit_dump_read_more(dso, dump));
		TRY(find_stay(jit, dump, address, asked->number, &stay, &expiry));
		if (!stay)
			continue;
		struct jit_piece *piece = stay->piece;
		struct symbol *placed = NEED(arena_new(&dso->state->arena, struct symbol, 1));

		TRY(demangle_piece(dso, piece));
		*placed = piece->code.symbol;
		placed->start = stay->address;
		*symbol = placed;
	}
	return NULL;
}

struct perch_error *jit_dumps_symbol(struct dso *dso, uint64_t offset, const struct symbol **symbol)
{
	const struct jit_log *log;
	struct jit_piece *piece = piece_at(dso->state->jit, offset, &log);

	if (!piece)
		return find_logged_late(dso, offset, symbol);
	*symbol = &piece->code.symbol;
	return demangle_piece(dso, piece);
}

struct perch_error *jit_source(struct dso *dso, uint64_t offset, struct source_locations *locations)
{
	struct dso_state *state = dso->state;
	const struct jit_log *log;
	const struct jit_piece *piece = piece_at(state->jit, offset, &log);
	struct source_location location = {};

	if (piece)
		jit_log_line(log, piece, offset, &location);
	if (location.file)
		TRY(dso_cut_name(dso, &dso->state->arena, &location.file));
	if (location.file)
		*locations = (struct source_locations){
			NEED(arena_copy(&state->arena, &location, sizeof(location))), 1
		};
	else
		state->why_no_lines = state->jit->dumps.count
					      ? "the runtime logged no lines for that code"
					      : "only a jitdump has lines for generated code";
	return NULL;
}
