#include "dwarf/file.h"

enum {
	NAME_SIZE = 24
};

static const char names[DEBUG_SECTION_COUNT][NAME_SIZE] = {
	[DEBUG_INFO] = ".debug_info",
	[DEBUG_STR] = ".debug_str",
	[DEBUG_LINE] = ".debug_line",
	[DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_ADDR] = ".debug_addr",
	[DEBUG_LINE_STR] = ".debug_line_str",
	[DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_STR_OFFSETS] = ".debug_str_offsets",
};

struct perch_error *dwarf_file_find_sections(struct dwarf_file *opened, struct elf_file *file,
					     const char *suffix)
{
	char whole[DEBUG_SECTION_COUNT][2 * NAME_SIZE];
	const char *wanted[DEBUG_SECTION_COUNT];

	opened->file = file;
	for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
		stpcpy(stpcpy(whole[i], names[i]), suffix);
		wanted[i] = whole[i];
	}
	return elf_file_lazy_sections(file, wanted, DEBUG_SECTION_COUNT, opened->sections);
}

void dwarf_file_release(struct dwarf_file *opened)
{
	map_for_each_pointer(struct abbreviations, table, &opened->abbreviations)
		abbreviations_release(table);
	map_release(&opened->abbreviations);
	vec_release(&opened->units);
	arena_release(&opened->arena);
	*opened = (struct dwarf_file){};
}

const char *dwarf_file_fetch_text(const struct dwarf_file *opened, const char *text)
{
	for (; opened; opened = opened->shared)
		text = image_fetch_text(opened->file->image, text);
	return text;
}

const char *dwarf_file_string(const struct dwarf_file *opened, struct dwarf_value value)
{
	switch (value.form) {
	case DW_FORM_string:
		return value.bytes;
	case DW_FORM_strp:
		return elf_text_at(opened->sections[DEBUG_STR], value.number);
	case DW_FORM_line_strp:
		return elf_text_at(opened->sections[DEBUG_LINE_STR], value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return opened->shared
			       ? elf_text_at(opened->shared->sections[DEBUG_STR], value.number)
			       : NULL;
	default:
		return NULL;
	}
}

bool dwarf_file_word(const struct dwarf_file *opened, enum debug_section which, uint64_t offset,
		     uint64_t index, uint8_t size, uint64_t *word)
{
	struct cursor c = dwarf_file_cursor(opened, which, offset);

	cursor_take(&c, index, size);
	*word = cursor_word(&c, size);
	return !c.overrun;
}
