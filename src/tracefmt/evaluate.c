/* Evaluates an expression by C's rules. Recursion is bounded by the expression's height. */
#include "tracefmt/expression.h"

static uint64_t fail(struct expr_scope *scope)
{
	scope->has_failed = true;
	return 0;
}

struct integer_type integer_common_type(struct integer_type a, struct integer_type b)
{
	uint8_t larger = MAX(a.size, b.size), size = MAX(larger, sizeof(int32_t));

	return (struct integer_type){ size, (a.is_signed || a.size < size) &&
						    (b.is_signed || b.size < size) };
}

static int compare(const struct trace_expr *expr, uint64_t a, uint64_t b)
{
	struct integer_type type =
		integer_common_type(expr->operands[0]->type, expr->operands[1]->type);

	return type.is_signed ? COMPARE((int64_t)a, (int64_t)b)
			      : COMPARE(integer_cast(type, a), integer_cast(type, b));
}

static uint64_t divide(struct expr_scope *scope, const struct trace_expr *expr, uint64_t a,
		       uint64_t b)
{
	a = integer_cast(expr->type, a);
	b = integer_cast(expr->type, b);
	if (!b)
		return fail(scope);
	uint64_t quotient = !expr->type.is_signed ? a / b
			    : b == UINT64_MAX	  ? -a
						  : (uint64_t)((int64_t)a / (int64_t)b);

	return expr->kind == EXPR_DIVIDE ? quotient : a - quotient * b;
}

static uint64_t calculate(struct expr_scope *scope, const struct trace_expr *expr, uint64_t a,
			  uint64_t b)
{
	switch (expr->kind) {
	case EXPR_EQUAL:
		return compare(expr, a, b) == 0;
	case EXPR_UNEQUAL:
		return compare(expr, a, b) != 0;
	case EXPR_LESS:
		return compare(expr, a, b) < 0;
	case EXPR_GREATER:
		return compare(expr, a, b) > 0;
	case EXPR_AT_MOST:
		return compare(expr, a, b) <= 0;
	case EXPR_AT_LEAST:
		return compare(expr, a, b) >= 0;
	case EXPR_OR:
		return a | b;
	case EXPR_XOR:
		return a ^ b;
	case EXPR_AND:
		return a & b;
	case EXPR_SHIFT_LEFT:
		return a << b % 64;
	case EXPR_SHIFT_RIGHT:
		return expr->type.is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	default:
		return divide(scope, expr, a, b);
	}
}

const struct trace_expr *expr_chosen(struct expr_scope *scope, const struct trace_expr *expr)
{
	while (expr->kind == EXPR_CAST || expr->kind == EXPR_CHOICE)
		expr = expr->kind == EXPR_CAST
			       ? expr->operands[0]
			       : expr->operands[expr_number(scope, expr->operands[0]) ? 1 : 2];
	return expr;
}

struct cursor expr_bytes(struct expr_scope *scope, const struct trace_expr *expr)
{
	struct cursor bytes = { .overrun = true };

	expr = expr_chosen(scope, expr);
	if (expr->kind == EXPR_FIELD)
		bytes = trace_field_bytes(expr->field, scope->payload);
	scope->has_failed |= bytes.overrun;
	return bytes;
}

static uint64_t element_of(struct expr_scope *scope, const struct trace_expr *expr)
{
	struct cursor c = expr_bytes(scope, expr->operands[0]);

	cursor_take(&c, expr_number(scope, expr->operands[1]), expr->type.size);
	uint64_t value = integer_read(&c, expr->type);

	return c.overrun ? fail(scope) : value;
}

static uint64_t bits_of(struct expr_scope *scope, const struct trace_expr *expr)
{
	const struct trace_expr *const *operands = expr->operands;
	struct cursor bytes;
	uint64_t value;

	switch (expr->kind) {
	case EXPR_NUMBER:
		scope->has_guessed |= expr->is_guessed;
		return expr->number;
	case EXPR_FIELD: /* the address of an array is not known, but is not 0 */
		if (expr->field->is_array)
			return 1;
		return trace_field_number(expr->field, scope->payload, &value) ? value
									       : fail(scope);
	case EXPR_LENGTH:
		bytes = expr_bytes(scope, operands[0]);
		return cursor_left(&bytes);
	case EXPR_ELEMENT:
		return element_of(scope, expr);
	case EXPR_CAST:
		return expr_number(scope, operands[0]);
	case EXPR_CHOICE:
		return expr_number(scope, operands[expr_number(scope, operands[0]) ? 1 : 2]);
	case EXPR_OR_ELSE:
		return expr_number(scope, operands[0]) || expr_number(scope, operands[1]);
	case EXPR_AND_THEN:
		return expr_number(scope, operands[0]) && expr_number(scope, operands[1]);
	case EXPR_EQUAL ... EXPR_REMAINDER:
		value = expr_number(scope, operands[0]);
		return calculate(scope, expr, value, expr_number(scope, operands[1]));
	default:
		return fail(scope);
	}
}

uint64_t expr_number(struct expr_scope *scope, const struct trace_expr *expr)
{
	return integer_cast(expr->type, bits_of(scope, expr));
}
