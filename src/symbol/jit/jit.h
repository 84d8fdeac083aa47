/*
 * symbol/jit/jit.h: code that a process generated as it ran, for dsos of kind DSO_JIT.
 *
 * Its names come from a jitdump (jitdump.h) or from perf-PID.map (map.h). An offset into such a dso
 * is normally an address. Where a JIT may reuse the address, each piece of code gets a range of
 * offsets of its own instead, above all addresses, which it keeps when it moves.
 */
#pragma once

#include "base/cursor.h"
#include "symbol/symbols.h"

/* What dso_why_nameless() gives if the process wrote neither file. */
extern const char jit_unlisted[];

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
/*
 * The program had ended by @time: its exit or, with @is_replaced, the start of the next JIT that
 * had its pid.
 */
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

/*
 * The same, in a mapping that was inherited from @parent. *@is_listed says whether the child's own
 * files list the address, and only then does *@offset change.
 */
MUST_USE struct perch_error *dso_jit_of_child(struct dso *dso, struct dso *parent, uint64_t time,
					      uint64_t *offset, uint64_t *expiry, bool *is_listed);

/* One piece of code from a jitdump, for an unwinder or a disassembler. */
struct jit_code {
	struct symbol symbol;
	uint64_t address; /* where it was first loaded */
	struct span bytes;
	/*
	 * Empty if it has none. Its addresses assume that it follows the code, aligned to 8 bytes.
	 */
	struct span eh_frame;
};

/* NULL if @offset is in none. */
const struct jit_code *dso_jit_code(struct dso *dso, uint64_t offset);
