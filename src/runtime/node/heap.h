/*
 * runtime/node/heap.h: reads V8's objects. An address of one is tagged, as V8 has it: it is one
 * more than the object's start. The collector may have put anything there, so types are checked.
 */
#pragma once

#include "runtime/node/layout.h"

struct v8_heap {
	const struct v8_layout *layout;
	struct target_memory *memory;
	const struct runtime *runtime;
	uint64_t sample_time, now; /* by the samples' clock. @now precedes this round's reads */
	struct arena arena;	   /* of everything that has been read */
	struct map scripts;
};

static inline bool v8_is_object(uint64_t word)
{
	return (word & 7) == 1 && word >> 16 && !(word >> 48);
}

static inline uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? memory_u64(heap->memory, object - 1 + offset) : 0;
}

static inline uint64_t v8_element(const struct v8_heap *heap, uint64_t array, uint64_t index)
{
	return v8_field(heap, array, heap->layout->array_data + index * V8_WORD);
}

/* A weak reference has one more bit set. */
static inline uint64_t v8_strong(uint64_t word)
{
	return word & ~2ULL;
}

/* A small integer is kept in the upper half of a word. */
static inline int32_t v8_smi(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline int32_t v8_script_id(const struct v8_heap *heap, uint64_t script)
{
	return v8_smi(v8_field(heap, script, V8_SCRIPT_ID));
}

/* Its instance type; -1 if it is no object. */
int32_t v8_type(const struct v8_heap *heap, uint64_t object);
/* The BytecodeArray of a SharedFunctionInfo; 0 if @shared is none, or has none. */
uint64_t v8_bytecode_of(const struct v8_heap *heap, uint64_t shared);
/* Copies into the arena. *@copy has no data if they cannot be read, or are implausibly many. */
MUST_USE struct perch_error *v8_copy(struct v8_heap *heap, uint64_t address, uint32_t size,
				     struct span *copy);
/* Likewise, the contents of a ByteArray. */
MUST_USE struct perch_error *v8_copy_array(struct v8_heap *heap, uint64_t array, struct span *copy);
/* It can be used again afterwards. */
void v8_heap_release(struct v8_heap *heap);
