/* unwind/state.h: a thread's registers in one frame, and the copy of its stack. */
#pragma once

#include <endian.h>

#include "arch/arch.h"
#include "unwind/cfi_row.h"

struct unwind_state {
	const struct arch *arch;
	struct span stack;
	uint64_t stack_start;  /* the address that the copy begins at */
	uint64_t address_mask; /* clears the signature bits of a return address */
	uint64_t known;	       /* a bit for each of @registers that has a value */
	bool is_sp_exact;      /* on arm64, a frame pointer gives only a lower bound */
	bool left_the_copy;    /* a read was outside @stack, at @missed_address */
	uint64_t missed_address;
	uint8_t vector_words;	 /* of 8 bytes, in a scalable vector; 0 if unknown */
	bool needs_vector_words; /* a CFI expression asked for them */
	uint64_t registers[CFI_COLUMNS];
};

static inline bool unwind_get(const struct unwind_state *state, uint64_t column, uint64_t *value)
{
	if (column >= CFI_COLUMNS || !(state->known >> column & 1))
		return false;
	*value = state->registers[column];
	return true;
}

static inline void unwind_set(struct unwind_state *state, unsigned column, uint64_t value)
{
	state->registers[column] = value;
	state->known |= 1ULL << column;
}

/* @size is at most 8. */
static inline bool unwind_read(struct unwind_state *state, uint64_t address, size_t size,
			       uint64_t *value)
{
	uint64_t at = address - state->stack_start, little = 0;

	if (unlikely(at > state->stack.size || size > state->stack.size - at)) {
		state->left_the_copy = true;
		state->missed_address = address;
		return false;
	}
	memcpy(&little, state->stack.data + at, size);
	*value = le64toh(little);
	return true;
}
