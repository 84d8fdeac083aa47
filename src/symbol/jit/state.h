/* symbol/jit/state.h: what jit.c, dumps.c and stored.c share. Callers hold the dso's lock. */
#pragma once

#include "symbol/jit/log.h"
#include "symbol/jit/map.h"
#include "symbol/state.h"

/* How often a file that may still grow is looked at. */
#define JIT_FOLLOW_NS (20 * NS_PER_MS)

struct jit_dump {
	struct jitdump_sighting sighting;
	struct jit_log log;
	uint64_t next_look;		  /* by the samples' clock */
	struct time_bounds first_written; /* of the first part that was read */
};

/* What a recording has of one of the programs that had this pid. */
struct stored_life {
	struct jit_life life;
	struct span map;
	uint64_t foreign_size; /* as in struct jit_map */
	size_t dumps_start, dumps_end;
};

/* A line of a perf-PID.map whose code has offsets of its own: see jit.h. */
struct placed_line {
	struct symbol symbol;
	size_t number;
};

struct jit {
	struct jit_life life;
	struct jit_map stored_map, map;
	VEC(struct jit_dump) dumps; /* more than one with two runtimes */
	struct map asked;	    /* by looked-up address: when it first had no code */
	uint64_t next_offset;

	VEC(struct cursor) stored_dumps;
	VEC(struct stored_life) stored_lives;
	struct stored_life stored; /* the one that is this program's, or zeros */

	struct jit_map *timed_map;	  /* the map, if lookups in it depend on the time */
	VEC(struct placed_line *) placed; /* its lines, by offset */
	uint64_t next_map_look;
	size_t lines_used; /* of @map: the highest number that has given a name, plus one */
	bool has_used_dump;
	bool is_prepared, is_live;
	/* The remedy, once a sample was too near a replacement of its code to tell which ran. */
	const char *close_call;
};

/* dumps.c */
/* Sets *@offset and lowers *@expiry as dso_jit_offset() does, if a jitdump has code there. */
MUST_USE struct perch_error *jit_dumps_offset(struct dso *dso, uint64_t time, uint64_t *offset,
					      uint64_t *expiry);
/* *@symbol is NULL if none has @offset. */
MUST_USE struct perch_error *jit_dumps_symbol(struct dso *dso, uint64_t offset,
					      const struct symbol **symbol);
MUST_USE struct perch_error *jit_dump_read_more(struct dso *dso, struct jit_dump *dump);
/* Makes @dump read the recording's excerpt of it, unless the original file is still there. */
void jit_choose_stored_dump(const struct jit *jit, struct jit_dump *dump);
/* Whether the next program with this pid wrote over it before it was read. */
bool jit_dump_is_foreign(const struct jit *jit, const struct jit_dump *dump);

/* stored.c */
/* Selects, among the stored programs with this pid, the one that ran at @time. */
void jit_choose_stored(struct jit *jit, uint64_t time);
