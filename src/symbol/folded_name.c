/* symbol/folded_name.c: takes apart the name of folded code. */
#include "base/bytes.h"
#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/folded.h"

bool is_folded_name(const char *name)
{
	return text_ends_with(name, FOLDED_MARK);
}

size_t folded_next(const char **rest)
{
	const char *start = *rest, *separator = strstr(start, FOLDED_SEPARATOR);
	size_t length = strlen(start);

	*rest = separator ? separator + strlen(FOLDED_SEPARATOR) : start + length;
	return separator ? (size_t)(separator - start) : length - MIN(length, strlen(FOLDED_MARK));
}

struct perch_error *folded_demangle(const char *name, char **plain)
{
	AUTO(bytes_release) struct bytes text = {};
	size_t length;

	for (const char *start = name; (length = folded_next(&name)); start = name) {
		AUTO(memory_release) char *mangled = NEED(strndup(start, length));
		AUTO(memory_release) char *function = NULL;

		TRY(demangle_or_fail(mangled, &function));
		bytes_put(&text, function ?: mangled, strlen(function ?: mangled));
		bytes_put(&text, start + length, name - start - length);
	}
	bytes_put(&text, name, strlen(name) + 1);
	TRY(bytes_check(&text));
	*plain = (char *)TAKE(text.data);
	return NULL;
}
