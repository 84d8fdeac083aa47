/* elf/sections.c: finds a file's sections, and unpacks those that are compressed. */
#include "base/lock.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/text.h"
#include "elf/file.h"
#include "elf/limits.h"
#include "elf/unpack.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* older <elf.h> lacks the name */
	BYTES_WORTH_A_THREAD = 32 << 10
};

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	return elf_text_at(file->section_names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_find(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t count = 0;

	elf_getshdrnum(file->elf, &count);
	for (size_t i = count; i > 1; i--) {
		Elf_Scn *section = elf_getscn(file->elf, i - 1);

		if (!gelf_getshdr(section, header))
			continue;
		const char *found = elf_file_section_name(file, header);
		const char *old_style = text_after(found, ".z");

		if (text_equals(found, name) || (old_style && text_equals(old_style, name + 1)))
			return section;
	}
	return NULL;
}

bool elf_file_has_section(struct elf_file *file, const char *name)
{
	HOLD(&file->lock);
	GElf_Shdr header;

	return elf_file_find(file, name, &header) && header.sh_type != SHT_NOBITS;
}

/* Reads the header before compressed contents: the standard one, or that of .zdebug sections. */
static enum packing read_packing(const struct elf_file *file, const GElf_Shdr *header,
				 struct cursor *c, uint64_t *size)
{
	if (!(header->sh_flags & SHF_COMPRESSED)) {
		c->swap = !HOST_IS_BIG_ENDIAN;
		cursor_u32(c);
		*size = cursor_u64(c);
		return PACKING_DEFLATE;
	}
	uint32_t type = cursor_u32(c);

	if (file->is_64_bit)
		cursor_u32(c);
	*size = file->is_64_bit ? cursor_u64(c) : cursor_u32(c);
	cursor_take(c, 1, file->is_64_bit ? 8 : 4);
	return type == COMPRESSED_WITH_ZSTD ? PACKING_ZSTD : PACKING_DEFLATE;
}

struct unpacking {
	struct elf_file *file;
	GElf_Shdr header;
	struct span packed;
	struct bytes *plain;
	uint64_t claimed_size;
};

typedef VEC(struct unpacking) unpackings;

static struct perch_error *unpack_section(void *all, size_t i, size_t worker UNUSED)
{
	struct unpacking *section = &((unpackings *)all)->items[i];
	struct elf_file *file = section->file;
	size_t size = section->packed.size;
	AUTO(memory_release) void *copy = NEED(malloc(size));
	struct cursor c = cursor_over(copy, size, file->swap);

	memory_use_huge_pages(copy, size);
	memory_populate(copy, size);
	if (!image_copy(file->image, section->packed, copy))
		return NULL;
	enum packing packing = read_packing(file, &section->header, &c, &section->claimed_size);

	return section->claimed_size
		       ? unpack(packing, cursor_rest(&c), section->claimed_size, section->plain)
		       : NULL;
}

static struct perch_error *unpack_all(unpackings *all)
{
	size_t large = 0;

	vec_for_each(section, all)
		large += section->packed.size >= BYTES_WORTH_A_THREAD;
	if (large > 1)
		TRY(pool_for_each(all->count, unpack_section, all));
	for (size_t i = 0; large <= 1 && i < all->count; i++)
		TRY(unpack_section(all, i, 0));
	vec_for_each(section, all)
		if (section->claimed_size && !section->plain->size)
			note(section->file->image->notes, NOTE_WARNING,
			     "section %.40s of '%s' is left out: it %s",
			     elf_file_section_name(section->file, &section->header),
			     section->file->path,
			     section->claimed_size < LARGEST_CONTENTS
				     ? "is damaged"
				     : "unpacks past the limit of " LARGEST_CONTENTS_TEXT);
	return NULL;
}

/* A section that has yet to be unpacked is added to @due, and is empty until then. */
static struct perch_error *find_contents(struct elf_file *file, Elf_Scn *section, unpackings *due,
					 struct span *contents)
{
	GElf_Shdr header;

	*contents = (struct span){};
	if (!section || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return NULL;
	struct span stored = image_span(file->image, header.sh_offset, header.sh_size);

	if (!stored.size || (!(header.sh_flags & SHF_COMPRESSED) &&
			     !text_after(elf_file_section_name(file, &header), ".zdebug"))) {
		*contents = stored;
		return NULL;
	}

	struct map_entry *entry = NEED(map_entry(&file->unpacked, elf_ndxscn(section)));
	if (!entry->pointer) {
		entry->pointer = NEED(calloc(1, sizeof(struct bytes)));
		TRY(vec_push(due, (struct unpacking){ .file = file,
						      .header = header,
						      .packed = stored,
						      .plain = entry->pointer }));
	}
	*contents = bytes_span(entry->pointer);
	return NULL;
}

static struct perch_error *lazy_contents(struct elf_file *file, Elf_Scn *const *sections,
					 size_t count, struct span *contents)
{
	AUTO(vec_release) unpackings due = {};

	for (size_t i = 0; i < count; i++)
		TRY(find_contents(file, sections[i], &due, &contents[i]));
	TRY(unpack_all(&due));
	for (size_t i = 0; due.count && i < count; i++)
		TRY(find_contents(file, sections[i], &due, &contents[i]));
	return NULL;
}

struct perch_error *elf_file_contents(struct elf_file *file, Elf_Scn *section,
				      struct span *contents)
{
	TRY(lazy_contents(file, &section, 1, contents));
	*contents = image_fetch(file->image, *contents);
	return NULL;
}

Elf_Data *elf_file_table(struct elf_file *file, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) ||
	    !image_fetch(file->image, image_span(file->image, header.sh_offset, header.sh_size))
		     .size)
		return NULL;
	return elf_getdata(section, NULL);
}

struct perch_error *elf_file_lazy_sections(struct elf_file *file, const char *const *names,
					   size_t count, struct span *bytes)
{
	HOLD(&file->lock);
	Elf_Scn *sections[count];
	GElf_Shdr header;

	for (size_t i = 0; i < count; i++)
		sections[i] = elf_file_find(file, names[i], &header);
	return lazy_contents(file, sections, count, bytes);
}

struct perch_error *elf_file_section(struct elf_file *file, const char *name,
				     struct elf_section *section)
{
	HOLD(&file->lock);
	GElf_Shdr header;
	Elf_Scn *found = elf_file_find(file, name, &header);

	section->address = found ? header.sh_addr : 0;
	return elf_file_contents(file, found, &section->bytes);
}
