/* dwarf/abbreviations.h: the layouts of DWARF's entries, from .debug_abbrev. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/vec.h"
#include "dwarf/form.h"

struct attribute_layout {
	uint16_t name, form;
	int32_t size;	   /* or SIZE_VARIES */
	uint32_t constant; /* of DW_FORM_implicit_const */
};

struct abbreviation {
	uint64_t code;
	const struct attribute_layout *attributes, *end;
	int32_t size; /* of all its values, or SIZE_VARIES */
	uint16_t tag;
	bool has_children, has_sibling;
	bool has_code; /* DW_AT_low_pc or DW_AT_ranges */
};

/* One table, which units may share. Set @bytes, @encoding and @lock, and zero the rest. */
struct abbreviations {
	struct cursor bytes;
	struct dwarf_encoding encoding;
	pthread_mutex_t lock;
	atomic_bool is_read;
	VEC(struct abbreviation) all; /* by code */
	struct arena arena;
};

/* Reads the table, the first time. Safe on any thread. */
MUST_USE struct perch_error *abbreviations_read(struct abbreviations *table);
/* Reads only that of @code, into @arena. *@found is left alone if there is none. */
MUST_USE struct perch_error *abbreviations_pick(const struct abbreviations *table, uint64_t code,
						struct arena *arena,
						const struct abbreviation **found);
const struct abbreviation *abbreviations_search(const struct abbreviations *table, uint64_t code);
void abbreviations_release(struct abbreviations *table);

/* In a table that has been read; NULL if there is none. Compilers count from 1. */
static inline const struct abbreviation *abbreviations_find(const struct abbreviations *table,
							    uint64_t code)
{
	if (likely(code - 1 < table->all.count && table->all.items[code - 1].code == code))
		return &table->all.items[code - 1];
	return abbreviations_search(table, code);
}
