/* base/macros.h: small language helpers, and scope-bound ownership. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(n, unit) (((n) + (unit)-1) / (unit) * (unit))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SEC 1000000000ULL

/* Calls release(&variable) when the variable's scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))
/* Moves a pointer out of an AUTO variable. */
#define TAKE(pointer) \
	({ \
		__auto_type taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})
/* Defines release() for AUTO from a destructor that takes the pointer itself. */
#define DEFINE_RELEASE(release, type, destroy) \
	static inline void release(type *owner) \
	{ \
		if (*owner) \
			destroy(*owner); \
	}

static inline void memory_release(void *pointer_variable)
{
	free(*(void **)pointer_variable);
}

static inline void fd_release(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

/* With the builtin alone, GCC drops the calls of any function that only prefetches. */
#define PREFETCH(address) \
	({ \
		__builtin_prefetch(address); \
		__asm__ volatile(""); \
	})
