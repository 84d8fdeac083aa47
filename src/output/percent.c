#include "output/percent.h"

#include <math.h>

const char *percent_colour(double percent)
{
	static const char *const colours[] = { NULL, "\033[32m", "\033[31m" };

	return colours[percent_heat(percent)];
}

size_t percent_print(struct output *out, double percent, int width, bool in_colour)
{
	const char *colour = in_colour ? percent_colour(percent) : NULL;
	double hundredths = percent * 100, nearest = floor(hundredths + 0.5);
	int length = 4;

	for (uint64_t limit = 1000; limit < UINT64_MAX / 10 && nearest >= (double)limit;
	     limit *= 10)
		length++;
	if (colour)
		output_text(out, colour);
	/* Near a half, the product's own rounding could tip it the wrong way. */
	if (nearest > 1e9 || fabs(hundredths - nearest) > 0.499) {
		output_printf(out, "%*.2f", width, percent);
	} else {
		output_decimal(out, (uint64_t)nearest / 100, width - 3, ' ');
		output_char(out, '.');
		output_decimal(out, (uint64_t)nearest % 100, 2, '0');
	}
	output_char(out, '%');
	if (colour)
		output_text(out, "\033[m");
	return MAX(length, width) + 1;
}
