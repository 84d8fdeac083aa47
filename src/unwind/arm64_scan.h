/*
 * unwind/arm64_scan.h: a row for arm64 code that has none, as the vdso of many kernels has not.
 *
 * Compiled code undoes its frame in the same way on every path, so one path to a return tells it.
 */
#pragma once

#include "symbol/image.h"
#include "unwind/state.h"

/* False if no path from byte @offset of @code can be followed to its end. */
bool arm64_scan_row(struct image *code, uint64_t offset, struct row *row);
