/*
 * runtime/node/code.h: finds the bytecode or machine code that a sampled frame was running.
 *
 * It is read after the sample, when the collector may have moved it or given its place to other
 * code. So it is copied when first met and checked once a round. Two reads that agree prove it for
 * the samples between them. For any other sample, there must be no sign that it had a rival.
 */
#pragma once

#include "runtime/node/functions.h"
#include "runtime/node/maglev.h"
#include "runtime/node/owners.h"

/* From the sample's copy of a frame. Each is 0 if that lacks it. Some may be left-overs. */
struct v8_slots {
	uint64_t marker, closure, bytecode, bytecode_offset, feedback;
};

struct v8_sighting {
	uint64_t identity;
	uint64_t first, last; /* times when it was read in its place */
	uint64_t round;	      /* in which @is_there was checked */
	uint64_t closure;     /* of the last frame that ran it */
	bool is_there;
	bool is_borne_out; /* by a frame, for a sample before @first */
};

struct v8_bytecode {
	struct v8_sighting seen;
	uint64_t shared;
	const struct v8_function *function;
	struct span bytes;
	struct v8_bytecode *past; /* what was last read at its address; may be NULL */
};

/* A call that was inlined. */
struct v8_inlining {
	const struct v8_function *callee; /* NULL if it could not be read */
	int32_t literal;		  /* the index of @callee among the code's constants */
	uint64_t position;		  /* for v8_position_from_bits() */
};

struct v8_code {
	struct v8_sighting seen;
	enum v8_tier {
		V8_STUB,
		V8_REGEXP,
		V8_BASELINE,
		V8_OPTIMIZED /* by Maglev or TurboFan */
	} tier;
	uint64_t start;
	struct span text, positions;
	uint64_t bytecode; /* of baseline code */

	/* Of optimized code. */
	uint64_t shared;
	const struct v8_function *function;
	struct v8_inlining *inlinings;
	uint32_t inlining_count;
	uint32_t exits; /* the offset of its calls of the deoptimizer, which are at its end */
	struct v8_maglev maglev; /* empty unless it stands in for @positions */
};

struct v8_codes {
	struct v8_heap heap;
	struct v8_owners owners;
	struct map bytecodes, by_start, by_pc;
	struct map places;	 /* see places.h */
	struct map barren_pages; /* with no Code before them: until when that is believed */
	bool reuses_addresses;	 /* one script's code has been seen where another's was */
};

/* These give NULL if the answer is unknown. */
MUST_USE struct perch_error *v8_find_bytecode(struct v8_codes *codes, const struct v8_slots *slots,
					      const struct v8_bytecode **found);
MUST_USE struct perch_error *v8_find_code(struct v8_codes *codes, uint64_t pc, bool is_return,
					  const struct v8_slots *slots,
					  const struct v8_code **found);
/* In bytes, roughly. */
size_t v8_codes_size(const struct v8_codes *codes);
/* It can be used again afterwards. */
void v8_codes_release(struct v8_codes *codes);
