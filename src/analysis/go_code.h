/* analysis/go_code.h: tells Go's frames from other native ones, by names alone: no file is read. */
#pragma once

#include "machine/sites.h"

/* Adds to @dsos those in which some of @sites are in Go's runtime, as the root of each stack is. */
MUST_USE struct perch_error *go_code_find(struct map *dsos, const struct sites *sites);
/* False for the C that cgo links in. */
bool go_code_has(const struct map *dsos, const struct frame *frame);
