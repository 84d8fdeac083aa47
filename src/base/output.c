#include "base/output.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"

enum {
	BUFFER_SIZE = 64 << 10,
	NUMBER_ROOM = 32
};

static void drain(struct output *out)
{
	if (out->fd == OUTPUT_TO_MEMORY)
		return;
	if (!out->os_code && !fd_write_all(out->fd, out->data, out->size))
		out->os_code = errno;
	out->size = 0;
}

bool output_make_room(struct output *out, size_t size)
{
	drain(out);
	size_t wanted = MAX(out->size + size + 1, out->fd == OUTPUT_TO_MEMORY ? 0 : BUFFER_SIZE);

	if (out->os_code || wanted <= out->capacity)
		return !out->os_code;
	if (vec_grow(&out->data, &out->capacity, wanted + OUTPUT_SLACK, 1))
		out->os_code = ENOMEM;
	else
		out->capacity -= OUTPUT_SLACK;
	return !out->os_code;
}

struct perch_error *output_flush(struct output *out)
{
	drain(out);
	if (out->os_code == ENOMEM)
		return error_no_memory();
	return out->os_code ? error_os(out->os_code, NULL, "cannot write the output") : NULL;
}

void output_release(struct output *out)
{
	free(out->data);
	*out = output_to(out->fd);
}

void output_repeat(struct output *out, char c, ptrdiff_t count)
{
	char *room = count > 0 ? output_reserve(out, count) : NULL;

	if (room) {
		memset(room, c, count);
		out->size += count;
	}
}

/* Pads a number of @digits, and gives where it is to end; NULL on failure. */
static inline char *place_number(struct output *out, int digits, int width, char pad)
{
	if (unlikely(width > NUMBER_ROOM)) {
		output_repeat(out, pad, width - NUMBER_ROOM);
		width = NUMBER_ROOM;
	}
	char *room = output_reserve(out, NUMBER_ROOM);

	if (!room)
		return NULL;
	memset(room, pad, NUMBER_ROOM);
	out->size += MAX(width, digits);
	return room + MAX(width, digits);
}

void output_decimal(struct output *out, uint64_t value, int width, char pad)
{
	if (unlikely(value >= DIGITS_LIMIT)) {
		output_decimal(out, value / DIGITS_LIMIT, width - 8, pad);
		output_decimal(out, value % DIGITS_LIMIT, 8, '0');
		return;
	}
	int count;
	uint64_t text = digits_text(value, &count);
	char *end = place_number(out, count, width, pad);

	if (end)
		memcpy(end - count, &text, sizeof(text));
}

void output_hex(struct output *out, uint64_t value, int width, char pad)
{
	int digits = (67 - __builtin_clzll(value | 1)) / 4;

	for (char *end = place_number(out, digits, width, pad); end && digits--; value /= 16)
		*--end = "0123456789abcdef"[value % 16];
}

size_t output_vprintf(struct output *out, const char *format, va_list args)
{
	size_t size = 256;
	va_list copy;

	for (char *room; (room = output_reserve(out, size));) {
		va_copy(copy, args);
		int length = vsnprintf(room, size, format, copy);
		va_end(copy);
		if (length < 0) {
			out->os_code = errno;
			return 0;
		}
		if ((size_t)length < size) {
			out->size += length;
			return length;
		}
		size = (size_t)length + 1;
	}
	return 0;
}

void output_printf(struct output *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	output_vprintf(out, format, args);
	va_end(args);
}

void output_name(struct output *out, const char *name, int width)
{
	ptrdiff_t length = strlen(name);

	output_repeat(out, ' ', width - length);
	char *room = output_reserve(out, length);
	if (room) {
		/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): no NUL ends the output */
		memcpy(room, name, length);
		text_mask_controls(room, length);
		out->size += length;
	}
	output_repeat(out, ' ', -width - length);
}

void output_vmasked(struct output *out, const char *format, va_list args)
{
	size_t length = output_vprintf(out, format, args);

	if (length)
		text_mask_controls(out->data + out->size - length, length);
}

void output_masked(struct output *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	output_vmasked(out, format, args);
	va_end(args);
}

void output_line(struct output *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	output_vmasked(out, format, args);
	va_end(args);
	output_char(out, '\n');
}
