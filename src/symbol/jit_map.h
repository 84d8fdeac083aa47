/* symbol/jit_map.h: perf-PID.map, whose lines are "START SIZE NAME". */
#pragma once

#include "symbol/jit_file.h"
#include "symbol/ranges.h"

/* A zeroed one is empty. */
struct jit_map {
	struct jit_file file;
	bool was_sought, has_warned;
	VEC(struct symbol *) symbols; /* in the file's order */
	struct ranges ranges;
};

/* Where lines overlap, the last wins. */
MUST_USE struct perch_error *jit_map_find(struct jit_map *map, struct object *object,
					  uint64_t address, const struct symbol **symbol);
void jit_map_release(struct jit_map *map);
