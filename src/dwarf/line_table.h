/* dwarf/line_table.h: one unit's DWARF line program, run into a table. */
#pragma once

#include "base/arena.h"
#include "base/ranges.h"
#include "dwarf/file.h"

enum {
	LINE_FILE_BITS = 20,
	LINE_COLUMN_BITS = 12
};

struct line_row {
	uint64_t address;
	uint32_t line;
	uint32_t file : LINE_FILE_BITS;
	uint32_t column : LINE_COLUMN_BITS; /* 0 if there is none, or it does not fit */
};

struct line_file {
	const char *name; /* pass it to dwarf_file_fetch_text() before use */
	uint64_t folder;
	const uint8_t *md5; /* or NULL */
	const char *path;   /* set by line_table_path() */
};

struct line_sequence {
	size_t first, end; /* indexes into the table's rows */
};

/* Set @home, @unit_folder and @code_start, and zero the rest. */
struct line_table {
	const struct dwarf_file *home;
	const char *unit_folder; /* DW_AT_comp_dir, or NULL */
	uint64_t code_start;	 /* the linker dropped any code below this address */

	VEC(struct line_file) folders, files;
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
	struct ranges ranges; /* of the sequences */
};

/* Reads the program at @offset in .debug_line. Damage ends the table early, and is no error. */
MUST_USE struct perch_error *line_table_read(struct line_table *table, uint64_t offset);
/* NULL if no row covers @address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
/* *@path is NULL if there is no such file. */
MUST_USE struct perch_error *line_table_path(struct line_table *table, uint64_t file,
					     struct arena *arena, const char **path);
void line_table_release(struct line_table *table);
