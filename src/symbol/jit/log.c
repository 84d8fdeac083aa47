/* symbol/jit/log.c: replays a jitdump's records, and answers for an address at a time. */
#include "symbol/jit/log.h"

#include <inttypes.h>

#include "base/search.h"
#include "symbol/state.h"

enum {
	LARGEST_HEADER = 4096
};

static struct perch_error *add_stay(struct jit_log *log, struct jit_piece *piece,
				    const struct jitdump_record *record)
{
	uint64_t previous = log->stays.count ? log->stays.items[log->stays.count - 1].from : 0;

	TRY(vec_push(&log->stays, (struct jit_stay){ .piece = piece,
						     .address = record->address,
						     .from = MAX(record->time, previous) }));
	return history_add(&log->history, record->address, piece->code.symbol.size);
}

static void attach_waiting(struct jit_log *log, struct jit_piece *piece)
{
	struct map_entry *waiting = map_find(&log->lines, piece->code.address);
	struct span tables = log->unwinding.bytes;
	size_t header_size = log->unwinding.eh_frame_header_size;

	if (waiting && waiting->pointer) {
		const struct jitdump_record *lines = TAKE(waiting->pointer);

		piece->lines = lines->bytes;
		piece->line_count = lines->line_count;
	}
	if (tables.size > header_size)
		piece->code.eh_frame = (struct span){ tables.data, tables.size - header_size };
	log->unwinding = (struct jitdump_record){};
}

static struct perch_error *load(struct jit_log *log, const struct jitdump_record *record,
				struct arena *arena, uint64_t *next_offset)
{
	struct jit_piece *piece = NEED(arena_new(arena, struct jit_piece, 1));

	piece->code =
		(struct jit_code){ .symbol = { .name = record->name,
					       .start = jit_take_offsets(next_offset, record->size),
					       .size = record->size },
				   .address = record->address,
				   .bytes = record->bytes };
	piece->index = record->index;
	piece->logged_name = record->name;
	attach_waiting(log, piece);
	TRY(vec_push(&log->pieces, piece));
	NEED(map_entry(&log->by_index, record->index))->pointer = piece;
	return add_stay(log, piece, record);
}

static struct perch_error *move(struct jit_log *log, const struct jitdump_record *record)
{
	const struct map_entry *known = map_find(&log->by_index, record->index);

	return known ? add_stay(log, known->pointer, record) : NULL;
}

static struct perch_error *replay(struct jit_log *log, const struct jitdump_record *record,
				  struct arena *arena, uint64_t *next_offset)
{
	void *copy;

	log->first_time = log->first_time ?: record->time;
	log->last_time = MAX(log->last_time, record->time);
	switch (record->type) {
	case JITDUMP_LOAD:
		return load(log, record, arena, next_offset);
	case JITDUMP_MOVE:
		return move(log, record);
	case JITDUMP_LINES:
		copy = NEED(arena_copy(arena, record, sizeof(*record)));
		NEED(map_entry(&log->lines, record->address))->pointer = copy;
		return NULL;
	case JITDUMP_UNWINDING:
		log->unwinding = *record;
		return NULL;
	default:
		return NULL;
	}
}

static void mention_damage(struct jit_log *log, const struct dso *dso, uint64_t offset)
{
	if (!log->has_warned)
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "the jitdump '%s' is damaged at byte %" PRIu64
		     ", so later code may be unnamed or misnamed",
		     log->file.path, offset);
	log->has_warned = true;
}

struct perch_error *jit_log_read_more(struct jit_log *log, struct dso *dso, uint64_t *next_offset)
{
	struct jit_file *file = &log->file;
	struct jitdump_record record;
	char *bytes;
	size_t size;

	TRY(jit_file_read_more(file, dso, &bytes, &size));
	if (!size)
		return NULL;

	struct cursor c = cursor_over(bytes, size, log->header.swap);
	uint64_t end = file->used_size + size;

	if (!file->used_size && !jitdump_parse_header(&c, &log->header)) {
		if (c.overrun && size < LARGEST_HEADER)
			return NULL;
		return jit_file_refuse(file, dso,
				       error_new(NULL, "the jitdump '%s' is damaged", file->path));
	}
	for (bool is_whole = true; is_whole;) {
		file->used_size = end - cursor_left(&c);
		is_whole = jitdump_parse_record(&c, &record);
		if (record.type == JITDUMP_DAMAGED)
			mention_damage(log, dso, file->used_size);
		else if (is_whole)
			TRY(replay(log, &record, &dso->state->arena, next_offset));
	}
	file->awaited_size =
		record.type == JITDUMP_DAMAGED ? UINT64_MAX : file->used_size + record.length;
	return NULL;
}

