#include "dwarf/entry.h"

#include "base/search.h"

enum {
	LARGEST_ENTRY = 6 << 10 /* a root may hold paths and a command line */
};

/* From @start to the end of its unit. */
static struct cursor cursor_in(const struct dwarf_unit *unit, const uint8_t *start)
{
	return cursor_at(unit->bytes, start - unit->bytes.data, unit->file->file->swap);
}

static inline void skip_values(struct cursor *c, const struct dwarf_entry *entry,
			       const struct attribute_layout *end)
{
	size_t size = 0;

	for (const struct attribute_layout *at = entry->layout->attributes; at < end; at++) {
		if (at->size != SIZE_VARIES) {
			size += at->size;
			continue;
		}
		cursor_take(c, size, 1);
		size = 0;
		form_read(c, at->form, entry->unit->encoding);
	}
	cursor_take(c, size, 1);
}

static const struct attribute_layout *find_attribute(const struct dwarf_entry *entry, unsigned name)
{
	for (__auto_type at = entry->layout->attributes; at < entry->layout->end; at++)
		if (at->name == name)
			return at;
	return NULL;
}

bool dwarf_entry_has(const struct dwarf_entry *entry, unsigned name)
{
	return find_attribute(entry, name);
}

bool dwarf_entry_value(const struct dwarf_entry *entry, unsigned name, struct dwarf_value *value)
{
	const struct attribute_layout *attribute = find_attribute(entry, name);

	if (!attribute)
		return false;
	struct cursor c = cursor_in(entry->unit, entry->values);

	skip_values(&c, entry, attribute);
	struct dwarf_value found = form_read(&c, attribute->form, entry->unit->encoding);

	found.number += attribute->constant;
	if (!c.overrun)
		*value = found;
	return !c.overrun;
}

bool dwarf_entry_number(const struct dwarf_entry *entry, unsigned name, uint64_t *number)
{
	struct dwarf_value value;

	if (!dwarf_entry_value(entry, name, &value))
		return false;
	*number = value.number;
	return true;
}

bool dwarf_entry_address(const struct dwarf_entry *entry, unsigned name, uint64_t *address)
{
	const struct dwarf_unit *unit = entry->unit;
	struct dwarf_value value;

	if (!dwarf_entry_value(entry, name, &value))
		return false;
	switch (value.form) {
	case DW_FORM_addr:
		*address = value.number;
		return true;
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		return dwarf_file_word(unit->file, DEBUG_ADDR, unit->addresses_at, value.number,
				       unit->encoding.address_size, address);
	default:
		return false;
	}
}

const char *dwarf_entry_text(const struct dwarf_entry *entry, unsigned name)
{
	const struct dwarf_unit *unit = entry->unit;
	struct dwarf_value value;

	if (!dwarf_entry_value(entry, name, &value))
		return NULL;
	switch (value.form) {
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		if (dwarf_file_word(unit->file, DEBUG_STR_OFFSETS, unit->strings_at, value.number,
				    unit->encoding.offset_size, &value.number))
			value.form = DW_FORM_strp;
	}
	return dwarf_file_fetch_text(unit->file, dwarf_file_string(unit->file, value));
}

/* NULL unless @value is a reference to a place in @unit itself. */
static const uint8_t *place_within(const struct dwarf_unit *unit, struct dwarf_value value)
{
	if (value.form < DW_FORM_ref1 || value.form > DW_FORM_ref_udata ||
	    value.number >= unit->bytes.size)
		return NULL;
	return unit->bytes.data + value.number;
}

/* The place that @value refers to, or NULL. *@unit becomes the unit that holds it. */
static const uint8_t *find_place(const struct dwarf_unit **unit, struct dwarf_value value)
{
	const struct dwarf_file *file = (*unit)->file;

	if (value.form == DW_FORM_GNU_ref_alt || value.form == DW_FORM_ref_sup4 ||
	    value.form == DW_FORM_ref_sup8)
		file = file->shared;
	else if (value.form != DW_FORM_ref_addr)
		return place_within(*unit, value);
	if (!file || value.number >= file->sections[DEBUG_INFO].size)
		return NULL;
	const uint8_t *place = file->sections[DEBUG_INFO].data + value.number;
	size_t count = vec_count_leading(other, &file->units, (*other)->bytes.data <= place);

	if (!count)
		return NULL;
	*unit = file->units.items[count - 1];
	return place;
}

