/* analysis/unsupported.h: the sort keys and fields of perf that perch lacks, and what to use. */
#pragma once

#include "base/text.h"

/* A table ends with {}. */
struct unsupported {
	const char *names; /* with a space between each two */
	const char *instead;
};

/* What to use instead of @name; NULL if the table does not have it. */
static inline const char *unsupported_find(const struct unsupported *table, const char *name)
{
	for (; table->names; table++) {
		for (const char *at = table->names; at; at = strchr(at, ' ')) {
			const char *rest = text_after(at += *at == ' ', name);

			if (rest && (!*rest || *rest == ' '))
				return table->instead;
		}
	}
	return NULL;
}
