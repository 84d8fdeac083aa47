/* unwind/go.h: rules for Go's functions, from the frame sizes in its own table. */
#pragma once

#include "unwind/tables.h"

/* As unwind_tables_find(). False unless @address, at @position, is in a function of that table. */
bool go_rule_find(const struct dso_tables *tables, const struct arch *arch,
		  const struct code_position *position, uint64_t address, struct rule *rule,
		  struct cfi_row *row);

/* The function at a file offset. */
bool go_function_of(const struct dso_tables *tables, uint64_t offset, struct go_function *function);
/* Whether the function at @offset has a frame there, and so a record in the frame pointers' chain.
 */
bool go_has_frame(const struct dso_tables *tables, uint64_t offset);

/* Three frames of a stack, by file offset, that leave out the caller of @frameless. */
struct go_gap {
	uint64_t inner; /* what @frameless called; or 0 */
	uint64_t frameless;
	uint64_t outer; /* the last byte of the call to the missing function */
};

/* The last byte of the missing call, or 0 unless the code allows only one. */
uint64_t go_fill_gap(const struct dso_tables *tables, const struct arch *arch,
		     const struct go_gap *gap);