struct perch_error *dwarf_entry_follow(struct dwarf_entry *entry, unsigned name)
{
	const struct dwarf_unit *unit = entry->unit;
	struct dwarf_value value;
	const uint8_t *place =
		dwarf_entry_value(entry, name, &value) ? find_place(&unit, value) : NULL;

	entry->layout = NULL;
	if (!place)
		return NULL;
	struct dwarf_walk walk = { unit, cursor_in(unit, place) };

	TRY(abbreviations_read(unit->abbreviations));
	dwarf_fetch_entry(unit->file, place);
	dwarf_walk_next(&walk, entry);
	return NULL;
}

struct perch_error *dwarf_entry_go_to_origin(struct dwarf_entry *entry)
{
	return dwarf_entry_follow(entry, dwarf_entry_has(entry, DW_AT_abstract_origin)
						 ? DW_AT_abstract_origin
						 : DW_AT_specification);
}

struct perch_error *dwarf_function_name(struct dwarf_entry entry, const char **name)
{
	*name = NULL;
	for (int hops = 0; entry.layout && hops <= MOST_ORIGINS; hops++) {
		const char *mangled = dwarf_entry_text(&entry, DW_AT_linkage_name)
					      ?: dwarf_entry_text(&entry, DW_AT_MIPS_linkage_name);

		*name = mangled ?: *name ?: dwarf_entry_text(&entry, DW_AT_name);
		if (mangled)
			break;
		TRY(dwarf_entry_go_to_origin(&entry));
	}
	return NULL;
}

void dwarf_fetch_entry(const struct dwarf_file *opened, const uint8_t *start)
{
	image_fetch(opened->file->image, (struct span){ start, LARGEST_ENTRY });
}

struct perch_error *dwarf_unit_fetch(const struct dwarf_unit *unit)
{
	image_fetch(unit->file->file->image, unit->bytes);
	return abbreviations_read(unit->abbreviations);
}

struct dwarf_walk dwarf_walk_into(const struct dwarf_entry *parent)
{
	struct dwarf_walk walk = { parent->unit, cursor_in(parent->unit, parent->values) };

	skip_values(&walk.c, parent, parent->layout->end);
	if (!parent->layout->has_children)
		cursor_fail(&walk.c);
	return walk;
}

bool dwarf_walk_next(struct dwarf_walk *walk, struct dwarf_entry *entry)
{
	uint64_t code = cursor_uleb(&walk->c);

	if (!code)
		return false;
	const struct abbreviation *layout = abbreviations_find(walk->unit->abbreviations, code);

	*entry = (struct dwarf_entry){ walk->unit, layout, walk->c.pos };
	if (!layout)
		cursor_fail(&walk->c);
	else if (layout->size == SIZE_VARIES)
		skip_values(&walk->c, entry, layout->end);
	else
		cursor_take(&walk->c, layout->size, 1);
	walk->met_damage |= walk->c.overrun;
	return layout;
}

/* False if the walk is left among the children of @entry. */
static bool go_to_sibling(struct dwarf_walk *walk, const struct dwarf_entry *entry)
{
	struct dwarf_value value;

	if (!entry->layout->has_children)
		return true;
	if (!entry->layout->has_sibling || !dwarf_entry_value(entry, DW_AT_sibling, &value))
		return false;
	const uint8_t *sibling = place_within(walk->unit, value);

	return sibling && sibling > walk->c.pos && cursor_take(&walk->c, sibling - walk->c.pos, 1);
}

void dwarf_walk_skip(struct dwarf_walk *walk, const struct dwarf_entry *entry)
{
	struct dwarf_entry inner;

	for (size_t depth = !go_to_sibling(walk, entry); depth;)
		if (dwarf_walk_next(walk, &inner))
			depth += !go_to_sibling(walk, &inner);
		else
			depth--;
}
