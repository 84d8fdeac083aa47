/*
 * metric/expression.h: perf's metric expressions, compiled to a list of steps. A step is one
 * operation on the values of earlier steps.
 */
#pragma once

#include "base/vec.h"

enum {
	EXPRESSION_MAX_DEPTH = 100,   /* brackets, conditions and metrics inside each other */
	EXPRESSION_MAX_STEPS = 10000, /* after expanding the metrics that it names, once each */
	EXPRESSION_MAX_NAME = 511,    /* bytes; also of a metric's own name, and of its unit */
};

enum expression_operation {
	STEP_NUMBER,
	STEP_EVENT,
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
	STEP_REMAINDER,
	STEP_LESS,
	STEP_GREATER,
	STEP_AND,
	STEP_OR,
	STEP_XOR,
	STEP_MIN,
	STEP_MAX,
	STEP_RATIO,
	STEP_CHOOSE, /* inputs[1] if inputs[0] else inputs[2] */
};

struct expression_step {
	enum expression_operation operation;
	uint32_t inputs[3]; /* positions of earlier steps */
	double number;	    /* the constant; for STEP_EVENT, a factor for its total */
	const char *event;
	uint32_t operand; /* the event's position among the metric's operands */
};

/* What an expression asks about the machine. */
enum question {
	ASK_LITERAL, /* #NAME */
	ASK_HAS_EVENT,
	ASK_SOURCE_COUNT,
	ASK_CPUID_MATCHES,
};

/* One expression being compiled. Names are given unescaped, with '/' in place of '@'. */
struct compilation {
	VEC(struct expression_step) steps;
	unsigned depth;
	/*
	 * resolve() adds the step for a name, and answer() answers a question. Both may call the
	 * functions below.
	 */
	struct perch_error *(*resolve)(struct compilation *c, const char *name, uint32_t *step);
	struct perch_error *(*answer)(struct compilation *c, enum question question,
				      const char *name, double *value);
};

/* Adds @text's steps, folding constants. Sets *@result to the step that has its value. */
MUST_USE struct perch_error *expression_compile(struct compilation *c, const char *text,
						uint32_t *result);
MUST_USE struct perch_error *expression_add(struct compilation *c, struct expression_step step,
					    uint32_t *position);
/* Drops the steps that @result does not need, which leaves it last. */
MUST_USE struct perch_error *expression_prune(struct compilation *c, uint32_t result);

/* An event's total is totals[positions[its operand]]. NAN spreads, and dividing by 0 gives it. */
double expression_evaluate(const struct expression_step *steps, size_t count,
			   const size_t *positions, const double *totals);
