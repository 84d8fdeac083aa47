/* api/error.c: errors, as a program outside sees them. */
#include "base/error.h"

#include <perch/error.h>

const char *perch_error_message(const struct perch_error *error)
{
	return error->message;
}

int perch_error_code(const struct perch_error *error)
{
	return error->os_code;
}

void perch_error_free(struct perch_error *error)
{
	error_free(error);
}

struct perch_error *perch_error_new(int code, const char *message)
{
	return error_with_code(code, error_new(NULL, "%s", message ?: "stopped by the caller"));
}