/*
 * The last code to arrive before @time is the one. If none had, it is the first to arrive: code can
 * run just before it is logged, and a JIT that is asked late logs what it made long before.
 */
struct perch_error *jit_log_find(struct jit_log *log, uint64_t address, uint64_t time,
				 struct jit_answer *answer)
{
	const struct jit_stay *stays = log->stays.items;
	struct neighbours near, earlier = { .before = HISTORY_NONE };

	TRY(history_find(&log->history, address,
			 vec_count_leading(stay, &log->stays, stay->from <= time), &near));
	bool has_before = near.before != HISTORY_NONE, has_after = near.after != HISTORY_NONE;

	if (has_before)
		TRY(history_find(&log->history, address, near.before, &earlier));
	*answer = (struct jit_answer){
		.stay = has_before  ? &stays[near.before]
			: has_after ? &stays[near.after]
				    : NULL,
		.last_change = earlier.before != HISTORY_NONE ? stays[near.before].from : 0,
		.next_change = has_after ? stays[near.after].from : UINT64_MAX,
		.is_replaced = has_before && has_after,
	};
	return NULL;
}

struct jit_piece *jit_log_piece(const struct jit_log *log, uint64_t offset)
{
	size_t count = vec_count_leading(at, &log->pieces, (*at)->code.symbol.start <= offset);
	struct jit_piece *piece = count ? log->pieces.items[count - 1] : NULL;

	return piece && offset - piece->code.symbol.start < piece->code.symbol.size ? piece : NULL;
}

void jit_log_line(const struct jit_log *log, const struct jit_piece *piece, uint64_t offset,
		  struct source_location *location)
{
	struct cursor c = cursor_over(piece->lines.data, piece->lines.size, log->header.swap);
	uint64_t address = offset - piece->code.symbol.start + piece->code.address, best = 0;
	uint64_t bias = jitdump_line_bias(&log->header, c, piece->code.address);
	struct jitdump_line line = {};

	for (uint64_t i = 0; i < piece->line_count && jitdump_parse_line(&c, &line); i++) {
		uint64_t start = line.address - bias;

		if (start > address || start < best)
			continue;
		best = start;
		location->file = line.file;
		location->line = line.line;
	}
}

static void put_stay(struct bytes *b, const struct jit_stay *stay, bool is_first)
{
	const struct jit_piece *piece = stay->piece;
	struct jitdump_record record = {
		.type = JITDUMP_LINES,
		.time = stay->from,
		.address = stay->address,
		.index = piece->index,
		.name = piece->logged_name,
		.size = piece->code.symbol.size,
		.bytes = piece->lines,
		.line_count = piece->line_count,
	};

	if (is_first && piece->line_count)
		jitdump_put_record(b, &record);
	record.type = is_first ? JITDUMP_LOAD : JITDUMP_MOVE;
	jitdump_put_record(b, &record);
}

struct perch_error *jit_log_excerpt(const struct jit_log *log, const struct map *addresses,
				    struct bytes *b)
{
	AUTO(memory_release) bool *is_hit = NULL;
	AUTO(map_release) struct map pieces = {}; /* those that were hit, to their stays so far */
	bool swap = b->swap;

	TRY(history_hits(&log->history, addresses, &is_hit));
	for (size_t i = 0; i < log->stays.count; i++)
		if (is_hit[i])
			NEED(map_entry(&pieces, (uintptr_t)log->stays.items[i].piece));
	b->swap = log->header.swap;
	jitdump_put_header(b, &log->header);
	/* The first record's time lines the clocks up. */
	jitdump_put_record(
		b, &(struct jitdump_record){ .type = JITDUMP_CLOSE, .time = log->first_time });
	vec_for_each(stay, &log->stays) {
		struct map_entry *piece = map_find(&pieces, (uintptr_t)stay->piece);

		if (piece)
			put_stay(b, stay, !piece->number++);
	}
	b->swap = swap;
	return NULL;
}

void jit_log_release(struct jit_log *log)
{
	vec_release(&log->pieces);
	map_release(&log->by_index);
	vec_release(&log->stays);
	history_release(&log->history);
	map_release(&log->lines);
}
