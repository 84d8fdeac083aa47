#include "elf/build_id.h"

#include <elf.h>

struct build_id elf_build_id_in_notes(struct span notes, bool swap)
{
	struct cursor c = cursor_over(notes.data, notes.size, swap);
	struct build_id id = {};

	while (cursor_left(&c) && !id.size) {
		uint64_t name_size = cursor_u32(&c);
		uint64_t size = cursor_u32(&c);
		uint32_t type = cursor_u32(&c);
		const void *name = cursor_take(&c, ROUND_UP(name_size, 4), 1);
		const void *bytes = cursor_take(&c, size, 1);

		if (!c.overrun && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			id = build_id_of(bytes, size);
		cursor_take(&c, -size % 4, 1);
	}
	return id;
}
