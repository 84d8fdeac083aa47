/* base/percent.h: a part of a whole, in percent. */
#pragma once

#include <stdint.h>

/* 0 if the whole is 0. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
