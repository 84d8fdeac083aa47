#include "metric/gate.h"

#include <math.h>

/*
 * Fieller's interval: the ratios r for which (after - r * before) is within @t standard errors of
 * 0. Unlike a ratio plus or minus a margin, it stays true when @before is unsure.
 */
static void set_interval(struct judgement *judgement, const struct statistic *before,
			 const struct statistic *after, double t)
{
	double a = before->mean, b = after->mean;
	double doubt_a = pow(t * statistic_error(before), 2);
	double doubt_b = pow(t * statistic_error(after), 2);
	double sum = a * b + sqrt(MAX(doubt_a * b * b + doubt_b * (a * a - doubt_a), 0));

	if (!a && !b)
		return;
	judgement->low_percent = 100 * (b * b > doubt_b ? (b * b - doubt_b) / sum : 0) - 100;
	judgement->high_percent = a * a > doubt_a ? 100 * sum / (a * a - doubt_a) - 100 : INFINITY;
}

struct judgement gate_judge(const struct statistic *before, const struct statistic *after,
			    double limit_percent, double confidence)
{
	const double rounding = 1e-14; /* so that exact counts right at the limit pass */
	struct judgement judgement = { .limit_percent = limit_percent };
	double ratio = 1 + limit_percent / 100;
	double excess = after->mean * (1 - rounding) - ratio * before->mean;
	struct welch welch = statistic_welch(before, after, ratio, confidence);

	judgement.result = excess + welch.margin <= 0 ? GATE_PASS
			   : excess > welch.margin    ? GATE_FAIL
						      : GATE_INCONCLUSIVE;
	set_interval(&judgement, before, after, welch.t);
	return judgement;
}
