/* runtime/python/codes.h: the code objects that one process has been seen to run. */
#pragma once

#include "base/cursor.h"
#include "base/hash.h"
#include "runtime/python/walk_types.h"

#define PYTHON_NO_OFFSET INT32_MAX

struct python_code {
	const char *name; /* as `python -X perf` has it; NULL for the interpreter's own glue */
	const char *file;
	uint32_t first_line;
	struct span table; /* of lines */
	struct map lines;  /* by offset: those that have been looked up */
};

/* Set @minor, and zero the rest. */
struct python_codes {
	unsigned minor;
	struct map by_id;
	struct arena arena;
};

MUST_USE struct perch_error *python_codes_add(struct python_codes *codes,
					      const struct python_code_text *text);
/* *@line is 0 if the instruction has none. */
MUST_USE struct perch_error *python_code_line(const struct python_codes *codes,
					      struct python_code *code, uint32_t offset,
					      uint32_t *line);
void python_codes_release(struct python_codes *codes);
