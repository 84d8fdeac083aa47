/* machine/unwinder.h: the unwinder's caches, so that each frame's rule is looked up only once. */
#pragma once

#include "arch/arch.h"
#include "machine/resolver.h"
#include "machine/runtime_reader.h"
#include "unwind/tables.h"

/* What earlier stacks have shown of one process's generated code. */
struct jit_habits {
	bool is_java, is_python;
	bool sets_frame_pointer;
};

/* Set @resolver and @arch, and zero the rest. */
struct unwinder {
	struct resolver *resolver;
	const struct arch *arch;
	struct unwind_tables tables;
	VEC(struct rule) rules;	       /* by frame */
	struct map relations;	       /* an enum relation, by a caller's and a callee's frame */
	struct map callers;	       /* by two symbols: whether the first calls the second */
	struct map scanned_sizes;      /* by frame: its size by its instructions, for roots.c */
	struct map go_gaps;	       /* by three frames: 1 + go_fill_gap() */
	VEC(struct jit_habits) habits; /* by dso */
	bool has_link_registers;       /* samples with frame-pointer callchains have it */
	bool has_other_chains;	       /* some callchains are not from frame pointers */
	uint8_t vector_words;	       /* the SVE vector size that last gave a whole stack */
	/* Unless @runtime_need is 0, @runtime gets the first try at each step of this sample. */
	enum runtime_need runtime_need;
	struct runtime_reader *runtime;
	VEC(struct unwind_state) trail; /* then, the state in each of its user frames */
};

MUST_USE static inline struct perch_error *unwinder_check_thawed(const struct unwinder *unwinder)
{
	return frames_check_thawed(&unwinder->resolver->frames);
}

/* Sets rules[@id], and @row as unwind_tables_find() does. */
MUST_USE struct perch_error *unwinder_look_up(struct unwinder *unwinder, frame_id id,
					      bool is_caller, struct cfi_row *row);

/* Sets rules[@id] if it is not set yet. With @is_caller, that includes its @call. */
MUST_USE static inline struct perch_error *unwinder_know(struct unwinder *unwinder, frame_id id,
							 bool is_caller)
{
	if (likely(id < unwinder->rules.count &&
		   (is_caller ? unwinder->rules.items[id].call : unwinder->rules.items[id].kind)))
		return NULL;

	struct cfi_row row;

	return unwinder_look_up(unwinder, id, is_caller, &row);
}

/* Whether the direct call in a caller's frame can have led to a callee's frame. */
enum relation {
	RELATION_NONE = 1, /* some function between them is missing */
	RELATION_POSSIBLE,
	RELATION_CALLS, /* its target is that frame's function */
};

MUST_USE struct perch_error *unwinder_relate(struct unwinder *unwinder, frame_id caller,
					     frame_id callee, enum relation *relation);
void unwinder_release(struct unwinder *unwinder);
