/* dwarf/range_list.c: reads .debug_ranges and .debug_rnglists. */
#include "dwarf/range_list.h"

#include <dwarf.h>

#include "base/leb128.h"

struct range_unit range_unit_of(const struct dwarf_file *file, Dwarf_Die *root)
{
	struct range_unit unit = { .file = file };

	dwarf_cu_info(root->cu, &unit.version, NULL, NULL, NULL, NULL, &unit.address_size,
		      &unit.offset_size);
	dwarf_lowpc(root, &unit.base);
	if (!dwarf_file_number(root, DW_AT_addr_base, &unit.addresses_at))
		dwarf_file_number(root, DW_AT_GNU_addr_base, &unit.addresses_at);
	/* A split unit's offsets come right after the section's header. */
	if (!dwarf_file_number(root, DW_AT_rnglists_base, &unit.offsets_at))
		unit.offsets_at = unit.offset_size == sizeof(uint64_t) ? 20 : 12;
	return unit;
}

static uint64_t read_sized(struct cursor *c, uint8_t size)
{
	return size == sizeof(uint64_t) ? cursor_u64(c) : cursor_u32(c);
}

static uint64_t list_offset(const struct range_unit *unit, const Dwarf_Attribute *attribute)
{
	const struct dwarf_file *file = unit->file;
	struct cursor offsets = dwarf_file_cursor(file, DEBUG_RNGLISTS, unit->offsets_at);
	struct cursor value = dwarf_file_cursor(file, DEBUG_INFO,
						attribute->valp - file->sections[DEBUG_INFO].data);

	if (attribute->form != DW_FORM_rnglistx)
		return read_sized(&value, unit->offset_size);
	cursor_take(&offsets, cursor_uleb(&value), unit->offset_size);
	uint64_t offset = read_sized(&offsets, unit->offset_size);

	return offsets.overrun ? UINT64_MAX : unit->offsets_at + offset;
}

struct range_list range_list_of(const struct range_unit *unit, Dwarf_Die *die)
{
	struct range_list ranges = { .unit = unit };
	Dwarf_Attribute attribute;

	if (!dwarf_highpc(die, &ranges.end) && !dwarf_lowpc(die, &ranges.base))
		return ranges;
	ranges = (struct range_list){ .unit = unit, .base = unit->base };
	if (dwarf_attr(die, DW_AT_ranges, &attribute))
		ranges.list = dwarf_file_cursor(unit->file,
						unit->version >= 5 ? DEBUG_RNGLISTS : DEBUG_RANGES,
						list_offset(unit, &attribute));
	return ranges;
}

static uint64_t read_address(struct range_list *ranges, bool is_index)
{
	const struct range_unit *unit = ranges->unit;
	struct cursor table = dwarf_file_cursor(unit->file, DEBUG_ADDR, unit->addresses_at);

	if (is_index)
		cursor_take(&table, cursor_uleb(&ranges->list), MAX(unit->address_size, 1));
	return read_sized(is_index ? &table : &ranges->list, unit->address_size);
}

static bool next_pair(struct range_list *ranges, uint64_t *start, uint64_t *end)
{
	uint64_t sets_base = ranges->unit->address_size == 8 ? UINT64_MAX : UINT32_MAX, first;

	while ((first = read_address(ranges, false)) == sets_base)
		ranges->base = read_address(ranges, false);
	uint64_t second = read_address(ranges, false);

	*start = ranges->base + first;
	*end = ranges->base + second;
	return first || second;
}

bool range_list_next(struct range_list *ranges, uint64_t *start, uint64_t *end)
{
	struct cursor *c = &ranges->list;
	uint8_t kind;

	if (ranges->end) {
		*start = ranges->base;
		*end = ranges->end;
		ranges->end = 0;
		return true;
	}
	if (ranges->unit->version < 5)
		return next_pair(ranges, start, end) && !c->overrun;
	while ((kind = cursor_u8(c)) == DW_RLE_base_address || kind == DW_RLE_base_addressx)
		ranges->base = read_address(ranges, kind == DW_RLE_base_addressx);
	switch (kind) {
	case DW_RLE_offset_pair:
		*start = ranges->base + cursor_uleb(c);
		*end = ranges->base + cursor_uleb(c);
		break;
	case DW_RLE_start_end:
	case DW_RLE_startx_endx:
		*start = read_address(ranges, kind == DW_RLE_startx_endx);
		*end = read_address(ranges, kind == DW_RLE_startx_endx);
		break;
	case DW_RLE_start_length:
	case DW_RLE_startx_length:
		*start = read_address(ranges, kind == DW_RLE_startx_length);
		*end = *start + cursor_uleb(c);
		break;
	default:
		return false;
	}
	return !c->overrun;
}
