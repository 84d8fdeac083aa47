/* dwarf/form.h: the forms in which DWARF stores a value. */
#pragma once

#include <dwarf.h>

#include "base/leb128.h"

/* What the sizes of a unit's values depend on. */
struct dwarf_encoding {
	uint16_t version;
	uint8_t address_size, offset_size;
};

struct dwarf_value {
	uint64_t form, number;
	const void *bytes; /* of DW_FORM_string and DW_FORM_data16; NULL if they are cut short */
};

enum {
	SIZE_VARIES = -1
};

/* In bytes, or SIZE_VARIES, as for a form that is not known. */
int form_size(uint64_t form, struct dwarf_encoding encoding);
/* A form that is not known fails @c. */
struct dwarf_value form_read(struct cursor *c, uint64_t form, struct dwarf_encoding encoding);

/* An address or an offset, of 4 or 8 bytes. */
static inline uint64_t cursor_word(struct cursor *c, uint8_t size)
{
	return size == sizeof(uint64_t) ? cursor_u64(c) : cursor_u32(c);
}

/* The size that starts a unit or a line program. It also tells the size of their offsets. */
static inline uint64_t cursor_initial_length(struct cursor *c, struct dwarf_encoding *encoding)
{
	uint32_t size = cursor_u32(c);

	encoding->offset_size = size == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
	return size == UINT32_MAX ? cursor_u64(c) : size;
}
