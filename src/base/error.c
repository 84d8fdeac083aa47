#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/message.h"

const struct perch_error error_out_of_memory = {
	.os_code = ENOMEM, .message = "out of memory; check 'ulimit -v' and 'free'"
};
const struct perch_error error_would_change = { .message = "shared state cannot change now" };

static bool is_constant(const struct perch_error *error)
{
	return error == &error_out_of_memory || error == &error_would_change;
}

PRINTF(4, 0)
static struct perch_error *compose(int os_code, const char *cause, const char *remedy,
				   const char *format, va_list args)
{
	AUTO(memory_release) struct perch_error *error = NEED(malloc(sizeof(*error)));
	char *action, *message;

	if (vasprintf(&action, format, args) < 0)
		return error_no_memory();
	int length = asprintf(&message, "%s%s%s%s%s", action, cause ? ": " : "", cause ?: "",
			      remedy ? "; " : "", remedy ?: "");
	free(action);
	if (length < 0)
		return error_no_memory();
	message_mask(message);
	*error = (struct perch_error){ .os_code = os_code, .message = message };
	return TAKE(error);
}

struct perch_error *error_new(const char *remedy, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct perch_error *error = compose(0, NULL, remedy, format, args);
	va_end(args);
	return error;
}

struct perch_error *error_os(int os_code, const char *remedy, const char *format, ...)
{
	char buffer[128];
	va_list args;

	va_start(args, format);
	struct perch_error *error =
		compose(os_code, strerror_r(os_code, buffer, sizeof(buffer)), remedy, format, args);
	va_end(args);
	return error;
}

struct perch_error *error_wrap(struct perch_error *cause, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	struct perch_error *error = compose(cause->os_code, cause->message, NULL, format, args);
	va_end(args);
	error_free(cause);
	return error;
}

struct perch_error *error_with_code(int os_code, struct perch_error *error)
{
	if (!is_constant(error))
		error->os_code = os_code;
	return error;
}

struct perch_error *error_copy(const struct perch_error *error)
{
	if (!error || is_constant(error))
		return (struct perch_error *)error;
	return error_with_code(error->os_code, error_new(NULL, "%s", error->message));
}

void error_free(struct perch_error *error)
{
	if (!error || is_constant(error))
		return;
	free((char *)error->message);
	free(error);
}

struct perch_error *error_pass_over(struct perch_error *error)
{
	if (error && error->os_code == ENOMEM)
		return error;
	error_free(error);
	return NULL;
}
