/*
 * abi/wire.h: the kinds of field that the layout tables of samples and records are made of.
 *
 * Each kind has get_KIND(cursor, attr, &field) and put_KIND(bytes, attr, &field).
 */
#pragma once

#include "abi/sample.h"

#define WIRE_NUMBER(kind, type, bits) \
	static inline void get_##kind(struct cursor *c, const struct attr *attr UNUSED, \
				      type *field) \
	{ \
		*field = (type)cursor_u##bits(c); \
	} \
	static inline void put_##kind(struct bytes *out, const struct attr *attr UNUSED, \
				      const type *field) \
	{ \
		bytes_put_u##bits(out, (uint##bits##_t)(*field)); \
	} \
	static inline size_t size_##kind(const struct attr *attr UNUSED, const type *field) \
	{ \
		return sizeof(*field); \
	}
WIRE_NUMBER(u16, uint16_t, 16)
WIRE_NUMBER(u32, uint32_t, 32)
WIRE_NUMBER(i32, int32_t, 32)
WIRE_NUMBER(u64, uint64_t, 64)
#undef WIRE_NUMBER

/* A count, then that many addresses. */
static inline void get_callchain(struct cursor *c, const struct attr *attr UNUSED,
				 struct words *callchain)
{
	*callchain = words_take(c, cursor_u64(c), 1);
}

static inline void put_callchain(struct bytes *out, const struct attr *attr UNUSED,
				 const struct words *callchain)
{
	bytes_put_u64(out, callchain->count);
	words_put(out, callchain);
}

static inline void get_reading(struct cursor *c, const struct attr *attr, struct reading *reading)
{
	reading_parse(c, attr->read_format, reading);
}

static inline void put_reading(struct bytes *out, const struct attr *attr UNUSED,
			       const struct reading *reading)
{
	reading_emit(out, reading);
}
