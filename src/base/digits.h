/* base/digits.h: the decimal digits of a number, without a branch. */
#pragma once

#include <endian.h>
#include <stdint.h>

enum {
	DIGITS_LIMIT = 100000000 /* for the values below */
};

/* The eight digits of @value, a byte each, the first lowest: it is split in halves three times. */
static inline uint64_t split_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

/* A word whose first *@count bytes in memory are the text of @value. */
static inline uint64_t digits_text(uint32_t value, int *count)
{
	uint64_t digits = split_digits(value);
	int zeros = __builtin_ctzll(digits | 1ULL << 56) / 8;

	*count = 8 - zeros;
	return htole64((digits | 0x3030303030303030) >> 8 * zeros);
}
