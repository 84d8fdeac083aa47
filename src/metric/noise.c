#include "metric/noise.h"

#include <math.h>

static const double z_95 = 1.96;

/*
 * The normal test of two Poisson counts, with the variance that they would have if they were equal.
 * One sample's worth comes off the difference, so that it holds for a handful of samples too.
 */
static bool is_within_noise(struct sampled_count a, struct sampled_count b, double variance_factor)
{
	double variance = (a.part * b.grain + b.part * a.grain) * variance_factor;

	return fabs(b.part - a.part) - (a.grain + b.grain) / 2 <= z_95 * sqrt(variance);
}

bool noise_explains_count(struct sampled_count before, struct sampled_count after)
{
	return is_within_noise(before, after, 1);
}

static struct sampled_count as_share(struct sampled_count count)
{
	return (struct sampled_count){ .part = count.part / count.whole,
				       .whole = 1,
				       .grain = count.grain / count.whole };
}

bool noise_explains_share(struct sampled_count before, struct sampled_count after)
{
	if (!before.whole || !after.whole)
		return noise_explains_count(before, after);
	return is_within_noise(as_share(before), as_share(after),
			       1 - (before.part + after.part) / (before.whole + after.whole));
}
