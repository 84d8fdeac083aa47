/*
 * unwind/scan.h: makes a CFI row for code that has none, such as the vdso of many arm64 kernels.
 *
 * Compiled code undoes its frame in the same way on every path, so a scanner follows any one path
 * to a return, and notes what happens to sp, fp and the return address. The row has only those.
 */
#pragma once

#include "unwind/cfi_row.h"
#include "unwind/code.h"

/*
 * @offset is an instruction's first byte or, with @is_caller, the last byte of a call. False if no
 * path from there can be followed to its end, or if @arch has no scanner.
 */
bool scan_row(const struct arch *arch, const struct machine_code *code, uint64_t offset,
	      bool is_caller, struct cfi_row *row);
