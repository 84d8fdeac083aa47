/*
 * unwind/cfi_row.h: a CFI row: how to recover each of the caller's registers, at one address.
 *
 * As in DWARF, a "column" is a register's number, and the CFA is the value of sp before the call.
 */
#pragma once

#include "dwarf/cfi.h"

enum {
	/* Enough for the general registers and pc of every architecture that is unwound. */
	CFI_COLUMNS = 33
};

enum recovery_kind {
	RECOVER_SAME,
	RECOVER_UNDEFINED,
	RECOVER_AT_OFFSET, /* from the CFA */
	RECOVER_IS_OFFSET,
	RECOVER_REGISTER, /* that register, plus the offset */
	RECOVER_AT_EXPRESSION,
	RECOVER_IS_EXPRESSION,
};

struct recovery {
	enum recovery_kind kind;
	uint32_t column;
	uint64_t offset; /* two's complement */
	struct span expression;
};

struct cfi_row {
	struct recovery cfa; /* the caller's sp: RECOVER_REGISTER or RECOVER_IS_EXPRESSION */
	struct recovery columns[CFI_COLUMNS];
	uint32_t return_column;
	bool is_signal_frame; /* the "return address" is where the thread was interrupted */
};

/* False if no entry covers @address, or it cannot be understood. */
bool cfi_row_find(const struct cfi_table *table, uint64_t address, struct cfi_row *row);
