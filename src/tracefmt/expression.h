/* tracefmt/expression.h: the C in which a tracepoint's format says what to print. */
#pragma once

#include "tracefmt/format.h"

enum {
	TRACE_MAX_NESTING = 256
};

enum trace_term_kind {
	TERM_NUMBER,
	TERM_TEXT,
	TERM_FIELD,
	TERM_LENGTH,  /* of a field */
	TERM_ELEMENT, /* array, index */
	TERM_CAST,
	TERM_CHOICE, /* condition, then, else */
	/* Operators. Unary ones are restated as these. */
	TERM_OR_ELSE,
	TERM_AND_THEN,
	TERM_EQUAL,
	TERM_UNEQUAL,
	TERM_LESS,
	TERM_GREATER,
	TERM_AT_MOST,
	TERM_AT_LEAST,
	TERM_OR,
	TERM_XOR,
	TERM_AND,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_REMAINDER,
	/* The kernel's helpers, which give text. */
	TERM_FLAGS,    /* value, separator, and labels */
	TERM_SYMBOLIC, /* value, and labels */
	TERM_HEX,      /* bytes, count */
	TERM_HEX_TEXT, /* the same, with no spaces */
	TERM_ARRAY,    /* bytes, count, size of each */
	TERM_BIT_MASK, /* bytes */
	TERM_BIT_LIST,
};

struct term_label {
	uint64_t value;
	const char *name;
	struct term_label *next;
};

struct trace_term {
	enum trace_term_kind kind;
	struct integer_type type;
	struct integer_type element; /* if it is an array or a pointer */
	uint16_t height;
	bool is_guessed; /* it rests on a name that the format does not explain, taken as 0 */
	const struct trace_term *operands[3];
	union {
		uint64_t number;
		const char *text;
		const struct trace_field *field;
		struct term_label *labels;
	};
};

/* Set the first three. Failure sticks, and then every term is the number 0. */
struct term_parser {
	const struct trace_format *format;
	struct arena *arena;
	const char *rest;
	unsigned depth;
	bool has_failed, is_too_deep, lacks_memory;
};

/* Passes over @token if it comes next. */
bool term_parser_accept(struct term_parser *parser, const char *token);
void term_parser_fail(struct term_parser *parser);
/* Zeroed, or NULL after failing. */
void *term_parser_allocate(struct term_parser *parser, size_t size);
const struct trace_term *term_parse(struct term_parser *parser);

/* The payload that terms are about. Failure sticks: a division by 0, or bytes that it lacks. */
struct term_scope {
	struct span payload;
	bool has_failed;
	bool has_guessed; /* the value rests on such a term, so it is not to be shown */
};

/* The type in which C calculates with both. */
struct integer_type integer_common_type(struct integer_type a, struct integer_type b);
uint64_t term_number(struct term_scope *scope, const struct trace_term *term);
/* What is left of @term once casts are dropped and choices made. */
const struct trace_term *term_chosen(struct term_scope *scope, const struct trace_term *term);
/* The field that it points to. */
struct cursor term_bytes(struct term_scope *scope, const struct trace_term *term);
