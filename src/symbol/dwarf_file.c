/*
 * symbol/dwarf_file.c: opens a file for libdw.
 *
 * libdw would decompress every debug section, though most of their bytes describe variables, and
 * before 0.189 it knows no zstd. So it is shown only the sections that we need, already plain.
 */
#include "symbol/dwarf_file.h"

#include "base/file.h"
#include "base/text.h"
#include "symbol/lock.h"

static bool is_needed(const char *kind)
{
	static const char *const needed[] = { "abbrev",	     "addr",   "info",	   "line",
					      "line_str",    "ranges", "rnglists", "str",
					      "str_offsets", "types" };

	for (size_t i = 0; i < COUNT_OF(needed); i++)
		if (text_equals(kind, needed[i]))
			return true;
	return false;
}

static struct perch_error *show_plain(Elf_Scn *section, struct elf_file *file)
{
	GElf_Shdr header;
	struct span plain = {};

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
		return NULL;
	const char *kind = text_after(elf_file_section_name(file, &header), ".debug_");
	/* Some versions of libdw read the one, some the other. */
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	if (!kind || !views[0] || !views[1])
		return NULL;
	if (is_needed(kind))
		TRY(elf_file_contents(file, elf_getscn(file->elf, elf_ndxscn(section)), &plain));
	header.sh_flags &= ~SHF_COMPRESSED;
	if (!gelf_update_shdr(section, &header))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(views); i++) {
		views[i]->d_buf = (void *)plain.data;
		views[i]->d_size = plain.size;
	}
	return NULL;
}

/* For a file that is gone, or was never on disk. A copy, as its headers will be changed. */
static struct perch_error *open_copy(struct dwarf_file *opened, const struct elf_file *file)
{
	bytes_put(&opened->copy, file->image.data, file->image.size);
	TRY(bytes_check(&opened->copy));
	opened->elf = elf_memory((char *)opened->copy.data, opened->copy.size);
	return NULL;
}

struct perch_error *dwarf_file_open(struct dwarf_file *opened, struct elf_file *file)
{
	HOLD(&file->lock);
	AUTO(fd_release) int fd = -1;
	struct stat status;

	/* libdw learns from the descriptor where to look for .dwo and .dwp files. */
	error_free(file_open_regular(file->path, &fd));
	if (fd >= 0 && fstat(fd, &status) == 0 && elf_file_is(file, &status))
		opened->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	else
		TRY(open_copy(opened, file));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(opened->elf, section));)
		TRY(show_plain(section, file));
	if (opened->elf) {
		opened->dwarf = dwarf_begin_elf(opened->elf, DWARF_C_READ, NULL);
		elf_cntl(opened->elf, ELF_C_FDDONE);
	}
	return NULL;
}

void dwarf_file_release(struct dwarf_file *opened)
{
	dwarf_end(opened->dwarf);
	elf_end(opened->elf);
	bytes_release(&opened->copy);
}
