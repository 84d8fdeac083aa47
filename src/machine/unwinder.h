/* machine/unwinder.h: what is known of unwinding each frame, found once. */
#pragma once

#include "arch/arch.h"
#include "machine/resolver.h"
#include "unwind/tables.h"

/* What earlier stacks have shown of one process's generated code. */
struct jit_habits {
	bool is_java, is_python;
	bool sets_frame_pointer;
};

enum {
	RECENT_CALLER_BITS = 10
};

/* A return address with its frame and rule, which otherwise take two loads from large tables. */
struct recent_caller {
	struct cached_frame frame;
	struct rule rule;
};

/* Zero all but the first two fields. */
struct unwinder {
	struct resolver *resolver;
	const struct arch *arch;
	struct unwind_tables tables;
	VEC(struct rule) rules;	  /* by frame */
	struct map relations;	  /* by the frames of a caller and a callee */
	struct map callers;	  /* by two symbols: 2 if the first calls the second, and else 1 */
	struct map scanned_sizes; /* see roots.c */
	VEC(uint64_t) lone_hits;  /* by frame: the chains with no other user frame */
	VEC(struct jit_habits) habits; /* by dso */
	bool has_link_registers;       /* in samples with chains of frame pointers */
	bool has_other_chains;	       /* than those */
	uint8_t vector_words;	       /* with which the last frame of SVE vectors was unwound */
	uint64_t cache_version;	       /* the machine's, that these are of: */
	struct recent_caller recent[1 << RECENT_CALLER_BITS];
};

/* Sets rules[@id], and @row as unwind_tables_find() does. */
MUST_USE struct perch_error *unwinder_look_up(struct unwinder *unwinder, frame_id id,
					      bool is_caller, struct cfi_row *row);

/* Sets rules[@id] if it is not set yet. A caller's has its call too. */
MUST_USE static inline struct perch_error *unwinder_know(struct unwinder *unwinder, frame_id id,
							 bool is_caller)
{
	if (likely(id < unwinder->rules.count &&
		   (is_caller ? unwinder->rules.items[id].call : unwinder->rules.items[id].kind)))
		return NULL;

	struct cfi_row row;

	return unwinder_look_up(unwinder, id, is_caller, &row);
}

/* What the direct call at a caller's frame has to do with another frame. */
enum relation {
	RELATION_NONE = 1, /* some function between them is missing */
	RELATION_POSSIBLE,
	RELATION_CALLS, /* its target is that frame's function */
};

MUST_USE struct perch_error *unwinder_relate(struct unwinder *unwinder, frame_id caller,
					     frame_id callee, enum relation *relation);
void unwinder_release(struct unwinder *unwinder);
