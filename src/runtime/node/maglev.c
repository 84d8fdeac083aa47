#include "runtime/node/maglev.h"

#include "base/leb128.h"

enum {
	SAFEPOINT_HEADER = 16,
	/* An exit has three Smis: an offset in bytecode, in the translations, and in the code. */
	EXIT_SIZE = 3 * V8_WORD,
	FIRST_EXIT = 4, /* elements after the inlinings */
	MOST_INSTRUCTIONS = 500,
	MOST_OPERATIONS = 100000,

	/* The opcodes of a translation. Those above the last are that one, with its operand added.
	 */
	LAST_INTERPRETED_FRAME = 1,
	LAST_JAVASCRIPT_FRAME = 3,
	REPEAT = 44,
};

struct safepoint_format {
	uint32_t count;
	uint8_t pc_size, exit_size, entry_size;
};

static struct safepoint_format format_of(struct span header)
{
	struct cursor c = cursor_at(header, sizeof(uint32_t), false);
	uint32_t count = cursor_u32(&c), bits = cursor_u32(&c);
	uint8_t pc_size = bits >> 4 & 7, exit_size = bits & 1 ? bits >> 7 & 7 : 0;

	return (struct safepoint_format){ count, pc_size, exit_size,
					  pc_size + (bits & 1 ? exit_size + pc_size : 0) + 1 +
						  (bits >> 1 & 7) };
}

struct perch_error *v8_maglev_read(struct v8_heap *heap, uint64_t end, uint64_t data,
				   struct v8_maglev *maglev, bool *is_read)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t first = layout->deopt_inlinings + FIRST_EXIT;
	uint64_t length = v8_smi(v8_field(heap, data, layout->array_length));

	maglev->arch = layout->arch;
	TRY(v8_copy(heap, end, SAFEPOINT_HEADER, &maglev->safepoints));

	struct safepoint_format format = format_of(maglev->safepoints);

	TRY(v8_copy(heap, end, SAFEPOINT_HEADER + format.count * format.entry_size,
		    &maglev->safepoints));
	TRY(v8_copy(heap, data - 1 + layout->array_data + first * V8_WORD,
		    (length - first) * V8_WORD, &maglev->exits));
	TRY(v8_copy_array(heap, v8_element(heap, data, 0), &maglev->translations));
	*is_read = maglev->safepoints.data && maglev->exits.data && maglev->translations.data;
	return NULL;
}

static uint64_t take_number(struct cursor *c, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number |= (uint64_t)cursor_u8(c) << 8 * i;
	return number;
}

/* The index of the exit of the call that returns to @offset; or -1. */
static int64_t exit_of_call(const struct v8_maglev *maglev, uint64_t offset)
{
	struct safepoint_format format = format_of(maglev->safepoints);
	struct cursor c = cursor_at(maglev->safepoints, SAFEPOINT_HEADER, false);

	while (cursor_left(&c)) {
		struct cursor entry = cursor_split(&c, format.entry_size);

		if (take_number(&entry, format.pc_size) == offset)
			return (int64_t)take_number(&entry, format.exit_size) - 1;
	}
	return -1;
}

static uint32_t exit_field(const struct v8_maglev *maglev, uint64_t index, uint64_t field)
{
	struct cursor c = cursor_at(maglev->exits, index * EXIT_SIZE + field * V8_WORD, false);

	return v8_smi(cursor_u64(&c));
}

static int64_t exit_at(const struct v8_maglev *maglev, uint64_t offset)
{
	for (size_t i = 0; i < maglev->exits.size / EXIT_SIZE && exit_field(maglev, i, 2) <= offset;
	     i++)
		if (exit_field(maglev, i, 2) == offset)
			return (int64_t)i;
	return -1;
}

/* Follows the code from @offset to the first call that has an exit, or branch to one. */
static int64_t next_exit(const struct v8_maglev *maglev, struct span text, uint64_t offset)
{
	int64_t index = exit_at(maglev, offset);

	for (int i = 0; i < MOST_INSTRUCTIONS && index < 0 && offset < text.size; i++) {
		struct shape shape = maglev->arch->shape(
			(struct span){ text.data + offset, text.size - offset });
		uint64_t target = offset + shape.distance;

		if (shape.flow == FLOW_RETURN || shape.flow == FLOW_TRAP ||
		    (flow_is_jump(shape.flow) && shape_is_indirect(shape)))
			break;
		offset = shape.flow == FLOW_JUMP ? target : offset + shape.size;
		if (shape.flow == FLOW_CALL)
			index = exit_of_call(maglev, offset);
		else if (flow_is_jump(shape.flow))
			index = exit_at(maglev, target);
	}
	return index;
}

struct operation {
	uint8_t opcode;
	uint64_t operands[6];
};

static struct operation take_operation(struct cursor *c)
{
	/* A digit for each opcode. */
	static const char operand_counts[REPEAT + 2] =
		"643321343331003311101111111111111111101111121";
	struct operation operation = { .opcode = cursor_u8(c) };

	if (operation.opcode > REPEAT)
		return (struct operation){ REPEAT, { operation.opcode - REPEAT - 1 } };
	for (int i = 0; i < operand_counts[operation.opcode] - '0'; i++)
		operation.operands[i] = cursor_uleb(c);
	return operation;
}

/* The sign is in the lowest bit. */
static int32_t signed_from(uint64_t operand)
{
	return (int32_t)(operand & 1 ? -(operand >> 1) : operand >> 1);
}

/* A translation opens with how far back another is, whose operations it may repeat in step. */
static size_t list_frames(struct span translations, uint64_t start, struct v8_maglev_frame *frames)
{
	struct cursor own = cursor_at(translations, start, false);
	struct operation begin = take_operation(&own);
	struct cursor basis = cursor_at(translations, start - begin.operands[0], false);
	int64_t left = signed_from(begin.operands[2]);
	uint64_t repeats = 0;
	size_t count = 0;

	take_operation(&basis);
	for (int i = 0; i < MOST_OPERATIONS && left > 0 && count < V8_DEEPEST_INLINING; i++) {
		struct operation earlier = take_operation(&basis);
		struct operation operation = repeats ? earlier : take_operation(&own);

		if (own.overrun)
			return 0;
		if (operation.opcode == REPEAT) {
			repeats = operation.operands[0];
			operation = earlier;
		}
		repeats -= repeats > 0;
		left -= operation.opcode <= LAST_JAVASCRIPT_FRAME;
		if (operation.opcode <= LAST_INTERPRETED_FRAME)
			frames[count++] =
				(struct v8_maglev_frame){ signed_from(operation.operands[1]),
							  signed_from(operation.operands[0]) };
	}
	return count;
}

size_t v8_maglev_frames(const struct v8_maglev *maglev, struct span text, uint64_t offset,
			bool is_return, struct v8_maglev_frame frames[V8_DEEPEST_INLINING])
{
	int64_t index = is_return ? exit_of_call(maglev, offset) : -1;

	if (index < 0)
		index = next_exit(maglev, text, offset);
	return index < 0 ? 0
			 : list_frames(maglev->translations, exit_field(maglev, index, 1), frames);
}
