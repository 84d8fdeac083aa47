/* dwarf/split_unit.c: joins a split unit to its skeleton. */
#include "dwarf/split_unit.h"

#include "dwarf/entry.h"
#include "dwarf/units.h"

static uint32_t index_word(struct cursor c, uint64_t position)
{
	cursor_take(&c, position, sizeof(uint32_t));
	return cursor_u32(&c);
}

/* The unit's row in a package's hash table, from 1; or 0. */
static uint32_t package_row(struct cursor table, uint64_t slots, uint64_t id)
{
	struct cursor ids = cursor_split(&table, slots * sizeof(id));

	for (uint64_t i = 0, slot = id; i < slots && !table.overrun; i++, slot += id >> 32 | 1) {
		uint32_t row = index_word(table, slot & (slots - 1));
		struct cursor c = ids;

		cursor_take(&c, slot & (slots - 1), sizeof(id));
		if (!row || cursor_u64(&c) == id)
			return row;
	}
	return 0;
}

/* Narrows a package's sections to the share of one unit. False if it has none. */
static bool take_share(struct dwarf_file *package, struct span index, uint64_t id)
{
	static const struct {
		uint32_t column;
		enum debug_section section;
	} shared[] = { { 1, DEBUG_INFO },
		       { 3, DEBUG_ABBREV },
		       { 6, DEBUG_STR_OFFSETS },
		       { 8,
			 DEBUG_RNGLISTS } }; /* macros before DWARF 5, which has no such section */
	struct cursor c = cursor_over(index.data, index.size, package->file->swap);

	cursor_u32(&c); /* the version */
	uint64_t columns = cursor_u32(&c), rows = cursor_u32(&c), slots = cursor_u32(&c);
	uint64_t row = package_row(c, slots, id);

	cursor_take(&c, slots, sizeof(id) + sizeof(uint32_t));
	for (uint64_t i = 0; i < columns && index_word(c, i); i++)
		for (size_t n = 0; n < COUNT_OF(shared); n++) {
			if (shared[n].column != index_word(c, i))
				continue;
			struct cursor share = dwarf_file_cursor(package, shared[n].section,
								index_word(c, row * columns + i));

			package->sections[shared[n].section] =
				cursor_span(&share, index_word(c, (rows + row) * columns + i));
		}
	return row;
}

/* One of the sections of @skeleton's file, from @offset on. */
static struct span lent(const struct dwarf_unit *skeleton, enum debug_section which,
			uint64_t offset)
{
	struct cursor c = dwarf_file_cursor(skeleton->file, which, offset);

	return cursor_rest(&c);
}

struct perch_error *split_unit_open(struct split_unit *split, struct elf_file *file,
				    const struct dwarf_unit *skeleton)
{
	struct span *sections = split->file.sections;
	struct elf_section index;
	uint64_t ranges_at = 0;

	TRY(elf_file_section(file, ".debug_cu_index", &index));
	TRY(dwarf_file_find_sections(&split->file, file, ".dwo"));
	dwarf_entry_number(&skeleton->root, DW_AT_GNU_ranges_base, &ranges_at);
	sections[DEBUG_ADDR] = lent(skeleton, DEBUG_ADDR, skeleton->addresses_at);
	sections[DEBUG_RANGES] = lent(skeleton, DEBUG_RANGES, ranges_at);
	if (!index.bytes.size || take_share(&split->file, index.bytes, skeleton->id))
		TRY(dwarf_units_read(&split->file));
	vec_for_each(unit, &split->file.units)
		if (dwarf_unit_is_compiled(*unit) && (*unit)->id == skeleton->id) {
			(*unit)->base = skeleton->base;
			split->unit = *unit;
			return NULL;
		}
	dwarf_file_release(&split->file);
	return NULL;
}
