/*
 * symbol/binary.h: the files behind a dso, for an unwinder or a disassembler.
 *
 * dso_binary() and dso_debug_file() are safe on any thread and read no symbols. They give NULL
 * unless a file is known to be the recorded one: dso_why_no_binary() then says why. The files last
 * until symbols_free().
 */
#pragma once

#include "elf/file.h"
#include "symbol/symbols.h"

/* The program, library, vdso, vmlinux or module that ran. */
MUST_USE struct perch_error *dso_binary(struct dso *dso, struct elf_file **file);
/* The cause and the remedy, once dso_binary() has given NULL. */
const char *dso_why_no_binary(const struct dso *dso);
/* The file that has its DWARF: a separate one, or else the binary itself. */
MUST_USE struct perch_error *dso_debug_file(struct dso *dso, struct elf_file **file);
/* Turns an offset in the dso into an address in those files; *@found is false if there is none. */
MUST_USE struct perch_error *dso_address(struct dso *dso, uint64_t offset, uint64_t *address,
					 bool *found);
