/* analysis/export/functions.h: the distinct functions that exported stacks pass through. */
#pragma once

#include "base/output.h"
#include "machine/sites.h"

/* Equal texts are equal pointers. */
struct export_function {
	const char *name; /* a dso's frames that are in no known function make up one */
	const char *file; /* or NULL */
	struct dso *dso;  /* or NULL */
	uint32_t line;	  /* the lowest that was met in that file, or 0 */
};

/* What tells two functions apart. Each includes those before it. */
enum function_identity {
	FUNCTION_BY_NAME,
	FUNCTION_BY_DSO,
	FUNCTION_BY_FILE /* so that each site's line is in its function's file */
};

/* A zeroed one is empty. */
struct export_functions {
	VEC(struct export_function) all;
	VEC(uint32_t) of_site; /* EXPORT_UNUSED for a site that is on no path */
	struct hash_index index;
	struct string_pool texts;
};

enum {
	EXPORT_UNUSED = UINT32_MAX
};

MUST_USE struct perch_error *export_functions_build(struct export_functions *functions,
						    const struct sites *sites,
						    enum function_identity identity);
void export_functions_release(struct export_functions *functions);

/* Where the code of @site's own function is; NULL if unknown. */
const struct source_location *export_location(const struct site *site);

/* Prints @name with '?' for each byte of a control character, and each that is not UTF-8. */
void export_print_plain(struct output *out, const char *name);
