/*
 * dwarf/file.h: an ELF file's debug sections, and the units in them.
 *
 * Once it is open, any number of threads may read it, which libdw does not allow. The large
 * sections are read from disk piece by piece: see elf/image.h.
 */
#pragma once

#include "dwarf/abbreviations.h"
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

/* A debugging information entry, or DIE. */
struct dwarf_entry {
	const struct dwarf_unit *unit;
	const struct abbreviation *layout; /* NULL if there is no entry */
	const uint8_t *values;
};

struct dwarf_unit {
	const struct dwarf_file *file;
	struct span bytes; /* from the start of its header */
	struct dwarf_encoding encoding;
	struct abbreviations *abbreviations;
	struct dwarf_entry root;
	uint64_t id;   /* that a skeleton and its split unit share */
	uint64_t base; /* the address that its range lists count from */
	uint64_t addresses_at, lists_at, strings_at; /* its tables, which DW_FORM_*x index */
};

/* A zeroed one is closed. An open one must not move. */
struct dwarf_file {
	struct elf_file *file;
	struct span sections[DEBUG_SECTION_COUNT];
	const struct dwarf_file *shared; /* the file to which dwz moved common parts, or NULL */
	VEC(struct dwarf_unit *) units;	 /* in the file's order */
	struct map abbreviations;	 /* by offset and encoding */
	struct arena arena;
};

/* Finds the sections whose names end in @suffix. @file must outlive @opened. */
MUST_USE struct perch_error *dwarf_file_find_sections(struct dwarf_file *opened,
						      struct elf_file *file, const char *suffix);
void dwarf_file_release(struct dwarf_file *opened);

/* Fetches a string from any section. NULL if the file has changed, or if @text is NULL. */
const char *dwarf_file_fetch_text(const struct dwarf_file *opened, const char *text);
/* The string that @value holds or gives the offset of, not yet fetched; or NULL. */
const char *dwarf_file_string(const struct dwarf_file *opened, struct dwarf_value value);

/* From byte @offset of a section to its end. */
static inline struct cursor dwarf_file_cursor(const struct dwarf_file *opened,
					      enum debug_section which, uint64_t offset)
{
	return cursor_at(opened->sections[which], offset, opened->file->swap);
}

/* Number @index of the words of @size bytes that start at @offset; false if there is none. */
bool dwarf_file_word(const struct dwarf_file *opened, enum debug_section which, uint64_t offset,
		     uint64_t index, uint8_t size, uint64_t *word);
