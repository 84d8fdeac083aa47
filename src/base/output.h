/*
 * base/output.h: buffered text, to a descriptor or to memory. No locale applies.
 *
 * Failure sticks and later writes are dropped: output_flush() reports it.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/digits.h"
#include "base/error.h"

enum {
	OUTPUT_TO_MEMORY = -1,
	OUTPUT_SLACK = 128 /* bytes that are allocated beyond the capacity */
};

struct output {
	int fd;	     /* not owned; or OUTPUT_TO_MEMORY */
	int os_code; /* the errno of the first failure, or 0 */
	char *data;  /* the text not yet written, so all of it if to memory. No NUL ends it. */
	size_t size, capacity;
};

static inline struct output output_to(int fd)
{
	return (struct output){ .fd = fd };
}

/* A closed pipe gives an error whose os_code is EPIPE. */
MUST_USE struct perch_error *output_flush(struct output *out);
/* Does not flush. */
void output_release(struct output *out);

/* The slow path of output_reserve(). */
bool output_make_room(struct output *out, size_t size);

/* Room for @size bytes, or NULL on failure. Add what was used to out->size. */
static inline char *output_reserve(struct output *out, size_t size)
{
	if (unlikely(size >= out->capacity - out->size) && !output_make_room(out, size))
		return NULL;
	return out->data + out->size;
}

static inline void output_bytes(struct output *out, const void *bytes, size_t size)
{
	char *room = output_reserve(out, size);

	if (likely(room && size)) {
		memcpy(room, bytes, size);
		out->size += size;
	}
}

/*
 * Copies @size bytes from the text of one output to room in another, and gives their end. At least
 * @usual bytes are moved, a constant up to OUTPUT_SLACK: that beats a memcpy() of a varying size.
 */
static ALWAYS_INLINE char *output_move(char *room, const char *text, size_t size, size_t usual)
{
	memcpy(room, text, usual);
	if (unlikely(size > usual))
		memcpy(room + usual, text + usual, size - usual);
	return room + size;
}

/* Appends part of the text of @from, by output_move(). */
static ALWAYS_INLINE void output_excerpt(struct output *out, const struct output *from,
					 size_t start, size_t size, size_t usual)
{
	char *room = size ? output_reserve(out, size) : NULL;

	if (likely(room))
		out->size = output_move(room, from->data + start, size, usual) - out->data;
}

static inline void output_char(struct output *out, char c)
{
	output_bytes(out, &c, 1);
}

static inline void output_text(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

/* Nothing if @count is negative. */
void output_repeat(struct output *out, char c, ptrdiff_t count);
/* As %*llu and %*llx, with @pad (' ' or '0') on the left. */
void output_decimal(struct output *out, uint64_t value, int width, char pad);
void output_hex(struct output *out, uint64_t value, int width, char pad);

/* output_decimal() for the hottest loops, with a constant @width of up to 16. */
static ALWAYS_INLINE void output_short_decimal(struct output *out, uint64_t value, int width,
					       char pad)
{
	char *room = value < DIGITS_LIMIT ? output_reserve(out, 16) : NULL;

	if (unlikely(!room)) {
		output_decimal(out, value, width, pad);
		return;
	}
	int count;
	uint64_t text = digits_text(value, &count);
	size_t size = MAX(width, count);

	memset(room, pad, 16);
	memcpy(room + size - count, &text, sizeof(text));
	out->size += size;
}

PRINTF(2, 3) void output_printf(struct output *out, const char *format, ...);
/* Gives the length of the text, or 0 on failure. */
PRINTF(2, 0) size_t output_vprintf(struct output *out, const char *format, va_list args);

/*
 * A name from a recording, as %*s would print it, except that each byte of a control character
 * becomes '?', so that the name can neither drive a terminal nor break a line.
 */
void output_name(struct output *out, const char *name, int width);
/* output_printf() for text with names in it. Masks every control character, even in @format. */
PRINTF(2, 3) void output_masked(struct output *out, const char *format, ...);
PRINTF(2, 0) void output_vmasked(struct output *out, const char *format, va_list args);
/* The same, and then a newline. */
PRINTF(2, 3) void output_line(struct output *out, const char *format, ...);
