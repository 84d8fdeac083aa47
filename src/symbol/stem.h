/* symbol/stem.h: the part of a function's name that stays the same from one build to the next. */
#pragma once

#include <stddef.h>

/* The length of @name less what compilers add: ".isra.0", ".cold", " [clone .part.1]"... */
size_t symbol_stem_length(const char *name);
