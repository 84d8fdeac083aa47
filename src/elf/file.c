/* elf/file.c: opens an ELF file, and finds its sections, segments and build id. */
#include "elf/file.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/leb128.h"
#include "base/lock.h"
#include "base/text.h"
#include "elf/build_id.h"
#include "elf/limits.h"
#include "elf/unpack.h"

enum {
	MOST_SEGMENTS = 4096,
	NOTES_SEARCHED = 16 << 10 /* of each section or segment */
};

/*
 * A debug file keeps its segments' addresses but not their file offsets, so those are worked out
 * again. Linkers put each segment at the first offset that suits its alignment. But if a segment
 * starts on a page boundary, some linkers also repeat the gap in addresses before it as padding in
 * the file, and then the offset is only a guess.
 */
static void restore_offsets(struct elf_file *file)
{
	const struct elf_segment *first = elf_file_segment(file, PT_LOAD);
	uint64_t end = 0;

	vec_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;
		uint64_t packed = end + (segment->address - end) % segment->alignment;

		segment->offset = segment->address % segment->alignment
					  ? packed
					  : segment->address - first->address;
		file->has_guessed_offsets |= segment->flags & PF_X && segment->offset != packed;
		segment->file_size = segment->memory_size;
		end = segment->offset + segment->memory_size;
	}
}

bool elf_file_fix_code_offset(struct elf_file *file, uint64_t offset, uint64_t size)
{
	static const uint64_t page_sizes[] = { 4 << 10, 16 << 10, 64 << 10 };
	struct elf_segment *code = NULL;

	if (!file->has_guessed_offsets)
		return true;
	vec_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;
		if (segment->flags & PF_X && code)
			return false;
		if (segment->flags & PF_X)
			code = segment;
		else if (segment->offset) /* still a guess */
			segment->file_size = segment->memory_size = 0;
	}
	/* Only a mapping of the whole segment is known to start in the segment's first page. */
	for (size_t i = 0; code && i < COUNT_OF(page_sizes); i++) {
		uint64_t slack = code->address % page_sizes[i];

		if (size &&
		    ROUND_UP(size, page_sizes[i]) ==
			    ROUND_UP(slack + code->memory_size, page_sizes[i]) &&
		    (!i || size % page_sizes[i] == 0)) {
			code->offset = offset + slack;
			return true;
		}
	}
	return false;
}

static struct perch_error *read_segments(struct elf_file *file)
{
	GElf_Shdr text;
	GElf_Phdr p;

	for (int i = 0; gelf_getphdr(file->elf, i, &p); i++) {
		if (i == MOST_SEGMENTS)
			return error_new(NULL, "'%s' has more segments than the limit of %d",
					 file->path, MOST_SEGMENTS);
		TRY(vec_push(&file->segments,
			     (struct elf_segment){ .type = p.p_type,
						   .flags = p.p_flags,
						   .offset = p.p_offset,
						   .address = p.p_vaddr,
						   .file_size = p.p_filesz,
						   .memory_size = p.p_memsz,
						   .alignment = MAX(p.p_align, 1) }));
	}
	file->lacks_code = elf_file_find(file, ".text", &text) && text.sh_type == SHT_NOBITS;
	if (file->lacks_code)
		restore_offsets(file);
	return NULL;
}

static void search_notes(struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (!file->build_id.size)
		file->build_id = elf_build_id_in_notes(
			image_fetch_from(file->image, offset, MIN(size, NOTES_SEARCHED)),
			file->swap);
}

static void read_build_id(struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *s = NULL; !file->build_id.size && (s = elf_nextscn(file->elf, s));)
		if (gelf_getshdr(s, &header) && header.sh_type == SHT_NOTE)
			search_notes(file, header.sh_offset, header.sh_size);
	vec_for_each(segment, &file->segments)
		if (segment->type == PT_NOTE)
			search_notes(file, segment->offset, segment->file_size);
}

/* libelf demands this once. The priority puts it before a program's own constructors. */
__attribute__((constructor(101))) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* libelf reads the section headers as it starts, so they must be in memory by then. */
static Elf *open_headers(struct image *image, GElf_Ehdr *header)
{
	struct span start = image_fetch_from(image, 0, sizeof(*header));
	Elf *first = start.size >= SELFMAG && memcmp(start.data, ELFMAG, SELFMAG) == 0
			     ? elf_memory((char *)start.data, start.size)
			     : NULL;
	bool is_elf = gelf_getehdr(first, header);

	elf_end(first);
	if (!is_elf)
		return NULL;
	/*
	 * A count too large for the ELF header is in section header 0. Section headers come last.
	 */
	if (header->e_shoff)
		image_fetch_from(image, header->e_shoff,
				 header->e_shnum * sizeof(GElf_Shdr) ?: LARGEST_CONTENTS);
	image_fetch_from(image, header->e_phoff, header->e_phnum * sizeof(GElf_Phdr));
	return elf_memory((char *)image->bytes.data, image->bytes.size);
}

static struct perch_error *read_headers(struct elf_file *file)
{
	struct shared_link link;
	struct span names = {};
	GElf_Ehdr header;
	size_t names_index;

