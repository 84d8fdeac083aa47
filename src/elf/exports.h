/* elf/exports.h: finds one of a binary's symbols by its name. Safe on any thread. */
#pragma once

#include "elf/file.h"

/*
 * Sets *@address to the link-time address at which @file defines @name in .dynsym, or to 0. With a
 * GNU hash table this reads a few words, so it can be asked of every binary.
 */
MUST_USE struct perch_error *elf_export(struct elf_file *file, const char *name, uint64_t *address);
/* The same, but then searches all of .symtab. */
MUST_USE struct perch_error *elf_definition(struct elf_file *file, const char *name,
					    uint64_t *address);
/* Whether it takes from a library a symbol that starts with one of @prefixes, which end with NULL.
 */
MUST_USE struct perch_error *elf_imports_any(struct elf_file *file, const char *const *prefixes,
					     bool *imports);
