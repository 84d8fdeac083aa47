/*
 * gotable/table.h: the table of functions that Go's runtime reads for its tracebacks (pclntab).
 *
 * No stripping removes it. Addresses are the link-time ones. Once open, it is safe on any thread.
 */
#pragma once

#include "elf/file.h"

enum go_table_status {
	GO_NOT_GO,
	GO_TABLE_READ,
	GO_TABLE_UNREADABLE, /* damaged, from before Go 1.18, or in a later layout */
};

/* What differs between versions. */
struct go_layout {
	uint32_t magic;
	uint8_t flags_at; /* in a function's record */
	uint8_t inlined_size, inlined_name_at;
};

/* Its spans point into @file. */
struct go_table {
	enum go_table_status status;
	const struct elf_file *file;
	const struct go_layout *layout;
	uint8_t pc_unit;
	uint32_t count;	   /* of functions; 0 unless it was read */
	uint64_t text;	   /* functions start at offsets from here */
	uint64_t funcdata; /* likewise their trees of inlined calls; 0 if it was not found */
	struct span names, units, files, values, functions;
};

enum {
	GO_TOP_FRAME = 1, /* Go's tracebacks end here */
	GO_WRITES_SP = 2, /* so its frame sizes may not hold */
	GO_ASSEMBLY = 4,
};

struct go_function {
	const char *name;
	uint64_t start;
	uint32_t size; /* without the padding, or any C code, that follows */
	uint8_t flags;
	/* Private. Each but the last two is an offset in go_table.values, or 0. */
	uint32_t frame_sizes, files, lines, inlined_calls, inlined_tree, unit;
};

struct go_location {
	const char *function, *file; /* the file may be NULL */
	uint32_t line;
};

enum {
	GO_DEEPEST_INLINING = 128
};

/* Sets @table->status, and the rest if that is GO_TABLE_READ. */
void go_table_open(struct go_table *table, struct elf_file *file);

/* @index is below @table->count. False if that entry is not Go's, as in some cgo programs. */
bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far the function has lowered sp since its entry. Negative if that is not known. */
int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address);
/* Innermost first: all but the last were inlined. Returns their number; 0 if they are not known. */
size_t go_locations(const struct go_table *table, const struct go_function *function,
		    uint64_t address, struct go_location locations[GO_DEEPEST_INLINING]);

/* For open.c: where an entry starts, from @table->text. The one at @table->count ends the last. */
uint32_t go_entry_offset(const struct go_table *table, uint32_t index);
/* For open.c: whether @table->funcdata leads to trees that fit their functions. */
bool go_inlining_is_sound(const struct go_table *table);
