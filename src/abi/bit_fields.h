/* abi/bit_fields.h: C bit-fields in a 64-bit word, which big-endian machines pack from the top. */
#pragma once

#include "base/macros.h"

/* Reads or writes the fields of @word in their order of declaration. @used counts bits. */
struct bit_fields {
	uint64_t word;
	bool from_top;
	unsigned used;
};

static inline unsigned bit_fields_advance(struct bit_fields *fields, unsigned width)
{
	fields->used += width;
	return fields->from_top ? 64 - fields->used : fields->used - width;
}

static inline uint32_t bit_fields_get(struct bit_fields *fields, unsigned width)
{
	return (fields->word >> bit_fields_advance(fields, width)) & ((1ULL << width) - 1);
}

static inline void bit_fields_put(struct bit_fields *fields, unsigned width, uint64_t value)
{
	fields->word |= (value & ((1ULL << width) - 1)) << bit_fields_advance(fields, width);
}
