/* runtime/node/strings.h: reads V8's strings, which may be made of others. */
#pragma once

#include "runtime/node/heap.h"

/* As UTF-8, cut short to fit. False, with @text empty, if it is no string or cannot be read. */
bool v8_read_text(const struct v8_heap *heap, uint64_t string, char *text, size_t size);
/* Finds where the lines of @source end. Sets neither if it cannot be read. */
MUST_USE struct perch_error *v8_read_lines(struct v8_heap *heap, uint64_t source, uint32_t **ends,
					   uint32_t *count);
