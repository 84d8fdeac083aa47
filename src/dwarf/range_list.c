/* dwarf/range_list.c: reads .debug_ranges and .debug_rnglists. */
#include "dwarf/range_list.h"

struct range_list range_list_of(const struct dwarf_entry *entry)
{
	const struct dwarf_unit *unit = entry->unit;
	struct range_list ranges = { .unit = unit };
	struct dwarf_value value;

	if (dwarf_entry_address(entry, DW_AT_low_pc, &ranges.base) &&
	    dwarf_entry_value(entry, DW_AT_high_pc, &value)) {
		if (!dwarf_entry_address(entry, DW_AT_high_pc, &ranges.end))
			ranges.end = ranges.base + value.number;
		return ranges;
	}
	ranges.base = unit->base;
	if (!dwarf_entry_value(entry, DW_AT_ranges, &value))
		return ranges;
	if (value.form == DW_FORM_rnglistx) {
		if (!dwarf_file_word(unit->file, DEBUG_RNGLISTS, unit->lists_at, value.number,
				     unit->encoding.offset_size, &value.number))
			return ranges;
		value.number += unit->lists_at;
	}
	ranges.list = dwarf_file_cursor(unit->file,
					unit->encoding.version >= 5 ? DEBUG_RNGLISTS : DEBUG_RANGES,
					value.number);
	return ranges;
}

static uint64_t read_address(struct range_list *ranges, bool is_index)
{
	const struct dwarf_unit *unit = ranges->unit;
	uint64_t address;

	if (!is_index)
		return cursor_word(&ranges->list, unit->encoding.address_size);
	dwarf_file_word(unit->file, DEBUG_ADDR, unit->addresses_at, cursor_uleb(&ranges->list),
			unit->encoding.address_size, &address);
	return address;
}

static bool next_pair(struct range_list *ranges, uint64_t *start, uint64_t *end)
{
	uint64_t sets_base = ranges->unit->encoding.address_size == 8 ? UINT64_MAX : UINT32_MAX,
		 first;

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
	if (ranges->unit->encoding.version < 5)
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
