/* symbol/elf_file.c: maps an ELF file, and finds its sections, segments and build id. */
#include "symbol/elf_file.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/file.h"
#include "base/leb128.h"
#include "base/text.h"
#include "symbol/identity.h"
#include "symbol/lock.h"
#include "symbol/unpack.h"

enum {
	COMPRESSED_WITH_ZSTD = 2 /* older <elf.h> lacks the name */
};

static struct span slice(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (offset > file->image.size || size > file->image.size - offset)
		return (struct span){};
	return (struct span){ file->image.data + offset, size };
}

/*
 * A debug file keeps its segments' addresses but not their offsets. Linkers put each segment at
 * the first offset that suits its alignment, so those can be worked out again.
 */
static void restore_offsets(struct elf_file *file, uint64_t alignment)
{
	uint64_t end = 0;

	vec_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;
		segment->offset = end + (segment->address - end) % alignment;
		segment->file_size = segment->memory_size;
		end = segment->offset + segment->memory_size;
	}
}

static struct perch_error *read_segments(struct elf_file *file)
{
	uint64_t alignment = 1;
	GElf_Shdr text;
	GElf_Phdr p;

	for (int i = 0; gelf_getphdr(file->elf, i, &p); i++) {
		TRY(vec_push(&file->segments,
			     (struct elf_segment){ p.p_type, p.p_flags, p.p_offset, p.p_vaddr,
						   p.p_filesz, p.p_memsz }));
		if (p.p_type == PT_LOAD && p.p_flags & PF_X)
			alignment = MAX(p.p_align, 1);
	}
	file->lacks_code = elf_file_find(file, ".text", &text) && text.sh_type == SHT_NOBITS;
	if (file->lacks_code)
		restore_offsets(file, alignment);
	return NULL;
}

static void read_build_id(struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *s = NULL; !file->build_id.size && (s = elf_nextscn(file->elf, s));)
		if (gelf_getshdr(s, &header) && header.sh_type == SHT_NOTE)
			file->build_id = identity_in_notes(
				slice(file, header.sh_offset, header.sh_size), file->swap);
	vec_for_each(segment, &file->segments)
		if (!file->build_id.size && segment->type == PT_NOTE)
			file->build_id = identity_in_notes(
				slice(file, segment->offset, segment->file_size), file->swap);
}

/* libelf demands this once. The priority puts it before a program's own constructors. */
__attribute__((constructor(101))) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct perch_error *read_headers(struct elf_file *file)
{
	struct shared_link link;
	GElf_Ehdr header;

	if (file->image.size >= SELFMAG && memcmp(file->image.data, ELFMAG, SELFMAG) == 0)
		file->elf = elf_memory((char *)file->image.data, file->image.size);
	if (!file->elf || !gelf_getehdr(file->elf, &header))
		return error_new(NULL, "'%s' is not an ELF file", file->path);
	file->machine = header.e_machine;
	file->type = header.e_type;
	file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	file->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	TRY(read_segments(file));
	read_build_id(file);
	if (file->build_id.size || file->segments.count)
		return NULL;
	/* DWARF 5's shared files have their id in no note. */
	TRY(elf_file_shared_link(file, &link));
	if (link.path && !*link.path)
		file->build_id = link.id;
	return NULL;
}

static struct perch_error *new_file(const char *path, struct elf_file **file)
{
	*file = NEED(calloc(1, sizeof(**file)));
	pthread_mutex_init(&(*file)->lock, NULL);
	(*file)->path = NEED(strdup(path));
	return NULL;
}

struct perch_error *elf_file_from_bytes(const char *name, struct bytes *image,
					struct elf_file **file)
{
	AUTO(bytes_release) struct bytes owned = *image;
	AUTO(elf_file_release) struct elf_file *made = NULL;

	*image = (struct bytes){};
	TRY(bytes_check(&owned));
	TRY(new_file(name, &made));
	made->image = (struct span){ TAKE(owned.data), owned.size };
	TRY(read_headers(made));
	*file = TAKE(made);
	return NULL;
}

static struct perch_error *copy_image(struct elf_file *file, int fd, size_t size)
{
	uint8_t *copy = NEED(malloc(size));

	file->image = (struct span){ copy, size };
	if (pread(fd, copy, size, 0) != (ssize_t)size)
		return error_new(NULL, "cannot read all of '%s'", file->path);
	return NULL;
}

static struct perch_error *map_image(struct elf_file *file, int fd, size_t size)
{
	/* Writable, as libelf may change section headers in place. */
	void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	if (image == MAP_FAILED)
		return error_os(errno, NULL, "cannot map '%s'", file->path);
	file->image = (struct span){ image, size };
	file->is_mapped = true;
	return NULL;
}

