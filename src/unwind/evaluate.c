/* unwind/evaluate.c: the stack machine of DWARF expressions. */
#include "unwind/evaluate.h"

#include <dwarf.h>

#include "base/leb128.h"

enum {
	STACK_LIMIT = 32,
	OPERATION_LIMIT = 1000 /* an expression can loop */
};

/* A failure is kept in code.overrun. */
struct evaluation {
	struct span expression;
	struct cursor code;
	struct unwind_state *state;
	uint64_t stack[STACK_LIMIT];
	size_t depth;
};

static bool require(struct evaluation *e, bool condition)
{
	if (!condition)
		cursor_fail(&e->code);
	return condition;
}

static void push(struct evaluation *e, uint64_t value)
{
	if (require(e, e->depth < STACK_LIMIT))
		e->stack[e->depth++] = value;
}

static uint64_t pick(struct evaluation *e, size_t below_top)
{
	return require(e, below_top < e->depth) ? e->stack[e->depth - 1 - below_top] : 0;
}

static uint64_t pop(struct evaluation *e)
{
	return require(e, e->depth) ? e->stack[--e->depth] : 0;
}

static uint64_t offset_register(struct evaluation *e, uint64_t column)
{
	uint64_t value = 0;

	if (column && column == e->state->arch->unwind.vector_length) {
		e->state->needs_vector_words = true;
		value = e->state->vector_words;
		require(e, value);
	} else {
		require(e, unwind_get(e->state, column, &value));
	}
	return value + cursor_sleb(&e->code);
}

static uint64_t dereference(struct evaluation *e, size_t size)
{
	uint64_t value = 0, address = pop(e);

	require(e, size && size <= sizeof(value) && !e->code.overrun &&
			   unwind_read(e->state, address, size, &value));
	return value;
}

static void jump(struct evaluation *e, bool is_taken)
{
	int16_t distance = cursor_u16(&e->code);
	size_t target = e->expression.size - cursor_left(&e->code) + distance;

	if (is_taken && require(e, !e->code.overrun && target <= e->expression.size))
		e->code.pos = e->expression.data + target;
}

/* Moves the top entry beneath the @count - 1 below it. */
static void sink(struct evaluation *e, size_t count)
{
	if (!require(e, e->depth >= count))
		return;
	uint64_t *first = &e->stack[e->depth - count], top = first[count - 1];

	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static uint64_t combine(struct evaluation *e, uint8_t opcode)
{
	uint64_t b = pop(e), a = pop(e);

	/* clang-format off */
	switch (opcode) {
	case DW_OP_plus:  return a + b;
	case DW_OP_minus: return a - b;
	case DW_OP_mul:   return a * b;
	case DW_OP_div:   return !require(e, b) ? 0 : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	case DW_OP_mod:   return require(e, b) ? a % b : 0;
	case DW_OP_and:   return a & b;
	case DW_OP_or:    return a | b;
	case DW_OP_xor:   return a ^ b;
	case DW_OP_shl:   return b < 64 ? a << b : 0;
	case DW_OP_shr:   return b < 64 ? a >> b : 0;
	case DW_OP_shra:  return (int64_t)a >> MIN(b, 63);
	case DW_OP_eq:    return a == b;
	case DW_OP_ne:    return a != b;
	case DW_OP_lt:    return (int64_t)a < (int64_t)b;
	case DW_OP_le:    return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:    return (int64_t)a > (int64_t)b;
	case DW_OP_ge:    return (int64_t)a >= (int64_t)b;
	default:          return require(e, false);
	}
	/* clang-format on */
}

/* The operations that push one value. */
static uint64_t compute(struct evaluation *e, uint8_t opcode)
{
	struct cursor *c = &e->code;

	/* clang-format off */
	switch (opcode) {
	case DW_OP_lit0 ... DW_OP_lit31:   return opcode - DW_OP_lit0;
	case DW_OP_breg0 ... DW_OP_breg31: return offset_register(e, opcode - DW_OP_breg0);
	case DW_OP_bregx:       return offset_register(e, cursor_uleb(c));
	case DW_OP_const1u:     return cursor_u8(c);
	case DW_OP_const1s:     return (int64_t)(int8_t)cursor_u8(c);
	case DW_OP_const2u:     return cursor_u16(c);
	case DW_OP_const2s:     return (int16_t)cursor_u16(c);
	case DW_OP_const4u:     return cursor_u32(c);
	case DW_OP_const4s:     return (int32_t)cursor_u32(c);
	case DW_OP_const8u:
	case DW_OP_const8s:     return cursor_u64(c);
	case DW_OP_constu:      return cursor_uleb(c);
	case DW_OP_consts:      return cursor_sleb(c);
	case DW_OP_dup:         return pick(e, 0);
	case DW_OP_over:        return pick(e, 1);
	case DW_OP_pick:        return pick(e, cursor_u8(c));
	case DW_OP_deref:       return dereference(e, sizeof(uint64_t));
	case DW_OP_deref_size:  return dereference(e, cursor_u8(c));
	case DW_OP_plus_uconst: return pop(e) + cursor_uleb(c);
	case DW_OP_neg:         return -pop(e);
	case DW_OP_not:         return ~pop(e);
	case DW_OP_abs:         return (int64_t)pick(e, 0) < 0 ? -pop(e) : pop(e);
	default:                return combine(e, opcode);
	}
	/* clang-format on */
}

static void run_operation(struct evaluation *e, uint8_t opcode)
{
	if (opcode == DW_OP_drop)
		pop(e);
	else if (opcode == DW_OP_swap || opcode == DW_OP_rot)
		sink(e, opcode == DW_OP_swap ? 2 : 3);
	else if (opcode == DW_OP_skip || opcode == DW_OP_bra)
		jump(e, opcode == DW_OP_skip || pop(e));
	else if (opcode != DW_OP_nop)
		push(e, compute(e, opcode));
}

bool unwind_evaluate(struct span expression, struct unwind_state *state, const uint64_t *first,
		     uint64_t *result)
{
	struct evaluation e = { .expression = expression,
				.code = cfi_cursor(expression),
				.state = state };

	if (first)
		push(&e, *first);
	for (size_t count = 0; cursor_left(&e.code); count++)
		if (require(&e, count < OPERATION_LIMIT))
			run_operation(&e, cursor_u8(&e.code));
	*result = pop(&e);
	return !e.code.overrun;
}
