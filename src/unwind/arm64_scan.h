/*
 * unwind/arm64_scan.h: a row for arm64 code that has none, as the vdso of many kernels has not.
 *
 * Compiled code undoes its frame in the same way on every path, so one path to a return tells it.
 */
#pragma once

#include "unwind/code.h"
#include "unwind/state.h"

/* False if no path from byte @offset of @code can be followed to its end. */
bool arm64_scan_row(const struct machine_code *code, uint64_t offset, struct cfi_row *row);

/* 0, which is undefined, outside @code. */
uint32_t arm64_instruction_at(const struct machine_code *code, uint64_t offset);
struct control_transfer arm64_control(uint32_t instruction);
