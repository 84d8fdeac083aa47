/*
 * machine/runtime_stacks.h: the table of runtime stacks. A runtime stack is what a sample has
 * besides its native call chain: the frames of Python, Java or JavaScript, and their places in it.
 *
 * Each is a node of a trie, whose parent lacks its innermost frame. A live machine fills the table
 * from a runtime_reader, and any other from the definitions in machine/runtime_records.h.
 */
#pragma once

#include "base/trie.h"
#include "machine/callchain.h"
#include "machine/runtime_reader.h"

struct runtime_function {
	const char *name, *file; /* as in struct runtime_frame */
	enum language language;
	bool is_gap;
	struct symbol *symbol; /* once it has a frame */
};

/* The last frame of a runtime stack. */
struct runtime_call {
	uint32_t function, line;
	uint32_t height; /* how many native frames lie between it and the root */
	bool replaces;	 /* the native frame that is next inward */
};

/* A zeroed table is empty. Node 0 is the empty stack. */
struct runtime_stacks {
	struct trie trie; /* its labels are positions in @calls */
	VEC(struct runtime_call) calls;
	VEC(struct runtime_function) functions;
	struct hash_index call_index, function_index;
	VEC(frame_id) frame_of_call; /* plus one, once a sample has had it */
	struct map frame_of_line;    /* likewise, by function and line */
	struct string_pool interpreters;
	struct arena arena;
};

/* Each of these finds or adds one, and gives its number. */
MUST_USE struct perch_error *runtime_stacks_function(struct runtime_stacks *stacks,
						     struct runtime_function function,
						     uint32_t *number);
/* Moves *@node to the stack that has @call inside it. */
MUST_USE struct perch_error *runtime_stacks_descend(struct runtime_stacks *stacks,
						    struct runtime_call call, uint32_t *node);
MUST_USE struct perch_error *runtime_stacks_intern(struct runtime_stacks *stacks,
						   const struct mixed_stack *stack, uint32_t *node);

/* Puts the frames of @node in @callchain. *@gap is one of the gaps among them, or is left alone. */
MUST_USE struct perch_error *runtime_stacks_apply(struct runtime_stacks *stacks, uint32_t node,
						  struct resolver *resolver, struct cuts *cuts,
						  struct callchain *callchain, struct cut **gap);
/* Whether @frame is in the binary of an interpreter or virtual machine that has run any of them. */
bool runtime_stacks_is_interpreter(const struct runtime_stacks *stacks, const struct frame *frame);
void runtime_stacks_release(struct runtime_stacks *stacks);
