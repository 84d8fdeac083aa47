#include "runtime/node/positions.h"

#include "base/leb128.h"

/* From the lowest bit: whether it is outside JavaScript, and then each field plus one. */
struct v8_position v8_position_from_bits(uint64_t bits)
{
	return (struct v8_position){
		.character = bits & 1 ? -1 : (int32_t)(bits >> 1 & ((1 << 30) - 1)) - 1,
		.inlining = (int32_t)(bits >> 31 & 0xffff) - 1,
	};
}

/* An entry has two differences from the last: the offset's, above some flags, and the position's.
 */
struct v8_position v8_position_at(const struct v8_layout *layout, struct span table, int64_t offset)
{
	struct cursor c = cursor_at(table, 0, false);
	uint64_t at = 0, bits = 0; /* offsets count from -1, the function's entry */

	while (offset >= 0 && cursor_left(&c)) {
		at += cursor_uleb(&c) >> layout->release.position_shift;

		uint64_t zigzag = cursor_uleb(&c);

		if (at > offset + 1ULL || c.overrun)
			break;
		bits += zigzag >> 1 ^ -(zigzag & 1);
	}
	return v8_position_from_bits(bits);
}

/* The first four opcodes are prefixes, which make the next one's operands twice or 4 times as wide.
 */
static size_t bytecode_size(const struct v8_layout *layout, struct span bytecode, size_t at)
{
	struct cursor c = cursor_at(bytecode, at, false);
	size_t opcode = cursor_u8(&c), is_prefixed = opcode < 4;

	if (is_prefixed)
		opcode = (1 + opcode % 2) * layout->release.bytecode_count + cursor_u8(&c);
	if (c.overrun || opcode >= layout->bytecode_sizes.size)
		return 0;
	return is_prefixed + layout->bytecode_sizes.data[opcode];
}

/* The table has the size of the prologue, and then that of each bytecode's machine code. */
int64_t v8_baseline_bytecode_at(const struct v8_layout *layout, struct span table,
				struct span bytecode, uint64_t offset)
{
	struct cursor c = cursor_at(table, 0, false);
	uint64_t end = cursor_uleb(&c);

	for (size_t at = 0, size = 1; end <= offset && size && cursor_left(&c); at += size) {
		end += cursor_uleb(&c);
		size = bytecode_size(layout, bytecode, at);
		if (end > offset && size)
			return (int64_t)at;
	}
	return -1;
}
