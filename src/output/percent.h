/* output/percent.h: shares, as the tables and trees show them. */
#pragma once

#include "base/output.h"

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

enum heat {
	HEAT_COLD,
	HEAT_WARM,
	HEAT_HOT
};

static inline enum heat percent_heat(double percent)
{
	return percent >= 5 ? HEAT_HOT : percent > 0.5 ? HEAT_WARM : HEAT_COLD;
}

/* As "%*.2f%%" does, but quickly. Gives the number of columns used. */
size_t percent_print(struct output *out, double percent, int width, bool in_colour);
/* The escape code that it gives a share, or NULL. */
const char *percent_colour(double percent);
