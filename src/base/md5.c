#include "base/md5.h"

#include <endian.h>
#include <math.h>

enum {
	BLOCK = 64,
	STEPS = 64
};

static void add_block(uint32_t state[4], const uint32_t sines[STEPS], const uint8_t *block)
{
	static const uint8_t turns[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3], words[BLOCK / 4];

	memcpy(words, block, BLOCK);
	for (unsigned i = 0; i < STEPS; i++) {
		const uint32_t mixes[] = { (b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d,
					   c ^ (b | ~d) };
		const unsigned picks[] = { i, 5 * i + 1, 3 * i + 5, 7 * i };
		unsigned round = i / 16, turn = turns[round][i % 4];
		uint32_t sum = a + mixes[round] + sines[i] + le32toh(words[picks[round] % 16]);

		a = d;
		d = c;
		c = b;
		b += sum << turn | sum >> (32 - turn);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

struct md5 md5_of(struct span text)
{
	uint32_t state[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 }, sines[STEPS];
	uint64_t bits = htole64(8 * (uint64_t)text.size);
	size_t left = text.size % BLOCK, end_size = ROUND_UP(left + 1 + sizeof(bits), BLOCK);
	uint8_t end[2 * BLOCK] = {};
	struct md5 digest;

	for (int i = 0; i < STEPS; i++)
		sines[i] = (uint32_t)(fabs(sin(i + 1)) * 0x1p32);
	for (size_t at = 0; at + BLOCK <= text.size; at += BLOCK)
		add_block(state, sines, text.data + at);
	if (left)
		memcpy(end, text.data + text.size - left, left);
	end[left] = 0x80;
	memcpy(end + end_size - sizeof(bits), &bits, sizeof(bits));
	for (size_t at = 0; at < end_size; at += BLOCK)
		add_block(state, sines, end + at);
	for (size_t i = 0; i < sizeof(digest.bytes); i++)
		digest.bytes[i] = state[i / 4] >> 8 * (i % 4);
	return digest;
}
