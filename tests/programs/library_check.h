/* What the programs that try libperch share. Each runs the check that its first argument names. */
#pragma once

#include <errno.h>
#include <inttypes.h>
#include <perch/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define SUCCEEDS(call) expect_error((call), -1, NULL, __LINE__)
#define FAILS(call, code, words) expect_error((call), (code), (words), __LINE__)
#define CHECK(name) \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	return name(argv + 2), 0

static inline void expect(int holds, const char *text, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s\n", line, text);
	_Exit(1);
}

static inline void expect_error(struct perch_error *error, int code, const char *words, int line)
{
	const char *message = error ? perch_error_message(error) : "no error";

	expect(words ? error && perch_error_code(error) == code && strstr(message, words) : !error,
	       message, line);
	perch_error_free(error);
}

static inline void print_warning(void *out, const char *text)
{
	fprintf(out, "warning: %s\n", text);
}
