/* machine/frame.h: one address in a dso, which all processes and samples share. */
#pragma once

#include "abi/kernel.h"
#include "symbol/symbols.h"

/* Frames are numbered from 0 as they are met, so an id may index an array. */
typedef uint32_t frame_id;

/* Of a frame that a runtime has named. Recordings store these numbers. */
enum language {
	LANGUAGE_NATIVE,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_OTHER /* from a later version */
};

/* Such a frame has no machine code, and its dso only stands for the language. */
static inline const char *language_dso_name(enum language language)
{
	static const char *const names[] = { [LANGUAGE_PYTHON] = "[python]",
					     [LANGUAGE_JAVA] = "[java]",
					     [LANGUAGE_JAVASCRIPT] = "[javascript]",
					     [LANGUAGE_OTHER] = NULL };

	return names[language] ?: "[runtime]";
}

struct frame {
	struct dso *dso;		/* NULL if nothing was mapped there */
	uint64_t offset;		/* into the dso; with none, the address */
	const struct symbol *symbol;	/* if is_named; NULL if it is in no known function */
	struct source_locations source; /* its lines and inlined functions, if is_located */
	uint8_t cpumode;		/* PERF_RECORD_MISC_KERNEL, _USER... */
	uint8_t language;		/* enum language */
	bool is_return; /* a caller's address, so its line is that of the byte before */
	bool marks_cut; /* no code, but a mark of where frames are missing: its symbol says why */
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
