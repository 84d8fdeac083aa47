/* perch/error.h: how the library, which never prints or exits, reports errors and warnings. */
#ifndef PERCH_ERROR_H
#define PERCH_ERROR_H

#ifdef __GNUC__
#define PERCH_MUST_USE __attribute__((__warn_unused_result__))
#else
#define PERCH_MUST_USE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A function that can fail returns NULL, or one of these for the caller to free. */
struct perch_error;

/* The action, the cause and any remedy. It lasts as long as @error; its wording may change. */
const char *perch_error_message(const struct perch_error *error);
/* The errno behind it, or 0. */
int perch_error_code(const struct perch_error *error);
/* @error may be NULL. */
void perch_error_free(struct perch_error *error);
/* For a callback to return. Copies @message, less control characters. Never NULL. */
PERCH_MUST_USE struct perch_error *perch_error_new(int code, const char *message);

/*
 * Hears that a result is incomplete, or means something other than was asked for. It runs on the
 * caller's thread, just before a call returns. Where the options give none, that call fails with
 * the warning as its error.
 */
typedef void perch_warning_fn(void *context, const char *text);

#ifdef __cplusplus
}
#endif
#endif
