/* symbol/plt.c: names each PLT entry after the function whose GOT slot it jumps through. */
#include <inttypes.h>

#include "base/lock.h"
#include "base/text.h"
#include "elf/symtab.h"
#include "symbol/elf_symbols.h"

struct plt {
	struct elf_file *file;
	const struct arch_plt *layout;
	const struct table *symbols;
	struct arena *names;
	struct map slots; /* a GOT slot's address to the name of what goes there, or NULL */
	struct table stubs;
	uint64_t got_address;
};

static void plt_release(struct plt *plt)
{
	map_release(&plt->slots);
	table_release(&plt->stubs);
}

static uint64_t resolver_address(const struct plt *plt, const GElf_Rela *relocation)
{
	if (!plt->layout->has_implicit_addends)
		return relocation->r_addend;
	struct span slot = elf_file_bytes_at(plt->file, relocation->r_offset, sizeof(uint32_t));
	struct cursor c = cursor_over(slot.data, slot.size, plt->file->swap);

	return cursor_u32(&c);
}

static bool fills_got(const struct arch_plt *layout, uint32_t type)
{
	return type && (type == layout->got_relocations[0] || type == layout->got_relocations[1]);
}

static const char *target_of(const struct plt *plt, const struct elf_relocations *relocations,
			     const GElf_Rela *relocation)
{
	if (GELF_R_SYM(relocation->r_info))
		return elf_relocations_name(relocations, relocation);

	/* An IFUNC is known only by its resolver. */
	uint64_t address = resolver_address(plt, relocation);
	const struct table_entry *resolver = table_find(plt->symbols, address);

	return resolver && resolver->start == address ? resolver->name : NULL;
}

/* With @only_got, passes over the many relocations that are of no use here. */
static struct perch_error *read_slots(struct plt *plt, const char *section_name, bool only_got)
{
	struct elf_relocations relocations;
	GElf_Rela relocation;

	TRY(elf_relocations_open(&relocations, plt->file, section_name));
	while (elf_relocations_next(&relocations, &relocation)) {
		if (only_got && !fills_got(plt->layout, GELF_R_TYPE(relocation.r_info)))
			continue;
		NEED(map_entry(&plt->slots, relocation.r_offset))->pointer =
			(void *)target_of(plt, &relocations, &relocation);
	}
	return NULL;
}

static struct perch_error *add_stub(struct plt *plt, const struct plt_entry *entry)
{
	const char *name = entry->slot->pointer;
	uint64_t offset = entry->address;

	if (!name) {
		elf_file_offset_of(plt->file, entry->address, &offset);
		name = NEED(arena_printf(plt->names, "offset_%#" PRIx64, offset));
	}
	return vec_push(&plt->stubs.entries,
			(struct table_entry){ .start = entry->address,
					      .name = name,
					      .size = entry->size,
					      .rank = UINT8_MAX,
					      .is_open_ended = entry->is_open_ended,
					      .is_stub = true });
}

static struct perch_error *find_entries_in_order(const struct arch_plt *layout,
						 const struct plt_section *section,
						 plt_entries *found)
{
	uint64_t all = layout->entry_size * section->slots->entries.count;
	struct plt_entry entry = { .address = section->address + section->code.size - all,
				   .size = layout->entry_size };

	/* With any other size it is not the layout that we know. */
	if (section->code.size != all && section->code.size != all + layout->header_size)
		return NULL;
	vec_for_each(slot, &section->slots->entries) {
		entry.slot = slot;
		TRY(vec_push(found, entry));
		entry.address += entry.size;
	}
	return NULL;
}

static struct perch_error *add_section(struct plt *plt, const char *name)
{
	GElf_Shdr header;
	struct span code;

	TRY(elf_file_contents(plt->file, elf_file_find(plt->file, name, &header), &code));
	if (!code.size)
		return NULL;
	/* What no entry covers is the way into the dynamic linker. */
	if (text_equals(name, ".plt") && header.sh_flags & SHF_EXECINSTR)
		TRY(vec_push(&plt->stubs.entries, (struct table_entry){ .start = header.sh_addr,
									.name = name,
									.size = code.size,
									.is_open_ended = true }));

	AUTO(vec_release) plt_entries found = {};
	struct plt_section section = { .code = code,
				       .address = header.sh_addr,
				       .entry_size = header.sh_entsize,
				       .got_address = plt->got_address,
				       .slots = &plt->slots };

	if (plt->layout->find_entries)
		TRY(plt->layout->find_entries(&section, &found));
	else if (text_equals(name, ".plt") || text_equals(name, ".plt.sec"))
		TRY(find_entries_in_order(plt->layout, &section, &found));
	vec_for_each(entry, &found)
		TRY(add_stub(plt, entry));
	return NULL;
}

struct perch_error *elf_symbols_add_plt(struct elf_file *file, struct arena *names,
					struct table *table)
{
	static const char *const sections[] = { PLT_SECTIONS };
	HOLD(&file->lock);
	const struct arch_plt *layout = &arch_from_elf(file->machine)->plt;
	AUTO(plt_release)
	struct plt plt = { .file = file, .layout = layout, .symbols = table, .names = names };
	GElf_Shdr header;

	TRY(read_slots(&plt, ".rela.plt", false));
	TRY(read_slots(&plt, ".rel.plt", false));
	if (elf_file_find(file, ".plt.got", &header) || elf_file_find(file, ".iplt", &header) ||
	    layout->always_uses_got)
		TRY(read_slots(&plt, layout->has_implicit_addends ? ".rel.dyn" : ".rela.dyn",
			       true));
	if (elf_file_find(file, ".got.plt", &header) || elf_file_find(file, ".got", &header))
		plt.got_address = header.sh_addr;
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		TRY(add_section(&plt, sections[i]));
	vec_for_each(stub, &plt.stubs.entries)
		TRY(vec_push(&table->entries, *stub));
	return table_finish(table);
}
