/* runtime/java/interpreter.h: the frames of HotSpot's template interpreter. */
#pragma once

#include "runtime/java/blobs.h"
#include "runtime/java/methods.h"

/* Where HotSpot's generated code has things between two frames. Registers have DWARF's numbers. */
enum {
	X86_RAX = 0,
	X86_RDX = 1,
	X86_RCX = 2,
	X86_RBX = 3,
	X86_RDI = 5,
	X86_SP = 7,
	X86_R11 = 11,
	X86_R13 = 13,
	ARM64_X9 = 9,
	ARM64_X12 = 12,
	ARM64_X13 = 13,
	ARM64_X19 = 19,
	ARM64_X20 = 20,
	ARM64_X22 = 22,
	ARM64_LR = 30,
};

struct interpreted_frame {
	enum {
		FRAME_NONE, /* it has been left, or the code makes none */
		FRAME_NOT_COPIED,
		FRAME_FOUND
	} status;
	const struct java_method *method; /* NULL if it cannot be told */
	uint32_t index;			  /* of its bytecode */
	uint64_t return_address, caller_sp, caller_fp;
};

/* The register in which a method's entry gets its caller's sp, before adapters moved it. */
unsigned interpreter_sender_register(const struct jvm *jvm, const struct arch *arch);
/* Whether a whole frame of the interpreter's seems to be at @state's frame pointer. */
bool interpreter_frame_is_at_fp(struct unwind_state *state);
/* For a pc in @blob, the interpreter. */
MUST_USE struct perch_error *interpreter_frame(struct jvm *jvm, const struct code_blob *blob,
					       struct unwind_state *state, bool is_caller,
					       struct interpreted_frame *frame);
