/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state UNUSED)

#define assert_ok(call) \
	do { \
		struct perch_error *unexpected_ = (call); \
		if (unexpected_) \
			fail_msg("%s", unexpected_->message); \
	} while (0)

/* The same numbers for the same seed, on every machine. */
static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t x = *seed += 0x9e3779b97f4a7c15ULL;

	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
	return x ^ (x >> 31);
}
