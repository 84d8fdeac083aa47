/*
 * elf/symtab.h: reads symbol tables, and the relocations that refer to them.
 *
 * The caller holds the file's lock. A table that is missing or damaged is empty, and no error.
 */
#pragma once

#include "elf/file.h"

struct elf_symtab {
	GElf_Shdr header;
	Elf_Data *data; /* for gelf_getsym(); NULL if it is empty */
	struct span names;
};

/* The first section of @type, which is SHT_SYMTAB or SHT_DYNSYM. */
MUST_USE struct perch_error *elf_symtab_open(struct elf_symtab *symtab, struct elf_file *file,
					     uint32_t type);

struct elf_relocations {
	Elf_Data *data;
	bool has_addends;
	int next;
	struct elf_symtab symtab;
};

MUST_USE struct perch_error *elf_relocations_open(struct elf_relocations *relocations,
						  struct elf_file *file, const char *section_name);
/* False at the end. The addend of a REL entry, which is not in the table, is given as 0. */
bool elf_relocations_next(struct elf_relocations *relocations, GElf_Rela *relocation);
/* The name of @relocation's symbol; NULL if it has none. */
const char *elf_relocations_name(const struct elf_relocations *relocations,
				 const GElf_Rela *relocation);
