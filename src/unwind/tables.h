/* unwind/tables.h: finds the rule for an offset in a dso, from CFI or else from the code itself. */
#pragma once

#include "base/hash.h"
#include "symbol/binary.h"
#include "symbol/go.h"
#include "unwind/code.h"
#include "unwind/step.h"

/* Each dso's struct dso_tables, loaded on first use. A zeroed one is empty. */
struct unwind_tables {
	struct map by_dso;
};

struct dso_tables {
	struct elf_file *binary;  /* NULL if it is out of reach, or for another architecture */
	struct machine_code code; /* all of the binary, by offset */
	struct cfi_table eh_frame, debug_frame;
	bool has_sought_debug_frame, has_lost_debug_file;
	const struct go_table *go;
	struct elf_section plts[COUNT_OF(((const char *[]){ PLT_SECTIONS }))];
};

struct code_position {
	struct dso *dso;
	uint64_t offset;
	bool is_caller; /* @offset is a call's last byte, not an instruction's first */
};

/* *@tables is NULL unless @dso is a binary within reach. */
MUST_USE struct perch_error *unwind_tables_of(struct unwind_tables *all, const struct arch *arch,
					      struct dso *dso, struct dso_tables **tables);
/* Sets *@rule except for its @call. For the kinds from RULE_FROM_SP on, sets *@row too. */
MUST_USE struct perch_error *unwind_tables_find(struct unwind_tables *all, const struct arch *arch,
						const struct code_position *position,
						struct rule *rule, struct cfi_row *row);
void unwind_tables_release(struct unwind_tables *all);
