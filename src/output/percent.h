/* output/percent.h: percentages, with perf's colours: red from 5%, and green above 0.5%. */
#pragma once

#include "base/output.h"
#include "base/percent.h"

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
/* The escape code for this percentage's colour, or NULL if it has none. */
const char *percent_colour(double percent);
