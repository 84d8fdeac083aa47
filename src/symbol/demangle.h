/* symbol/demangle.h: symbols' names as their languages spell them. */
#pragma once

#include "base/error.h"

/* Whether it starts as the names of C++ and Rust do. */
static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* C++, Rust with no hash, D, OCaml and Java. To free(); NULL if it is not mangled, or past a limit.
 */
char *demangle(const char *name);
/* The same, but it does not take a lack of memory for a name that is not mangled. */
MUST_USE struct perch_error *demangle_or_fail(const char *name, char **plain);
