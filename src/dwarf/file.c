/*
 * dwarf/file.c: shows libdw a stand-in for a file, whose sections point into our memory.
 *
 * Given the file itself, libdw would map it, decompress every section, and open any path that it
 * names, be that a FIFO or a device.
 */
#include "dwarf/file.h"

#include <errno.h>

enum {
	NAME_SIZE = 24,
	LARGEST_ENTRY = 6 << 10 /* a root may hold paths and a command line */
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

struct stand_in {
	Elf64_Ehdr header;
	struct {
		Elf64_Shdr none, debug[DEBUG_SECTION_COUNT], names;
	} sections;
	char names[sizeof(names)];
};

struct perch_error *dwarf_file_find_sections(struct dwarf_file *opened, struct elf_file *file,
					     const char *suffix)
{
	opened->file = file;
	for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
		char name[2 * NAME_SIZE];

		stpcpy(stpcpy(name, names[i]), suffix);
		TRY(elf_file_lazy_section(file, name, &opened->sections[i]));
	}
	return NULL;
}

static void set_byte_order(void *bytes, size_t size, Elf_Type type, unsigned order)
{
	Elf_Data data = { .d_buf = bytes, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	elf64_xlatetof(&data, &data, order);
}

static void make_stand_in(struct stand_in *made, bool swap)
{
	unsigned order = swap != HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;

	made->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct stand_in, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = DEBUG_SECTION_COUNT + 2,
		.e_shstrndx = DEBUG_SECTION_COUNT + 1,
	};
	for (int i = 0; i < DEBUG_SECTION_COUNT; i++)
		made->sections.debug[i] =
			(Elf64_Shdr){ .sh_name = i * NAME_SIZE, .sh_type = SHT_PROGBITS };
	made->sections.names = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					     .sh_offset = offsetof(struct stand_in, names),
					     .sh_size = sizeof(names) };
	memcpy(made->names, names, sizeof(names));
	set_byte_order(&made->header, sizeof(made->header), ELF_T_EHDR, order);
	set_byte_order(&made->sections, sizeof(made->sections), ELF_T_SHDR, order);
}

static void fetch_at(const struct dwarf_file *opened, const void *start, size_t size)
{
	for (; opened; opened = opened->shared)
		image_fetch(opened->file->image, (struct span){ start, size });
}

/* The next unit's offset, or 0 after the last. */
static Dwarf_Off next_unit(const struct dwarf_file *opened, Dwarf_Off offset)
{
	Dwarf_Off next;

	if (dwarf_nextcu(opened->dwarf, offset, &next, NULL, NULL, NULL, NULL) || next <= offset)
		return 0;
	return MIN(next, opened->sections[DEBUG_INFO].size);
}

static void fetch_roots(const struct dwarf_file *opened)
{
	struct span info = opened->sections[DEBUG_INFO];
	Dwarf_Off offset = 0;

	do
		fetch_at(opened, info.data + offset, LARGEST_ENTRY);
	while ((offset = next_unit(opened, offset)));
}

struct perch_error *dwarf_file_start(struct dwarf_file *opened)
{
	opened->stand_in = NEED(calloc(1, sizeof(*opened->stand_in)));
	make_stand_in(opened->stand_in, opened->file->swap);
	opened->elf = NEED(elf_memory((char *)opened->stand_in, sizeof(*opened->stand_in)));
	for (int i = 0; i < DEBUG_SECTION_COUNT; i++) {
		Elf_Scn *section = elf_getscn(opened->elf, i + 1);
		/* Some versions of libdw read the one, some the other. */
		Elf_Data *views[] = { NEED(elf_getdata(section, NULL)),
				      NEED(elf_rawdata(section, NULL)) };
		struct span *bytes = &opened->sections[i];

		if (i >= DEBUG_FIRST_WHOLE)
			*bytes = image_fetch(opened->file->image, *bytes);
		for (size_t n = 0; n < COUNT_OF(views); n++) {
			views[n]->d_buf = (void *)bytes->data;
			views[n]->d_size = bytes->size;
		}
	}
	errno = 0;
	opened->dwarf = dwarf_begin_elf(opened->elf, DWARF_C_READ, NULL);
	if (!opened->dwarf && errno == ENOMEM)
		return error_no_memory();
	if (opened->dwarf && opened->sections[DEBUG_INFO].size)
		fetch_roots(opened);
	return NULL;
}

void dwarf_file_release(struct dwarf_file *opened)
{
	dwarf_end(opened->dwarf);
	elf_end(opened->elf);
	free(opened->stand_in);
	*opened = (struct dwarf_file){};
}

void dwarf_file_fetch_unit(const struct dwarf_file *opened, Dwarf_Die *root)
{
	Dwarf_Off at = dwarf_dieoffset(root), end = next_unit(opened, at - dwarf_cuoffset(root));

	fetch_at(opened, root->addr, MAX(end, at) - at);
}

void dwarf_file_fetch_entry(const struct dwarf_file *opened, const Dwarf_Die *die)
{
	fetch_at(opened, die->addr, LARGEST_ENTRY);
}

const char *dwarf_file_fetch_text(const struct dwarf_file *opened, const char *text)
{
	for (; opened; opened = opened->shared)
		text = image_fetch_text(opened->file->image, text);
	return text;
}

const char *dwarf_file_text(const struct dwarf_file *opened, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_file_fetch_text(opened, dwarf_formstring(dwarf_attr(die, name, &attribute)));
}
