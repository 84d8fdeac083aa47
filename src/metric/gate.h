/*
 * metric/gate.h: a gate is a limit on how much a measure may grow (--fail-above). It is judged by
 * the confidence interval of the change.
 */
#pragma once

#include "metric/statistic.h"

/*
 * A gate that adds runs is judged after 10, 20, 40, 80 and 160 of them. Each such look is one more
 * chance to err, so the looks share the risk of a single one equally (Bonferroni).
 */
enum {
	GATE_FIRST_RUNS = 10,
	GATE_LOOKS = 5,
	GATE_MOST_RUNS = GATE_FIRST_RUNS << (GATE_LOOKS - 1),
};
#define GATE_CONFIDENCE_OF_LOOK (1 - (1 - USUAL_CONFIDENCE) / GATE_LOOKS)

/* In rising order of severity: several gates together have the highest of their results. */
enum gate_result {
	GATE_NONE,
	GATE_PASS,	   /* all of the interval is at or below the limit */
	GATE_INCONCLUSIVE, /* the limit is inside it */
	GATE_FAIL,	   /* all of it is above */
};

struct judgement {
	enum gate_result result;
	double limit_percent;
	double low_percent, high_percent; /* the interval of the change; INFINITY for no bound */
};

/* @before and @after have two or more values each, none of them negative. */
struct judgement gate_judge(const struct statistic *before, const struct statistic *after,
			    double limit_percent, double confidence);
