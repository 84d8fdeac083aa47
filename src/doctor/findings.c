/* doctor/findings.c: the results of `perch doctor` and `perch test`. */
#include "doctor/findings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct perch_error *findings_begin(struct findings *findings, const char *name)
{
	return vec_push(&findings->all,
			(struct finding){ .name = name, .status = FINDING_SKIPPED, .detail = "" });
}

struct perch_error *findings_conclude(struct findings *findings, enum finding_status status,
				      const char *remedy, const char *format, ...)
{
	struct finding *finding = &findings->all.items[findings->all.count - 1];
	char *text;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	AUTO(memory_release) char *detail = NEED(length < 0 ? NULL : text);

	finding->status = status;
	finding->detail = NEED(arena_strdup(&findings->arena, detail));
	finding->remedy = remedy ? NEED(arena_strdup(&findings->arena, remedy)) : NULL;
	return NULL;
}

struct perch_error *findings_quote(struct findings *findings, enum finding_status status,
				   const char *message)
{
	const char *end = strstr(message, "; ");

	return findings_conclude(findings, status, end ? end + strlen("; ") : NULL, "%.*s",
				 (int)(end ? (size_t)(end - message) : strlen(message)), message);
}

struct perch_error *findings_blame(struct findings *findings, enum finding_status status,
				   struct perch_error *error)
{
	if (!error || error->os_code == ENOMEM)
		return error;
	AUTO(error_release) struct perch_error *failure = error;

	return findings_quote(findings, status, failure->message);
}

size_t findings_count(const struct findings *findings, enum finding_status status)
{
	size_t count = 0;

	vec_for_each(finding, &findings->all)
		count += finding->status == status;
	return count;
}

void findings_release(struct findings *findings)
{
	vec_release(&findings->all);
	arena_release(&findings->arena);
}
