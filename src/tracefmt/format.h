/* tracefmt/format.h: a tracepoint's format file, and the fields of a payload by it. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"

/* Of the kernel that was recorded. */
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
	/* The field is a 16-bit length and offset of its array, from the start or from its end. */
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
	const char *print; /* the arguments of its printk() */
};

/* Fills in the rest of @format, whose machine is set. Its name stays NULL if @text is no format. */
MUST_USE struct perch_error *trace_format_parse(struct trace_format *format, struct span text,
						struct arena *arena);
/* NULL if there is none, or no @format. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);
/* From the words of a type in C, as far as they are the kernel's names for integers. */
struct integer_type integer_type_named(const char *words, size_t length, uint8_t long_size);

/* Unsigned; unknown if no integer has that size. */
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

/* @bits as that type holds them, extended to 64 again. */
static inline uint64_t integer_cast(struct integer_type type, uint64_t bits)
{
	unsigned spare = 64 - 8 * (type.size ?: sizeof(bits));

	return type.is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare)
			      : bits << spare >> spare;
}

/* Overruns if the type is unknown. */
uint64_t integer_read(struct cursor *c, struct integer_type type);
/* Of a dynamic field, its array. Has overrun if @payload does not hold them. */
struct cursor trace_field_bytes(const struct trace_field *field, struct span payload);
/* False if @field is NULL or no number, or if @payload does not hold it. */
bool trace_field_number(const struct trace_field *field, struct span payload, uint64_t *value);
