/* symbol/demangle.h: symbols' names as their languages spell them. */
#pragma once

/* C++, Rust with no hash, D, OCaml and Java. To free(); NULL if it is not mangled, or past a limit.
 */
char *demangle(const char *name);
