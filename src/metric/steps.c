/* The steps of a compiled expression: their arithmetic, folding and pruning. */
#include <math.h>

#include "metric/expression.h"

static size_t input_count(enum expression_operation operation)
{
	if (operation == STEP_NUMBER || operation == STEP_EVENT)
		return 0;
	return operation == STEP_CHOOSE ? 3 : 2;
}

static double combine(enum expression_operation operation, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case STEP_ADD:
		return a + b;
	case STEP_SUBTRACT:
		return a - b;
	case STEP_MULTIPLY:
		return a * b;
	case STEP_DIVIDE:
		return b ? a / b : NAN;
	case STEP_REMAINDER:
		return trunc(b) ? fmod(trunc(a), trunc(b)) : NAN;
	case STEP_LESS:
		return a < b;
	case STEP_GREATER:
		return a > b;
	case STEP_AND:
		return a && b;
	case STEP_OR:
		return a || b;
	case STEP_XOR:
		return !a != !b;
	case STEP_MIN:
		return MIN(a, b);
	case STEP_MAX:
		return MAX(a, b);
	case STEP_RATIO:
		return b ? a / b : 0;
	default:
		return NAN;
	}
}

double expression_evaluate(const struct expression_step *steps, size_t count,
			   const size_t *positions, const double *totals)
{
	double values[count], last = NAN;

	for (size_t i = 0; i < count; i++) {
		const struct expression_step *step = &steps[i];
		const uint32_t *in = step->inputs;

		values[i] = NAN;
		if (step->operation == STEP_NUMBER)
			values[i] = step->number;
		else if (step->operation == STEP_EVENT)
			values[i] = totals[positions[step->operand]] * step->number;
		else if (step->operation != STEP_CHOOSE)
			values[i] = combine(step->operation, values[in[0]], values[in[1]]);
		else if (!isnan(values[in[0]]))
			values[i] = values[values[in[0]] ? in[1] : in[2]];
		last = values[i];
	}
	return last;
}

static bool is_number(const struct compilation *c, uint32_t position)
{
	return c->steps.items[position].operation == STEP_NUMBER;
}

struct perch_error *expression_add(struct compilation *c, struct expression_step step,
				   uint32_t *position)
{
	const struct expression_step *steps = c->steps.items;
	const uint32_t *in = step.inputs;

	/* Deciding now means that the events of the other branch are never opened. */
	if (step.operation == STEP_CHOOSE && is_number(c, in[0])) {
		double condition = steps[in[0]].number;

		*position = isnan(condition) ? in[0] : condition ? in[1] : in[2];
		return NULL;
	}
	if (input_count(step.operation) == 2 && is_number(c, in[0]) && is_number(c, in[1]))
		step = (struct expression_step){
			.operation = STEP_NUMBER,
			.number = combine(step.operation, steps[in[0]].number, steps[in[1]].number)
		};
	if (c->steps.count == EXPRESSION_MAX_STEPS)
		return error_new(NULL, "it has more than the limit of %d terms and operators",
				 EXPRESSION_MAX_STEPS);
	*position = c->steps.count;
	return vec_push(&c->steps, step);
}

struct perch_error *expression_prune(struct compilation *c, uint32_t result)
{
	AUTO(memory_release) bool *needed = NEED(calloc(result + 1, sizeof(*needed)));
	AUTO(memory_release) uint32_t *moved_to = NEED(calloc(result + 1, sizeof(*moved_to)));
	struct expression_step *steps = c->steps.items;

	needed[result] = true;
	for (uint32_t i = result; i > 0; i--)
		for (size_t k = 0; needed[i] && k < input_count(steps[i].operation); k++)
			needed[steps[i].inputs[k]] = true;
	c->steps.count = 0;
	for (uint32_t i = 0; i <= result; i++) {
		if (!needed[i])
			continue;
		for (size_t k = 0; k < input_count(steps[i].operation); k++)
			steps[i].inputs[k] = moved_to[steps[i].inputs[k]];
		moved_to[i] = c->steps.count;
		steps[c->steps.count++] = steps[i];
	}
	return NULL;
}
