#include "output/flame/labels.h"

#include <stdio.h>

#include "base/text.h"

const char *flame_label(const struct flame_function *function, size_t room,
			char label[FLAME_LABEL_SIZE])
{
	const char *name = function->name, *end = name + strlen(name);
	const char *bare = text_after(name, "py::") ?: text_after(name, "js::");

	if (strlen(name) <= room || !flame_kind_is_language(function->kind))
		return name;
	if (bare) {
		name = bare;
		end = strchrnul(name, ':');
		size_t length = snprintf(label, FLAME_LABEL_SIZE, "%.*s:%s", (int)(end - name),
					 name, basename(end + !!*end));

		if (*end && length <= room)
			return label;
	}
	size_t depth = 0;

	for (const char *at = name; at + 1 < end && (size_t)(end - name) > room; at++) {
		depth += *at == '[' || *at == '(';
		depth -= depth && (*at == ']' || *at == ')');
		if (!depth && (*at == '.' || *at == '/'))
			name = at + 1;
	}
	snprintf(label, FLAME_LABEL_SIZE, "%.*s", (int)(end - name), name);
	return label;
}
