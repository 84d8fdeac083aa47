#include "runtime/python/codes.h"

#include "base/text.h"

/* From Latin-1, UCS-2 or UCS-4. A file name's undecodable bytes come as lone surrogates. */
static char *to_utf8(struct arena *arena, struct cursor c, unsigned width)
{
	char *text = arena_alloc(arena, 2 * cursor_left(&c) + 4, 1), *next = text;

	while (text && cursor_left(&c)) {
		uint32_t point = width == 4   ? cursor_u32(&c)
				 : width == 2 ? cursor_u16(&c)
					      : cursor_u8(&c);

		if (point >> 7 == 0xdc80 >> 7)
			*next++ = (char)point;
		else
			next = text_put_utf8(next, point);
	}
	return text;
}

struct perch_error *python_codes_add(struct python_codes *codes,
				     const struct python_code_text *text)
{
	struct cursor c = cursor_over(text->data, sizeof(text->data), false);
	struct arena *arena = &codes->arena;

	if (map_find(&codes->by_id, text->id))
		return NULL;

	struct python_code *code = NEED(arena_new(arena, struct python_code, 1));
	const char *name =
		NEED(to_utf8(arena, cursor_split(&c, text->name_size), text->name_width));

	code->file = NEED(to_utf8(arena, cursor_split(&c, text->file_size), text->file_width));
	code->first_line = text->first_line;
	code->table =
		(struct span){ NEED(arena_copy(arena, c.pos, text->table_size)), text->table_size };
	/* From 3.13, a frame with no source checks what __init__() returns. */
	if (code->first_line || !text_equals(code->file, "__init__"))
		code->name = NEED(arena_printf(arena, "py::%s:%s", name, code->file));
	NEED(map_entry(&codes->by_id, text->id))->pointer = code;
	return NULL;
}

/* Before 3.11: pairs of bytes to add to the offset and to the line. 3.10's have a mark for none. */
static uint32_t line_by_pairs(struct cursor c, uint32_t line, uint32_t offset, unsigned minor)
{
	for (uint32_t end = 0; cursor_left(&c);) {
		end += cursor_u8(&c);

		int8_t step = (int8_t)cursor_u8(&c);
		bool has_none = minor == 10 && step == INT8_MIN;

		if (end > offset)
			return minor == 9 ? line : has_none ? 0 : line + step;
		line += has_none ? 0 : step;
	}
	return minor == 9 ? line : 0;
}

/* Six bits to a byte, with the sign in the lowest. */
static int32_t take_signed(struct cursor *c)
{
	uint32_t number = 0;

	for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6)
		number |= ((byte = cursor_u8(c)) & 63) << shift;
	return number & 1 ? -(int32_t)(number >> 1) : (int32_t)(number >> 1);
}

/* From 3.11: an entry's first byte has the top bit, its form, and how many words it covers. */
static uint32_t line_by_entries(struct cursor c, uint32_t line, uint32_t offset)
{
	enum {
		SAME_LINE = 10, /* and then the next, and the one after that */
		NO_COLUMNS = 13,
		NO_LINE = 15
	};

	for (uint32_t end = 0; cursor_left(&c);) {
		unsigned first = cursor_u8(&c), form = first >> 3 & 15;

		if (!(first & 0x80)) /* the last entry's columns */
			continue;
		if (form >= SAME_LINE && form < NO_LINE)
			line += form < NO_COLUMNS ? (int32_t)form - SAME_LINE : take_signed(&c);
		end += 2 * ((first & 7) + 1);
		if (end > offset)
			return form == NO_LINE ? 0 : line;
	}
	return 0;
}

struct perch_error *python_code_line(const struct python_codes *codes, struct python_code *code,
				     uint32_t offset, uint32_t *line)
{
	struct cursor c = cursor_at(code->table, 0, false);
	const struct map_entry *known = map_find(&code->lines, offset);

	if (known)
		*line = known->number;
	else if (offset == PYTHON_NO_OFFSET)
		*line = 0;
	else if ((int32_t)offset < 0) /* it has yet to start */
		*line = code->first_line;
	else if (codes->minor < 11)
		*line = line_by_pairs(c, code->first_line, offset, codes->minor);
	else
		*line = line_by_entries(c, code->first_line, offset);
	if (!known)
		NEED(map_entry(&code->lines, offset))->number = *line;
	return NULL;
}

void python_codes_release(struct python_codes *codes)
{
	map_for_each_pointer(struct python_code, code, &codes->by_id)
		map_release(&code->lines);
	map_release(&codes->by_id);
	arena_release(&codes->arena);
}
