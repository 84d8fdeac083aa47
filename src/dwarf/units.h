/* dwarf/units.h: lists the units of .debug_info. */
#pragma once

#include "dwarf/file.h"

/*
 * Fills @opened->units, once its sections are found, and reads only the header and root entry of
 * each. Damage ends the list early, and is no error.
 */
MUST_USE struct perch_error *dwarf_units_read(struct dwarf_file *opened);

/* Whether it was compiled, and holds not just a type or what other units import. */
static inline bool dwarf_unit_is_compiled(const struct dwarf_unit *unit)
{
	return unit->root.layout->tag == DW_TAG_compile_unit ||
	       unit->root.layout->tag == DW_TAG_skeleton_unit;
}
