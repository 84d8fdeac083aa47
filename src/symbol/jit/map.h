/*
 * symbol/jit/map.h: perf-PID.map, whose lines are "START SIZE NAME".
 *
 * The lines have no times, and a runtime reuses addresses. So a recorder looks at the file often,
 * and each batch of new lines is known to have come between two looks.
 */
#pragma once

#include "base/bytes.h"
#include "symbol/jit/file.h"
#include "symbol/jit/history.h"
#include "symbol/jit/life.h"

/* The time of a lookup that must hold for every sample. */
#define JIT_MAP_ANY_TIME 0

struct jit_line {
	struct symbol symbol;
	size_t number;
	uint64_t own_offset; /* where its code is among the dso's offsets, once it needs that */
};

/* Lines that were written between two looks at the file. */
struct jit_batch {
	size_t first;
	int64_t after;
	struct time_bounds last_write;
};

/* Set @life, and zero the rest. */
struct jit_map {
	const struct jit_life *life;
	struct jit_file file;
	VEC(struct jit_line *) lines; /* in the file's order */
	struct history history;	      /* of the lines */
	VEC(struct jit_batch) batches;
	int64_t last_look;
	uint64_t foreign_size; /* leading bytes that an earlier program wrote */
	bool ends_in_mid_line, has_warned_of_line;
};

struct jit_map_answer {
	struct jit_line *line; /* or NULL */
	bool is_ambiguous;     /* there is no line, as several could be the one */
	uint64_t expiry;       /* it holds for samples before this time */
};

/* Finds out, while the process lives, where it will write its map. */
MUST_USE struct perch_error *jit_map_adopt(struct jit_map *map, struct dso *dso);
/* A runtime may append to the file of the @previous program, whose lines are then passed over. */
void jit_map_succeed(struct jit_map *map, const struct jit_map *previous);
MUST_USE struct perch_error *jit_map_read_more(struct jit_map *map, struct dso *dso);
/* How many lines were written before the program ended, as far as that is known yet. */
size_t jit_map_own_lines(const struct jit_map *map);
MUST_USE struct perch_error *jit_map_find(struct jit_map *map, uint64_t address, uint64_t time,
					  struct jit_map_answer *answer);
/* Appends the lines that cover any key of @addresses, with their times. */
MUST_USE struct perch_error *jit_map_store(const struct jit_map *map, const struct map *addresses,
					   struct bytes *b);
void jit_map_release(struct jit_map *map);
