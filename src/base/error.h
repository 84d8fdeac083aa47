/*
 * base/error.h: errors as returned objects. NULL is success.
 *
 * An error is one line: the action, the cause, and the remedy if we are sure of one.
 */
#pragma once

#include "base/macros.h"

struct perch_error {
	int os_code; /* the errno behind it, or 0 */
	const char *message;
};

#define NEW_ERROR MUST_USE __attribute__((returns_nonnull))

/* "FORMAT; REMEDY". @remedy may be NULL. */
NEW_ERROR PRINTF(2, 3) struct perch_error *error_new(const char *remedy, const char *format, ...);
/* "FORMAT: strerror(os_code); REMEDY". */
NEW_ERROR PRINTF(3, 4) struct perch_error *error_os(int os_code, const char *remedy,
						    const char *format, ...);
/* "FORMAT: CAUSE". Consumes @cause. */
NEW_ERROR PRINTF(2, 3) struct perch_error *error_wrap(struct perch_error *cause, const char *format,
						      ...);
/* Sets the os_code of @error without changing its message, and returns it. */
NEW_ERROR struct perch_error *error_with_code(int os_code, struct perch_error *error);
/* NULL for NULL. */
MUST_USE struct perch_error *error_copy(const struct perch_error *error);
void error_free(struct perch_error *error);
/*
 * For a step that may fail harmlessly: frees @error and returns NULL, unless the error is that
 * memory ran out. @error may be NULL.
 */
MUST_USE struct perch_error *error_pass_over(struct perch_error *error);
DEFINE_RELEASE(error_release, struct perch_error *, error_free)

extern const struct perch_error error_out_of_memory, error_would_change;

NEW_ERROR static inline struct perch_error *error_no_memory(void)
{
	return (struct perch_error *)&error_out_of_memory;
}

/* The call would have to change what other threads are reading. Make it again once they stop. */
NEW_ERROR static inline struct perch_error *error_frozen(void)
{
	return (struct perch_error *)&error_would_change;
}

#define TRY(call) \
	do { \
		struct perch_error *error_ = (call); \
		if (unlikely(error_)) \
			return error_; \
	} while (0)

/* The result of an allocation; returns from the calling function if it failed. */
#define NEED(allocation) \
	({ \
		__auto_type allocated_ = (allocation); \
		if (unlikely(!allocated_)) \
			return error_no_memory(); \
		allocated_; \
	})
