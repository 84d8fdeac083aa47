/*
 * machine/runtime_reader.h: what a live machine asks of src/runtime, which reads the frames of
 * Python, Java and JavaScript from a running process. Only the thread that feeds the machine asks.
 */
#pragma once

#include "abi/record.h"
#include "base/vec.h"
#include "machine/frame.h"
#include "unwind/step.h"

struct native_frame {
	const struct frame *frame;
	uint64_t pc;
	bool is_caller;			  /* @pc is a return address */
	const struct unwind_state *state; /* NULL in a chain of frame pointers */
};

/* A call of one of a language's functions. The texts must last until the next sample. */
struct runtime_frame {
	/* It is a callee of this native frame. One past the last puts it outside them all. */
	uint32_t position;
	bool replaces; /* it is that native frame instead, or was inlined in it */
	/* Frames are missing here. @function is a label for that, and @file the cause and remedy.
	 */
	bool is_gap;
	enum language language;
	const char *function, *file; /* @file may be NULL */
	uint32_t line;		     /* 0 if unknown */
	const char *interpreter;     /* the path of the binary that runs it */
};

/* One sample's user frames. Both lists have the innermost first. */
struct mixed_stack {
	const struct record *record;
	VEC(struct native_frame) native;
	bool is_cut; /* the native frames stop short of the root */
	VEC(struct runtime_frame) frames;
};

enum runtime_need {
	NEEDS_NOTHING, /* the process has no runtime */
	NEEDS_STACK,
	NEEDS_REGISTERS /* all that CFI can recover in each frame, which is slow */
};

struct runtime_reader {
	/* After each record but samples and the EXIT of a thread that is not its process's last. */
	struct perch_error *(*take)(struct runtime_reader *reader, const struct record *record,
				    struct dso *mapped);
	/* This one may be called from any thread. If it is true, begin() comes next. */
	bool (*knows)(const struct runtime_reader *reader, int32_t pid);
	/* The calls of step() and describe() that follow are for this sample. */
	struct perch_error *(*begin)(struct runtime_reader *reader, const struct record *record,
				     enum runtime_need *need);
	/* If @frame is a runtime's own, sets *@is_own and moves @state, which is in it, to its
	 * caller. */
	struct perch_error *(*step)(struct runtime_reader *reader, const struct native_frame *frame,
				    struct unwind_state *state, enum step_result *step,
				    bool *is_own);
	/* Fills stack->frames. */
	struct perch_error *(*describe)(struct runtime_reader *reader, struct mixed_stack *stack);
};
