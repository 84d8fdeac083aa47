/* unwind/x86_scan.h: a row for x86-64 code that has none, found as arm64_scan.h tells. */
#pragma once

#include "unwind/code.h"
#include "unwind/state.h"

/*
 * False if no path from the instruction at @offset can be followed to its end. With @follows_call,
 * that is a return address. The row gives only the CFA, rbp and the return address.
 */
bool x86_scan_row(const struct machine_code *code, uint64_t offset, bool follows_call,
		  struct cfi_row *row);
