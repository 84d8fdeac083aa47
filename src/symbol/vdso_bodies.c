/*
 * symbol/vdso_bodies.c: in many x86 kernels, __vdso_clock_gettime and its like only jump to a
 * function that does the work and has no symbol. That function gets their name.
 */
#include "symbol/elf_symbols.h"

enum {
	LARGEST_ENTRY = 16, /* endbr64, a few moves, and the jump */
	/* Version 1, and then 32-bit numbers; those of the table count from the header. */
	USUAL_ENCODING = 0x3b031b01
};

/* Where the next function starts, by the sorted table of .eh_frame_hdr; 0 if none starts here. */
static uint64_t end_of_function(const struct elf_section *index, uint64_t start)
{
	struct cursor c = cursor_over(index->bytes.data, index->bytes.size, HOST_IS_BIG_ENDIAN);

	if (cursor_u32(&c) != USUAL_ENCODING)
		return 0;
	cursor_take(&c, 2, sizeof(uint32_t));
	for (uint64_t before = 0; cursor_left(&c); cursor_u32(&c)) {
		uint64_t next = index->address + (int32_t)cursor_u32(&c);

		if (before == start && !c.overrun)
			return next;
		before = next;
	}
	return 0;
}

struct perch_error *elf_symbols_add_vdso_bodies(struct elf_file *file, struct table *table)
{
	const struct arch *arch = arch_from_elf(file->machine);
	AUTO(table_release) struct table bodies = {};
	struct elf_section index;

	if (!arch->vdso_has_jump_stubs)
		return NULL;
	TRY(elf_file_section(file, ".eh_frame_hdr", &index));
	vec_for_each(entry, &table->entries) {
		if (entry->size < arch->call_sizes[0] || entry->size > LARGEST_ENTRY)
			continue;
		uint64_t start = elf_branch_target(file, entry->start + entry->size, FLOW_JUMP);
		uint64_t end = start ? end_of_function(&index, start) : 0;

		if (end > start && !table_find(table, start))
			TRY(vec_push(&bodies.entries, (struct table_entry){ .start = start,
									    .name = entry->name,
									    .size = end - start,
									    .rank = entry->rank }));
	}
	vec_for_each(body, &bodies.entries)
		TRY(vec_push(&table->entries, *body));
	return table_finish(table);
}
