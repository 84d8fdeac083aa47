/* stream/live/synthesize_copies.c: finds the file whose code a process has copied to huge pages. */
#include "stream/live/mapped_file.h"
#include "stream/live/synthesize.h"
#include "symbol/copied_text.h"

bool synthesize_restore_file(struct record_mmap *map, const struct record_mmap *neighbour)
{
	AUTO(fd_release) int fd = mapped_file_open(neighbour);
	AUTO(elf_file_release) struct elf_file *file = NULL;
	struct text_copy copy = { .pid = map->tid, .address = map->start, .size = map->size };

	if (fd >= 0)
		error_free(elf_file_from_fd(neighbour->path, fd, false, &file));
	if (!file)
		return false;
	/* Two segments may share a page of the file, so either may be the neighbour's. */
	vec_for_each(home, &file->segments) {
		uint64_t load_bias =
			neighbour->start - neighbour->file_offset + home->offset - home->address;

		if (home->type != PT_LOAD ||
		    neighbour->file_offset >= home->offset + home->file_size ||
		    neighbour->file_offset + neighbour->size <= home->offset)
			continue;
		vec_for_each(code, &file->segments) {
			uint64_t start = load_bias + code->address;
			uint64_t file_offset = map->start - start + code->offset;

			if (code->type != PT_LOAD || !(code->flags & PF_X) ||
			    start >= map->start + map->size ||
			    start + code->file_size <= map->start)
				continue;
			copy.address = MAX(start, map->start);
			copy.size =
				MIN(start + code->file_size, map->start + map->size) - copy.address;
			copy.offset = copy.address - map->start + file_offset;
			if (text_copy_compare(&copy, file) != COPY_SAME)
				continue;
			struct record_mmap restored = *neighbour;

			restored.start = copy.address;
			restored.size = copy.size;
			restored.file_offset = copy.offset;
			restored.protection = map->protection;
			*map = restored;
			return true;
		}
	}
	return false;
}
