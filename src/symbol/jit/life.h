/*
 * symbol/jit/life.h: the span of time in which a program had its pid.
 *
 * A JIT's files are named by the pid alone, which an exec keeps and a later process gets again. So
 * a file is that program's only if it was written in that span.
 */
#pragma once

#include "symbol/sample_clock.h"

struct jit_life {
	uint64_t started, ended; /* by the samples' clock; 0 if unknown */
	bool is_replaced;	 /* at its end, by another JIT with the same pid */
};

static inline bool jit_life_started_after(const struct jit_life *life, struct time_bounds written)
{
	return life->started && written.latest < (int64_t)life->started;
}

/* Java writes its map as it exits, so doubt counts against a file only if another JIT followed. */
static inline bool jit_life_ended_before(const struct jit_life *life, struct time_bounds written)
{
	return life->ended &&
	       (life->is_replaced ? written.latest : written.earliest) > (int64_t)life->ended;
}

/* The time of day at which the process that now has the dso's pid started. False if none has. */
bool jit_life_of_pid(const struct dso *dso, struct timespec *started, uid_t *owner);
/*
 * Fills in @life from the process that now has the pid, which is either the one that was sampled at
 * the time @alive or a later one.
 */
void jit_life_complete(struct jit_life *life, const struct dso *dso, uint64_t alive);
