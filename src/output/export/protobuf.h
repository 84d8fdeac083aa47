/* output/export/protobuf.h: the wire format of protocol buffers, for writing. */
#pragma once

#include "base/output.h"

enum {
	PROTOBUF_LONGEST_VARINT = 10,
	PROTOBUF_VARINT = 0,
	PROTOBUF_DELIMITED = 2
};

static inline void protobuf_varint(struct output *out, uint64_t value)
{
	uint8_t *start = (uint8_t *)output_reserve(out, PROTOBUF_LONGEST_VARINT), *next = start;

	if (!start)
		return;
	for (; value >= 0x80; value >>= 7)
		*next++ = (uint8_t)value | 0x80;
	*next++ = value;
	out->size += next - start;
}

/* Zero is what a missing field means, so it is left out. */
static inline void protobuf_number(struct output *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(out, field << 3 | PROTOBUF_VARINT);
	protobuf_varint(out, value);
}

/* Moves a message, a string or packed numbers out of @inner, which is in memory. */
static inline void protobuf_enclose(struct output *out, unsigned field, struct output *inner)
{
	protobuf_varint(out, field << 3 | PROTOBUF_DELIMITED);
	protobuf_varint(out, inner->size);
	output_bytes(out, inner->data, inner->size);
	out->os_code = out->os_code ?: inner->os_code;
	inner->size = 0;
}
