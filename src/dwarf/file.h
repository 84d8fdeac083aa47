/*
 * dwarf/file.h: an ELF file's debug sections, and libdw's handle on them.
 *
 * The large sections are read from disk piece by piece (see elf/image.h). libdw knows nothing of
 * that, so fetch a unit, entry or string before libdw is asked to look at it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "elf/file.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_STR,
	DEBUG_LINE,
	DEBUG_FIRST_WHOLE, /* those before are large, so their users fetch what they need */
	DEBUG_ABBREV = DEBUG_FIRST_WHOLE,
	DEBUG_ADDR,
	DEBUG_LINE_STR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_STR_OFFSETS,
	DEBUG_SECTION_COUNT
};

/* A zeroed one is closed. */
struct dwarf_file {
	struct elf_file *file;
	struct span sections[DEBUG_SECTION_COUNT];
	const struct dwarf_file *shared; /* the file to which dwz moved common parts, or NULL */
	struct stand_in *stand_in;
	Elf *elf;
	Dwarf *dwarf; /* NULL if there is no DWARF that can be read */
};

/* Finds the sections whose names end in @suffix. @file must outlive @opened. */
MUST_USE struct perch_error *dwarf_file_find_sections(struct dwarf_file *opened,
						      struct elf_file *file, const char *suffix);
/* Hands the sections to libdw, with the root entry of each unit fetched. */
MUST_USE struct perch_error *dwarf_file_start(struct dwarf_file *opened);
void dwarf_file_release(struct dwarf_file *opened);

/*
 * Call the first before visiting @root's children, and the second before using an entry that lies
 * in a unit which has not been fetched.
 */
void dwarf_file_fetch_unit(const struct dwarf_file *opened, Dwarf_Die *root);
void dwarf_file_fetch_entry(const struct dwarf_file *opened, const Dwarf_Die *die);
/* Fetches a string from any section. NULL if the file has changed, or if @text is NULL. */
const char *dwarf_file_fetch_text(const struct dwarf_file *opened, const char *text);

/* An attribute's value; NULL or false if it has none. */
const char *dwarf_file_text(const struct dwarf_file *opened, Dwarf_Die *die, unsigned name);

static inline bool dwarf_file_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

/* From byte @offset of a section to its end. */
static inline struct cursor dwarf_file_cursor(const struct dwarf_file *opened,
					      enum debug_section which, uint64_t offset)
{
	return cursor_at(opened->sections[which], offset, opened->file->swap);
}
