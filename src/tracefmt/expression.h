/* tracefmt/expression.h: parses and evaluates the C expressions in a format's "print fmt" line. */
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
	/* Binary operators. Unary ones are rewritten to these: -x is 0 - x. */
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
	/* The kernel's __print_flags() and the like, which give text. */
	EXPR_FLAGS,    /* value, separator, and labels */
	EXPR_SYMBOLIC, /* value, and labels */
	EXPR_HEX,      /* bytes, count */
	EXPR_HEX_TEXT, /* the same, with no spaces */
	EXPR_ARRAY,    /* bytes, count, size of each */
	EXPR_BIT_MASK, /* bytes */
	EXPR_BIT_LIST,
};

/* A { VALUE, "NAME" } of __print_flags() or __print_symbolic(). */
struct expr_label {
	uint64_t value;
	const char *name;
	struct expr_label *next;
};

struct trace_expr {
	enum trace_expr_kind kind;
	struct integer_type type;
	struct integer_type element; /* if it is an array or a pointer */
	/* The levels of operands below it, at most TRACE_MAX_NESTING. */
	uint16_t height;
	/* It depends on a constant whose value the format does not give, which is taken as 0. */
	bool is_guessed;
	const struct trace_expr *operands[3];
	union {
		uint64_t number;
		const char *text;
		const struct trace_field *field;
		struct expr_label *labels;
	};
};

/*
 * The caller sets format, arena and rest, which is the text to parse. Failure sticks, and from then
 * on every expression parses as the number 0.
 */
struct expr_parser {
	const struct trace_format *format;
	struct arena *arena;
	const char *rest;
	unsigned depth;
	bool has_failed, is_too_deep, lacks_memory;
};

/* Consumes @token if it comes next. */
bool expr_parser_accept(struct expr_parser *parser, const char *token);
void expr_parser_fail(struct expr_parser *parser);
const struct trace_expr *expr_parse(struct expr_parser *parser);

/* Evaluation for one payload. Failure sticks: a division by 0, or bytes that the payload lacks. */
struct expr_scope {
	struct span payload;
	bool has_failed;
	/* The value depends on an expression that is_guessed, so it must not be shown. */
	bool has_guessed;
};

/* The result of C's usual arithmetic conversions. */
struct integer_type integer_common_type(struct integer_type a, struct integer_type b);
uint64_t expr_number(struct expr_scope *scope, const struct trace_expr *expr);
/* Strips the casts off @expr, and follows each ?: to the branch that it takes. */
const struct trace_expr *expr_chosen(struct expr_scope *scope, const struct trace_expr *expr);
/* The bytes of the field that @expr refers to. Fails @scope if it is anything else. */
struct cursor expr_bytes(struct expr_scope *scope, const struct trace_expr *expr);
