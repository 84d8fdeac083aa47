#include "dwarf/units.h"

#include "dwarf/entry.h"

/* Reads what follows the size. False for a version that is not known. */
static bool read_header(struct dwarf_unit *unit, struct cursor *c, uint64_t *abbreviations_at)
{
	struct dwarf_encoding *encoding = &unit->encoding;
	uint8_t type = DW_UT_compile;

	encoding->version = cursor_u16(c);
	if (encoding->version >= 5) {
		type = cursor_u8(c);
		encoding->address_size = cursor_u8(c);
	}
	*abbreviations_at = cursor_word(c, encoding->offset_size);
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(c);
	if (encoding->address_size != sizeof(uint32_t))
		encoding->address_size = sizeof(uint64_t);
	if (type != DW_UT_compile && type != DW_UT_partial)
		unit->id = cursor_u64(c);
	if (type == DW_UT_type || type == DW_UT_split_type)
		cursor_word(c, encoding->offset_size);
	return encoding->version >= 2 && encoding->version <= 5;
}

/* Most units are never hit, so a table is read whole only if it is shared, as dwz makes them. */
static struct perch_error *find_root_layout(struct dwarf_file *opened, struct dwarf_unit *unit,
					    uint64_t offset, uint64_t code)
{
	struct dwarf_encoding encoding = unit->encoding;
	struct map_entry *known = NEED(map_entry(
		&opened->abbreviations, offset << 16 | encoding.version << 8 |
						encoding.address_size << 4 | encoding.offset_size));

	unit->abbreviations = known->pointer;
	if (known->pointer) {
		TRY(abbreviations_read(unit->abbreviations));
		unit->root.layout = abbreviations_find(unit->abbreviations, code);
		return NULL;
	}
	struct abbreviations *table = NEED(arena_new(&opened->arena, struct abbreviations, 1));

	table->bytes = dwarf_file_cursor(opened, DEBUG_ABBREV, offset);
	table->encoding = encoding;
	pthread_mutex_init(&table->lock, NULL);
	unit->abbreviations = known->pointer = table;
	return abbreviations_pick(table, code, &opened->arena, &unit->root.layout);
}

static void read_bases(struct dwarf_unit *unit)
{
	const struct dwarf_entry *root = &unit->root;
	uint64_t size_size = unit->encoding.offset_size == sizeof(uint64_t) ? 12 : 4;

	if (!dwarf_entry_number(root, DW_AT_addr_base, &unit->addresses_at))
		dwarf_entry_number(root, DW_AT_GNU_addr_base, &unit->addresses_at);
	/* A split unit's tables come right after their sections' headers. */
	if (!dwarf_entry_number(root, DW_AT_rnglists_base, &unit->lists_at))
		unit->lists_at = size_size + 8;
	if (unit->encoding.version < 5)
		dwarf_entry_number(root, DW_AT_GNU_dwo_id, &unit->id);
	else if (!dwarf_entry_number(root, DW_AT_str_offsets_base, &unit->strings_at))
		unit->strings_at = size_size + 4;
	dwarf_entry_address(root, DW_AT_low_pc, &unit->base);
}

static struct perch_error *add_unit(struct dwarf_file *opened, struct cursor *rest)
{
	struct dwarf_unit *unit = NEED(arena_new(&opened->arena, struct dwarf_unit, 1));
	const uint8_t *start = rest->pos;
	uint64_t abbreviations_at;

	dwarf_fetch_entry(opened, start);
	uint64_t size = cursor_initial_length(rest, &unit->encoding);
	struct cursor c = cursor_split(rest, MIN(size, cursor_left(rest)));
	bool is_known = read_header(unit, &c, &abbreviations_at);

	if (c.overrun)
		cursor_fail(rest);
	if (c.overrun || !is_known)
		return NULL;
	TRY(find_root_layout(opened, unit, abbreviations_at, cursor_uleb(&c)));
	if (!unit->root.layout)
		return NULL;
	unit->file = opened;
	unit->bytes = (struct span){ start, c.end - start };
	unit->root.unit = unit;
	unit->root.values = c.pos;
	read_bases(unit);
	return vec_push(&opened->units, unit);
}

struct perch_error *dwarf_units_read(struct dwarf_file *opened)
{
	for (int i = DEBUG_FIRST_WHOLE; i < DEBUG_SECTION_COUNT; i++)
		opened->sections[i] = image_fetch(opened->file->image, opened->sections[i]);
	for (struct cursor c = dwarf_file_cursor(opened, DEBUG_INFO, 0); cursor_left(&c);)
		TRY(add_unit(opened, &c));
	return NULL;
}
