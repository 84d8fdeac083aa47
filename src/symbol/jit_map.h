/* symbol/jit_map.h: perf-PID.map, whose lines are "START SIZE NAME". */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "symbol/jit_file.h"
#include "symbol/ranges.h"

/* A zeroed one is empty. */
struct jit_map {
	struct jit_file file;
	bool has_warned_of_overlap, has_warned_of_line;
	VEC(struct symbol *) symbols; /* in the file's order */
	struct ranges ranges;
};

/* Where lines overlap, the last wins. */
MUST_USE struct perch_error *jit_map_find(struct jit_map *map, struct object *object,
					  uint64_t address, const struct symbol **symbol);
/* Finds out, while the process lives, where it will write its map. */
MUST_USE struct perch_error *jit_map_adopt(struct jit_map *map, struct object *object);
/* Appends the lines that cover any key of @addresses. */
MUST_USE struct perch_error *jit_map_store(struct jit_map *map, struct object *object,
					   const struct map *addresses, struct bytes *b);
void jit_map_release(struct jit_map *map);
