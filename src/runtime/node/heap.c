#include "runtime/node/heap.h"

enum {
	LARGEST_COPY = 4 << 20
};

int32_t v8_type(const struct v8_heap *heap, uint64_t object)
{
	uint64_t map = v8_field(heap, object, 0), meta = v8_field(heap, map, 0);

	/* Only the map of maps is its own map. */
	if (!v8_is_object(meta) || v8_field(heap, meta, 0) != meta)
		return -1;
	return memory_u16(heap->memory, map - 1 + heap->layout->map_type);
}

uint64_t v8_bytecode_of(const struct v8_heap *heap, uint64_t shared)
{
	const struct v8_layout *layout = heap->layout;

	if (v8_type(heap, shared) != layout->shared_type)
		return 0;

	uint64_t data = v8_field(heap, shared, V8_SHARED_DATA);

	if (v8_type(heap, data) == layout->code_type)
		data = v8_field(heap, data, layout->release.code_data);
	if (v8_type(heap, data) == layout->interpreter_data_type)
		data = v8_field(heap, data, V8_INTERPRETER_DATA_BYTECODE);
	return v8_type(heap, data) == layout->bytecode_type ? data : 0;
}

struct perch_error *v8_copy(struct v8_heap *heap, uint64_t address, uint32_t size,
			    struct span *copy)
{
	*copy = (struct span){};
	if (size > LARGEST_COPY)
		return NULL;

	uint8_t *bytes = NEED(arena_alloc(&heap->arena, size + 1, 1));

	if (memory_read(heap->memory, address, bytes, size))
		*copy = (struct span){ bytes, size };
	return NULL;
}

struct perch_error *v8_copy_array(struct v8_heap *heap, uint64_t array, struct span *copy)
{
	const struct v8_layout *layout = heap->layout;
	int32_t type = v8_type(heap, array);

	*copy = (struct span){};
	if (type != layout->byte_array_type && type != layout->trusted_byte_array_type)
		return NULL;
	return v8_copy(heap, array - 1 + layout->array_data,
		       v8_smi(v8_field(heap, array, layout->array_length)), copy);
}

void v8_heap_release(struct v8_heap *heap)
{
	map_release(&heap->scripts);
	arena_release(&heap->arena);
}
