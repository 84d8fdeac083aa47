/* The value of a term for one payload, by C's rules. Recursion is bounded by the term's height. */
#include "tracefmt/expression.h"

static uint64_t fail(struct term_scope *scope)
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

static int compare(const struct trace_term *term, uint64_t a, uint64_t b)
{
	struct integer_type type =
		integer_common_type(term->operands[0]->type, term->operands[1]->type);

	return type.is_signed ? COMPARE((int64_t)a, (int64_t)b)
			      : COMPARE(integer_cast(type, a), integer_cast(type, b));
}

static uint64_t divide(struct term_scope *scope, const struct trace_term *term, uint64_t a,
		       uint64_t b)
{
	a = integer_cast(term->type, a);
	b = integer_cast(term->type, b);
	if (!b)
		return fail(scope);
	uint64_t quotient = !term->type.is_signed ? a / b
			    : b == UINT64_MAX	  ? -a
						  : (uint64_t)((int64_t)a / (int64_t)b);

	return term->kind == TERM_DIVIDE ? quotient : a - quotient * b;
}

static uint64_t calculate(struct term_scope *scope, const struct trace_term *term, uint64_t a,
			  uint64_t b)
{
	switch (term->kind) {
	case TERM_EQUAL:
		return compare(term, a, b) == 0;
	case TERM_UNEQUAL:
		return compare(term, a, b) != 0;
	case TERM_LESS:
		return compare(term, a, b) < 0;
	case TERM_GREATER:
		return compare(term, a, b) > 0;
	case TERM_AT_MOST:
		return compare(term, a, b) <= 0;
	case TERM_AT_LEAST:
		return compare(term, a, b) >= 0;
	case TERM_OR:
		return a | b;
	case TERM_XOR:
		return a ^ b;
	case TERM_AND:
		return a & b;
	case TERM_SHIFT_LEFT:
		return a << b % 64;
	case TERM_SHIFT_RIGHT:
		return term->type.is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case TERM_ADD:
		return a + b;
	case TERM_SUBTRACT:
		return a - b;
	case TERM_MULTIPLY:
		return a * b;
	default:
		return divide(scope, term, a, b);
	}
}

const struct trace_term *term_chosen(struct term_scope *scope, const struct trace_term *term)
{
	while (term->kind == TERM_CAST || term->kind == TERM_CHOICE)
		term = term->kind == TERM_CAST
			       ? term->operands[0]
			       : term->operands[term_number(scope, term->operands[0]) ? 1 : 2];
	return term;
}

struct cursor term_bytes(struct term_scope *scope, const struct trace_term *term)
{
	struct cursor bytes = { .overrun = true };

	term = term_chosen(scope, term);
	if (term->kind == TERM_FIELD)
		bytes = trace_field_bytes(term->field, scope->payload);
	scope->has_failed |= bytes.overrun;
	return bytes;
}

static uint64_t element_of(struct term_scope *scope, const struct trace_term *term)
{
	struct cursor c = term_bytes(scope, term->operands[0]);

	cursor_take(&c, term_number(scope, term->operands[1]), term->type.size);
	uint64_t value = integer_read(&c, term->type);

	return c.overrun ? fail(scope) : value;
}

static uint64_t bits_of(struct term_scope *scope, const struct trace_term *term)
{
	const struct trace_term *const *operands = term->operands;
	struct cursor bytes;
	uint64_t value;

	switch (term->kind) {
	case TERM_NUMBER:
		scope->has_guessed |= term->is_guessed;
		return term->number;
	case TERM_FIELD: /* the address of an array is not known, but is not 0 */
		if (term->field->is_array)
			return 1;
		return trace_field_number(term->field, scope->payload, &value) ? value
									       : fail(scope);
	case TERM_LENGTH:
		bytes = term_bytes(scope, operands[0]);
		return cursor_left(&bytes);
	case TERM_ELEMENT:
		return element_of(scope, term);
	case TERM_CAST:
		return term_number(scope, operands[0]);
	case TERM_CHOICE:
		return term_number(scope, operands[term_number(scope, operands[0]) ? 1 : 2]);
	case TERM_OR_ELSE:
		return term_number(scope, operands[0]) || term_number(scope, operands[1]);
	case TERM_AND_THEN:
		return term_number(scope, operands[0]) && term_number(scope, operands[1]);
	case TERM_EQUAL ... TERM_REMAINDER:
		value = term_number(scope, operands[0]);
		return calculate(scope, term, value, term_number(scope, operands[1]));
	default:
		return fail(scope);
	}
}

uint64_t term_number(struct term_scope *scope, const struct trace_term *term)
{
	return integer_cast(term->type, bits_of(scope, term));
}
