/* symbol/jit/log.h: the history that a jitdump tells: which code was where, from when. */
#pragma once

#include "symbol/jit/file.h"
#include "symbol/jit/history.h"
#include "symbol/jit/jit.h"
#include "symbol/jit/jitdump.h"

/* The code of one LOAD record. */
struct jit_piece {
	struct jit_code code;
	struct span lines;
	uint64_t line_count;
	uint64_t index;		 /* the JIT's number for it */
	const char *logged_name; /* the symbol's is this too, until it is demangled */
	bool is_demangled;
};

/* A piece's time at one address. A move starts another. */
struct jit_stay {
	struct jit_piece *piece;
	uint64_t address;
	uint64_t from; /* by the jitdump's clock; never before that of the previous stay */
};

/* A zeroed one is empty. */
struct jit_log {
	struct jit_file file;
	struct jitdump_header header;
	bool has_warned; /* of a damaged record */
	uint64_t first_time, last_time;
	VEC(struct jit_piece *) pieces; /* by offset */
	struct map by_index;
	VEC(struct jit_stay) stays; /* in the file's order */
	struct history history;	    /* of the stays */
	struct map lines;	    /* by address: a LINES record that awaits its LOAD */
	struct jitdump_record unwinding;
};

/*
 * Allots @size offsets and returns the first. A gap keeps one piece's end from being the next's
 * start.
 */
static inline uint64_t jit_take_offsets(uint64_t *next_offset, uint64_t size)
{
	const uint64_t gap = 16, first = *next_offset;

	*next_offset += ROUND_UP(size, gap) + gap;
	return first;
}

/* Gives each new piece offsets from *@next_offset on. */
MUST_USE struct perch_error *jit_log_read_more(struct jit_log *log, struct dso *dso,
					       uint64_t *next_offset);

struct jit_answer {
	const struct jit_stay *stay; /* or NULL */
	uint64_t last_change;	     /* when it replaced other code; 0 if it did not */
	uint64_t next_change;	     /* when to ask again; UINT64_MAX for never */
	bool is_replaced;	     /* by other code, at @next_change */
};

MUST_USE struct perch_error *jit_log_find(struct jit_log *log, uint64_t address, uint64_t time,
					  struct jit_answer *answer);
/* NULL if none holds @offset. */
struct jit_piece *jit_log_piece(const struct jit_log *log, uint64_t offset);
/* Leaves @location alone if the piece has no line there. */
void jit_log_line(const struct jit_log *log, const struct jit_piece *piece, uint64_t offset,
		  struct source_location *location);
/* Appends a jitdump of the pieces that were ever at a key of @addresses. */
MUST_USE struct perch_error *jit_log_excerpt(const struct jit_log *log, const struct map *addresses,
					     struct bytes *b);
void jit_log_release(struct jit_log *log);