struct perch_error *elf_file_from_fd(const char *path, int fd, bool copies, struct elf_file **file)
{
	AUTO(elf_file_release) struct elf_file *made = NULL;
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) < 0 || !status.st_size)
		return error_new(NULL, "'%s' is empty", path);
	TRY(new_file(path, &made));
	TRY((copies ? copy_image : map_image)(made, fd, status.st_size));
	if (packing_of(made->image) != PACKING_NONE) {
		AUTO(bytes_release) struct bytes plain = {};

		TRY(unpack(packing_of(made->image), made->image, 0, &plain));
		return elf_file_from_bytes(path, &plain, file);
	}
	made->device = status.st_dev;
	made->inode = status.st_ino;
	made->modified = status.st_mtim;
	if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
		memcpy(&made->generation, &generation, sizeof(made->generation));
	TRY(read_headers(made));
	*file = TAKE(made);
	return NULL;
}

struct perch_error *elf_file_open(const char *path, struct elf_file **file)
{
	AUTO(fd_release) int fd = -1;

	TRY(file_open_regular(path, &fd));
	return elf_file_from_fd(path, fd, false, file);
}

/* GNU's section has a path and an id. DWARF 5's puts a version and a flag first, and sizes the id.
 */
struct perch_error *elf_file_shared_link(struct elf_file *file, struct shared_link *link)
{
	struct elf_section gnu, standard;

	*link = (struct shared_link){};
	TRY(elf_file_section(file, ".gnu_debugaltlink", &gnu));
	TRY(elf_file_section(file, ".debug_sup", &standard));
	struct span bytes = gnu.bytes.size ? gnu.bytes : standard.bytes;
	struct cursor c = cursor_over(bytes.data, bytes.size, file->swap);

	if (!bytes.size)
		return NULL;
	cursor_take(&c, gnu.bytes.size ? 0 : 3, 1);
	link->path = cursor_string(&c);
	if (!gnu.bytes.size)
		cursor_uleb(&c);
	link->id.size = MIN(cursor_left(&c), BUILD_ID_MAX);
	memcpy(link->id.bytes, c.pos, link->id.size);
	return NULL;
}

uint32_t elf_file_checksum(const struct elf_file *file)
{
	return crc32_z(0, file->image.data, file->image.size);
}

static bool has_inode(const struct elf_file *file, const struct stat *status)
{
	return status->st_dev == file->device && status->st_ino == file->inode;
}

bool elf_file_is(const struct elf_file *file, const struct stat *status)
{
	return has_inode(file, status) && (size_t)status->st_size == file->image.size &&
	       status->st_mtim.tv_sec == file->modified.tv_sec &&
	       status->st_mtim.tv_nsec == file->modified.tv_nsec;
}

bool elf_file_was_overwritten(const struct elf_file *file)
{
	struct stat status;

	return file->is_mapped && stat(file->path, &status) == 0 && has_inode(file, &status) &&
	       !elf_file_is(file, &status);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	vec_for_each(entry, &file->unpacked.entries) {
		if (entry->pointer)
			bytes_release(entry->pointer);
		free(entry->pointer);
	}
	map_release(&file->unpacked);
	vec_release(&file->segments);
	if (file->is_mapped)
		munmap((void *)file->image.data, file->image.size);
	else
		free((void *)file->image.data);
	pthread_mutex_destroy(&file->lock);
	free(file->path);
	free(file);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) < 0)
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_find(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;
		const char *found = elf_file_section_name(file, header);
		const char *old_style = text_after(found, ".z");

		if (text_equals(found, name) || (old_style && text_equals(old_style, name + 1)))
			return section;
	}
	return NULL;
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

struct perch_error *elf_file_contents(struct elf_file *file, Elf_Scn *section,
				      struct span *contents)
{
	GElf_Shdr header;

	*contents = (struct span){};
	if (!section || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
		return NULL;
	*contents = slice(file, header.sh_offset, header.sh_size);
	if (!(header.sh_flags & SHF_COMPRESSED) &&
	    !text_after(elf_file_section_name(file, &header), ".zdebug"))
		return NULL;

	struct map_entry *entry = NEED(map_entry(&file->unpacked, elf_ndxscn(section)));
	if (!entry->pointer) {
		struct cursor c = cursor_over(contents->data, contents->size, file->swap);
		uint64_t size;
		enum packing packing = read_packing(file, &header, &c, &size);

		entry->pointer = NEED(calloc(1, sizeof(struct bytes)));
		TRY(unpack(packing, (struct span){ c.pos, cursor_left(&c) }, size, entry->pointer));
	}
	const struct bytes *plain = entry->pointer;
	*contents = bytes_span(plain);
	return NULL;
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

bool elf_file_has_section(struct elf_file *file, const char *name)
{
	HOLD(&file->lock);
	GElf_Shdr header;

	return elf_file_find(file, name, &header) && header.sh_type != SHT_NOBITS;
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

struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (!segment || file->lacks_code)
		return (struct span){};
	uint64_t skipped = address - segment->address;
	return slice(file, segment->offset + skipped, segment->file_size - skipped);
}

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vec_for_each(segment, &file->segments)
		if (segment->type == type)
			return segment;
	return NULL;
}
