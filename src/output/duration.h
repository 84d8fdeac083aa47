/* output/duration.h: an amount of time, for people to read. */
#pragma once

#include <stdint.h>

struct duration_text {
	char text[32];
};

/* As "3.01 s" or "250 ms", with @gap before the unit. */
struct duration_text duration_text(uint64_t ns, const char *gap);
