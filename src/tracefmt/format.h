/*
 * tracefmt/format.h: a tracepoint's format file, and reading the fields of a payload by it. A
 * payload is the PERF_SAMPLE_RAW data of a tracepoint's sample.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"

/* The byte order, and the bytes in a long, of the kernel that was recorded. */
struct trace_machine {
	bool swap;
	uint8_t long_size;
};

struct integer_type {
	uint8_t size; /* 1, 2, 4 or 8; 0 if it is unknown */
	bool is_signed;
};

struct trace_field {
	const char *name, *type_name;
	uint32_t offset, size;	  /* an array of size 0 runs to the end */
	struct integer_type type; /* for an array, of its elements */
	struct trace_machine machine;
	bool is_common, is_pointer, is_array, is_text;
	/*
	 * __data_loc: the field holds a 16-bit length and offset of its array. The offset counts
	 * from the payload's start or, for __rel_loc (is_relative), from the field's end.
	 */
	bool is_dynamic, is_relative;
};

struct trace_format {
	const char *system, *name;
	uint64_t id;
	struct trace_machine machine;
	struct {
		struct trace_field *items;
		size_t count;
	} fields;
	const char *print; /* what follows "print fmt:" */
};

/*
 * Parses @text into @format, whose machine the caller sets. If @text is not a format file,
 * format->name stays NULL.
 */
MUST_USE struct perch_error *trace_format_parse(struct trace_format *format, struct span text,
						struct arena *arena);
/* NULL if there is none, or no @format. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);
/* The type that @length bytes of C, such as "unsigned long" or "__u32", name; or unknown. */
struct integer_type integer_type_named(const char *words, size_t length, uint8_t long_size);

/* The unsigned type of @size bytes; unknown if no integer has that size. */
static inline struct integer_type integer_type_sized(uint64_t size)
{
	return (struct integer_type){ .size = size <= sizeof(uint64_t) && !(size & (size - 1))
						      ? size
						      : 0 };
}

static inline bool trace_field_is_number(const struct trace_field *field)
{
	return !field->is_array && field->type.size;
}

/* Cuts @bits to @type, and extends it to 64 bits again, with its sign if it has one. */
static inline uint64_t integer_cast(struct integer_type type, uint64_t bits)
{
	unsigned spare = 64 - 8 * (type.size ?: sizeof(bits));

	return type.is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare)
			      : bits << spare >> spare;
}

/* Sets c->overrun if the type is unknown. */
uint64_t integer_read(struct cursor *c, struct integer_type type);
/*
 * A cursor over the field's bytes or, for a dynamic field, over its array. Its overrun is set if
 * they are not all in @payload.
 */
struct cursor trace_field_bytes(const struct trace_field *field, struct span payload);
/* False if @field is NULL or no number, or if @payload does not hold it. */
bool trace_field_number(const struct trace_field *field, struct span payload, uint64_t *value);
