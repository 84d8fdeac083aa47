/*
 * symbol/jit/history.h: the address ranges that a JIT has filled, numbered in order.
 *
 * A JIT reuses addresses. This finds the range that held an address just before, and just after, a
 * point in that order.
 */
#pragma once

#include "base/hash.h"
#include "base/ranges.h"

#define HISTORY_NONE SIZE_MAX

struct history_range {
	uint64_t start, size;
};

/* A zeroed one is empty. */
struct history {
	VEC(struct history_range) in_order;
	struct ranges by_address;
	struct map blocks; /* an index for each aligned run of numbers, made on demand */
};

struct neighbours {
	size_t before, after; /* numbers, or HISTORY_NONE */
};

MUST_USE struct perch_error *history_add(struct history *history, uint64_t start, uint64_t size);
/*
 * Among the ranges with @address, finds the last numbered below @point and the first from there on.
 */
MUST_USE struct perch_error *history_find(struct history *history, uint64_t address, size_t point,
					  struct neighbours *found);
/* Whether any address is in two ranges. */
bool history_has_overlap(struct history *history);
/* For each number, whether its range holds a key of @addresses. The caller frees *@is_hit. */
MUST_USE struct perch_error *history_hits(const struct history *history,
					  const struct map *addresses, bool **is_hit);
void history_release(struct history *history);