	errno = 0;
	file->elf = open_headers(file->image, &header);
	if (!file->elf && errno == ENOMEM)
		return error_no_memory();
	if (!file->elf)
		return error_new(NULL, "'%s' is not an ELF file", file->path);
	file->is_cut_short = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize >
			     file->image->bytes.size;
	file->entry = header.e_entry;
	file->machine = header.e_machine;
	file->type = header.e_type;
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	if (elf_getshdrstrndx(file->elf, &names_index) == 0)
		TRY(elf_file_contents(file, elf_getscn(file->elf, names_index), &names));
	file->section_names = names;
	TRY(read_segments(file));
	read_build_id(file);
	if (file->image->is_lost)
		return error_new(NULL, "'%s' changed as it was opened", file->path);
	if (file->build_id.size || file->segments.count)
		return NULL;
	/* DWARF 5's shared files have their id in no note. */
	TRY(elf_file_shared_link(file, &link));
	if (link.path && !*link.path)
		file->build_id = link.id;
	return NULL;
}

/* Takes over *@image on success, and maybe on failure. */
static struct perch_error *from_image(struct image **image, struct elf_file **file)
{
	AUTO(elf_file_release) struct elf_file *made = NEED(calloc(1, sizeof(*made)));

	pthread_mutex_init(&made->lock, NULL);
	made->image = TAKE(*image);
	made->path = made->image->path;
	made->modified = made->image->status.st_mtim;
	TRY(read_headers(made));
	*file = TAKE(made);
	return NULL;
}

struct perch_error *elf_file_from_bytes(const char *name, struct bytes *bytes,
					struct elf_file **file)
{
	AUTO(image_release) struct image *image = NULL;

	TRY(image_from_bytes(name, bytes, &image));
	return from_image(&image, file);
}

static struct perch_error *open_packed(struct image *packed, enum packing packing,
				       struct elf_file **file)
{
	AUTO(bytes_release) struct bytes plain = {};

	TRY(unpack(packing, image_fetch_from(packed, 0, LARGEST_CONTENTS), 0, &plain));
	if (!plain.size)
		return error_new(NULL,
				 "'%s' is damaged, or unpacks to more than " LARGEST_CONTENTS_TEXT,
				 packed->path);
	return elf_file_from_bytes(packed->path, &plain, file);
}

struct perch_error *elf_file_from_fd(const char *path, int fd, bool copies, struct elf_file **file)
{
	AUTO(image_release) struct image *image = NULL;
	long generation = 0;

	TRY(image_from_fd(path, fd, copies, &image));
	enum packing packing = packing_of(image_fetch_from(image, 0, EI_NIDENT));
	if (packing != PACKING_NONE)
		return open_packed(image, packing, file);
	TRY(from_image(&image, file));
	if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
		memcpy(&(*file)->generation, &generation, sizeof((*file)->generation));
	return NULL;
}

struct perch_error *elf_file_open(const char *path, struct elf_file **file)
{
	AUTO(fd_release) int fd = -1;

	TRY(file_open_regular(path, &fd));
	return elf_file_from_fd(path, fd, false, file);
}

/*
 * GNU's section has a path and an id. DWARF 5's has a version, a flag, a path, and the id with its
 * size.
 */
struct perch_error *elf_file_shared_link(struct elf_file *file, struct shared_link *link)
{
	struct elf_section gnu, standard;

	*link = (struct shared_link){};
	TRY(elf_file_section(file, ".gnu_debugaltlink", &gnu));
	TRY(elf_file_section(file, ".debug_sup", &standard));
	struct span bytes = gnu.bytes.size ? gnu.bytes : standard.bytes;
	struct cursor c = cursor_at(bytes, gnu.bytes.size ? 0 : 3, file->swap);

	if (!bytes.size)
		return NULL;
	link->path = cursor_string(&c);
	if (!gnu.bytes.size)
		cursor_uleb(&c);
	link->id = build_id_of(c.pos, cursor_left(&c));
	return NULL;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	map_for_each_pointer(struct bytes, contents, &file->unpacked) {
		bytes_release(contents);
		free(contents);
	}
	map_release(&file->unpacked);
	vec_release(&file->segments);
	image_free(file->image);
	pthread_mutex_destroy(&file->lock);
	free(file);
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	bool is_found = false;

	/* .bss starts in the last page of its segment's mapping, beyond the segment's own bytes. */
	vec_for_each(segment, &file->segments) {
		uint64_t within = offset - segment->offset;

		if (segment->type != PT_LOAD ||
		    within >= MAX(segment->file_size, segment->memory_size))
			continue;
		*address = segment->address + within;
		is_found = true;
		if (within < segment->file_size)
			break;
	}
	return is_found;
}

static const struct elf_segment *segment_at(const struct elf_file *file, uint64_t address)
{
	vec_for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address, uint64_t size)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (!segment || file->lacks_code)
		return (struct span){};
	uint64_t skipped = address - segment->address;
	return image_fetch_from(file->image, segment->offset + skipped,
				MIN(size, segment->file_size - skipped));
}

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vec_for_each(segment, &file->segments)
		if (segment->type == type)
			return segment;
	return NULL;
}
