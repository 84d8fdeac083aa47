/*
 * base/output.h: buffered text, to a descriptor or to memory. No locale applies.
 *
 * Failure sticks and later writes are dropped: output_flush() reports it.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/error.h"

enum {
	OUTPUT_TO_MEMORY = -1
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
