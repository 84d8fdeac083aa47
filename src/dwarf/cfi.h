/*
 * dwarf/cfi.h: finds the call frame information (CFI) for an address, in a little-endian .eh_frame
 * or .debug_frame. An absolute pointer is taken to have 64 bits; compilers put none in .eh_frame.
 */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "elf/file.h"

/* Set @frames, @header and @is_debug_frame, zero the rest, and call cfi_table_index(). */
struct cfi_table {
	struct elf_section frames;
	struct elf_section header; /* .eh_frame_hdr; may be empty */
	bool is_debug_frame;

	struct span header_rows; /* the header's sorted table, if it can be searched as it is */
	VEC(struct cfi_start) starts; /* otherwise our own */
};

struct cfi_start {
	uint64_t address, entry_offset;
};

/* An FDE, together with its CIE. */
struct cfi_entry {
	uint64_t start, size;
	uint64_t code_alignment, data_alignment, return_column;
	uint8_t pointer_encoding;
	bool is_signal_frame, has_augmentation_data;
	struct span initial_instructions, instructions;
};

MUST_USE struct perch_error *cfi_table_index(struct cfi_table *table);
/* Fills and indexes a zeroed @table. */
MUST_USE struct perch_error *cfi_table_load_eh_frame(struct cfi_table *table,
						     struct elf_file *binary);
void cfi_table_release(struct cfi_table *table);
bool cfi_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
/* Where the first FDE after @address starts; UINT64_MAX if none does. */
uint64_t cfi_next_start(const struct cfi_table *table, uint64_t address);

/* Reads a DW_EH_PE pointer that lies in @section. */
uint64_t cfi_pointer(struct cursor *c, uint8_t encoding, const struct elf_section *section);

static inline struct cursor cfi_cursor(struct span bytes)
{
	return cursor_over(bytes.data, bytes.size, HOST_IS_BIG_ENDIAN);
}
