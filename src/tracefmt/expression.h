/* tracefmt/expression.h: the C in which a tracepoint's format says what to print. */
#pragma once

#include "tracefmt/format.h"

enum {
	TRACE_MAX_NESTING = 256
};

enum trace_expr_kind {
	EXPR_NUMBER,
	EXPR_TEXT,
	EXPR_FIELD,
	EXPR_LENGTH,  /* of a field */
	EXPR_ELEMENT, /* array, index */
	EXPR_CAST,
	EXPR_CHOICE, /* condition, then, else */
	/* Operators. Unary ones are restated as these. */
	EXPR_OR_ELSE,
	EXPR_AND_THEN,
	EXPR_EQUAL,
	EXPR_UNEQUAL,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_AT_MOST,
	EXPR_AT_LEAST,
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_SHIFT_LEFT,
	EXPR_SHIFT_RIGHT,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_REMAINDER,
	/* The kernel's helpers, which give text. */
	EXPR_FLAGS,    /* value, separator, and labels */
	EXPR_SYMBOLIC, /* value, and labels */
	EXPR_HEX,      /* bytes, count */
	EXPR_HEX_TEXT, /* the same, with no spaces */
	EXPR_ARRAY,    /* bytes, count, size of each */
	EXPR_BIT_MASK, /* bytes */
	EXPR_BIT_LIST,
};

struct expr_label {
	uint64_t value;
	const char *name;
	struct expr_label *next;
};

struct trace_expr {
	enum trace_expr_kind kind;
	struct integer_type type;
	struct integer_type element; /* if it is an array or a pointer */
	uint16_t height;
	bool is_guessed; /* it rests on a name that the format does not explain, taken as 0 */
	const struct trace_expr *operands[3];
	union {
		uint64_t number;
		const char *text;
		const struct trace_field *field;
		struct expr_label *labels;
	};
};

/* Set the first three. Failure sticks, and then every expression is the number 0. */
struct expr_parser {
	const struct trace_format *format;
	struct arena *arena;
	const char *rest;
	unsigned depth;
	bool has_failed, is_too_deep, lacks_memory;
};

/* Passes over @token if it comes next. */
bool expr_parser_accept(struct expr_parser *parser, const char *token);
void expr_parser_fail(struct expr_parser *parser);
/* Zeroed, or NULL after failing. */
void *expr_parser_allocate(struct expr_parser *parser, size_t size);
const struct trace_expr *expr_parse(struct expr_parser *parser);

/* The payload that expressions are about. Failure sticks: a division by 0, or bytes that it lacks.
 */
struct expr_scope {
	struct span payload;
	bool has_failed;
	bool has_guessed; /* the value rests on such an expression, so it is not to be shown */
};

/* The type in which C calculates with both. */
struct integer_type integer_common_type(struct integer_type a, struct integer_type b);
uint64_t expr_number(struct expr_scope *scope, const struct trace_expr *expr);
/* What is left of @expr once casts are dropped and choices made. */
const struct trace_expr *expr_chosen(struct expr_scope *scope, const struct trace_expr *expr);
/* The field that it points to. */
struct cursor expr_bytes(struct expr_scope *scope, const struct trace_expr *expr);
