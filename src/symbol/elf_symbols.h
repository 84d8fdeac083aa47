/* symbol/elf_symbols.h: the symbols that an ELF file lists or implies. Names point into it. */
#pragma once

#include "arch/arch.h"
#include "elf/file.h"
#include "symbol/table.h"

/*
 * @section_type is SHT_SYMTAB or SHT_DYNSYM. A kernel module's symbols get offsets from its start.
 */
MUST_USE struct perch_error *elf_symbols_add(struct elf_file *file, uint32_t section_type,
					     struct table *table);
/* Adds the PLT's entries to the finished @table, and finishes it again. */
MUST_USE struct perch_error *elf_symbols_add_plt(struct elf_file *file, struct arena *names,
						 struct table *table);
/* Likewise adds the nameless functions that a stripped vdso's symbols jump to. */
MUST_USE struct perch_error *elf_symbols_add_vdso_bodies(struct elf_file *file,
							 struct table *table);

/* The target of the direct call or jump, as @flow says, that ends at the address @end; or 0. */
uint64_t elf_branch_target(const struct elf_file *file, uint64_t end, enum flow flow);
