/*
 * symbol/jit/jit.h: code that a process made as it ran, for dsos of kind DSO_JIT.
 *
 * An offset into such a dso is an address, unless the code there may change: then each piece
 * of code gets offsets of its own, which follow it as it moves.
 */
#pragma once

#include "base/cursor.h"
#include "symbol/symbols.h"

/* How the samples' clock relates to CLOCK_MONOTONIC, which is that of most jitdumps. */
struct jit_clock {
	bool is_monotonic;
	uint64_t sample_ns, monotonic_ns; /* otherwise one moment by both; or 0 */
};

/* What the MMAP record of a jitdump says. */
struct jitdump_sighting {
	const char *path;
	uint64_t device, inode; /* 0 if unknown */
	uint64_t time;		/* by the samples' clock; 0 if it was mapped before the recording */
	struct jit_clock clock;
};

/*
 * The program began at @time, by a fork or an exec; 0 if that is unknown. @previous is the last one
 * with its pid, which has ended, or NULL.
 */
void dso_begin_jit(struct dso *dso, uint64_t time, struct dso *previous);
/* It had ended by @time, when it exited or, if @is_replaced, the next JIT with its pid began. */
void dso_end_jit(struct dso *dso, uint64_t time, bool is_replaced);
/* One thread at a time, as for symbols_dso(). */
MUST_USE struct perch_error *dso_add_jitdump(struct dso *dso,
					     const struct jitdump_sighting *sighting);

/*
 * Turns *@offset from an address, sampled at @time, into an offset. The answer holds for samples
 * before *@expiry. A jitdump that is still growing is followed.
 */
MUST_USE struct perch_error *dso_jit_offset(struct dso *dso, uint64_t time, uint64_t *offset,
					    uint64_t *expiry);

/* The same in a mapping that came from @parent. *@offset changes only if *@is_listed by the child.
 */
MUST_USE struct perch_error *dso_jit_of_child(struct dso *dso, struct dso *parent, uint64_t time,
					      uint64_t *offset, uint64_t *expiry, bool *is_listed);

/* One piece of code from a jitdump, for an unwinder or a disassembler. */
struct jit_code {
	struct symbol symbol;
	uint64_t address; /* where it was first loaded */
	struct span bytes;
	/* Empty if it has none. It lies right after the code, from the next multiple of 8. */
	struct span eh_frame;
};

/* NULL if @offset is in none. */
const struct jit_code *dso_jit_code(struct dso *dso, uint64_t offset);
