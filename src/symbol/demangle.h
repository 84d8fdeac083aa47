/* symbol/demangle.h: symbols' names as their languages spell them. */
#pragma once

#include "base/error.h"

/* Whether it starts as the names of C++ and Rust do. */
static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * Demangles C++, Rust (dropping the hash), D, OCaml and Java. free() the result. It is NULL if
 * @name is not mangled or exceeds a limit, or if memory runs out.
 */
char *demangle(const char *name);
/* The same, but running out of memory is an error. */
MUST_USE struct perch_error *demangle_or_fail(const char *name, char **plain);
