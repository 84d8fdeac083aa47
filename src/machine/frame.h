/* machine/frame.h: one address in a dso, which all processes and samples share. */
#pragma once

#include "abi/kernel.h"
#include "symbol/symbols.h"

/* Frames are numbered from 0 as they are met, so an id may index an array. */
typedef uint32_t frame_id;

struct frame {
	struct dso *dso;		/* NULL if nothing was mapped there */
	uint64_t offset;		/* into the dso; with none, the address */
	const struct symbol *symbol;	/* if is_named; NULL if it has no name */
	struct source_locations source; /* its lines and inlined functions, if is_located */
	uint8_t cpumode;		/* PERF_RECORD_MISC_KERNEL, _USER... */
	bool is_return; /* a caller's address, so its line is that of the byte before */
	bool marks_cut; /* no code, but the root of a chain that stops short: its symbol says why */
	bool is_named, is_located;
};

/* The host's or a guest's. */
static inline bool frame_is_in_kernel(const struct frame *frame)
{
	return frame->cpumode == PERF_RECORD_MISC_KERNEL ||
	       frame->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

enum frame_detail {
	FRAME_SYMBOL,
	FRAME_SOURCE /* the symbol too */
};
