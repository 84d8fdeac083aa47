/* symbol/identity.c: reads build ids from files, from sysfs and from our own vdso. */
#include "symbol/identity.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "elf/build_id.h"
#include "elf/file.h"

struct build_id identity_of_file(const char *path)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;

	error_free(elf_file_open(path, &file));
	return file ? file->build_id : (struct build_id){};
}

uint32_t identity_stamp(const struct elf_file *file)
{
	const size_t blocks = 8, size = file->image->bytes.size;
	uint8_t block[4096];
	size_t length = MIN(size, sizeof(block));
	uint32_t sum = size;

	/* They are evenly spread, so code that moves shows, and so do the symbols at the end. */
	for (size_t i = 0; i < blocks; i++) {
		struct span part =
			image_span(file->image, (size - length) * i / (blocks - 1), length);

		if (!image_copy(file->image, part, block))
			return STAMP_UNKNOWN;
		sum = crc32_z(sum, block, length);
	}
	if (!file->build_id.size)
		sum = hash_mix(sum, clock_timespec_ns(file->modified));
	return MAX(sum >> 8, STAMP_UNKNOWN + 1);
}

/* Allocates nothing: running out of memory would look like having no id, which skips a check. */
static struct build_id identity_in_note_file(const char *path)
{
	AUTO(fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t notes[16 << 10];
	ssize_t size = fd < 0 ? 0 : fd_read_all(fd, notes, sizeof(notes));

	return elf_build_id_in_notes((struct span){ notes, MAX(size, 0) }, false);
}

struct build_id identity_of_kernel(void)
{
	return identity_in_note_file("/sys/kernel/notes");
}

struct build_id identity_of_module(const char *name)
{
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return (struct build_id){};
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	return identity_in_note_file(path);
}

struct perch_error *identity_open_vdso(struct elf_file **file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct bytes copy = {};

	if (!header)
		return NULL;
	/* The section headers come last. */
	bytes_put(&copy, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
	return elf_file_from_bytes("[vdso]", &copy, file);
}

struct build_id identity_of_vdso(void)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;

	error_free(identity_open_vdso(&file));
	return file ? file->build_id : (struct build_id){};
}
