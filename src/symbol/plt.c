/*
 * symbol/plt.c: names the entries of the procedure linkage table.
 *
 * On x86 and arm64 an entry is named for the GOT slot that it jumps through, which holds for
 * any linker's order and entry size. Elsewhere entries follow the order of their relocations.
 */
#include <inttypes.h>

#include "base/lock.h"
#include "base/text.h"
#include "symbol/elf_symbols.h"

struct plt {
	struct elf_file *file;
	const struct table *symbols;
	struct arena *names;
	struct map slots; /* a GOT slot's address to the name of what goes there, or NULL */
	struct table stubs;
	uint64_t got; /* what %ebx holds in i386 code */
};

static void plt_release(struct plt *plt)
{
	map_release(&plt->slots);
	table_release(&plt->stubs);
}

static bool read_relocation(Elf_Data *data, uint32_t type, int i, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (type == SHT_RELA)
		return gelf_getrela(data, i, relocation);
	if (!gelf_getrel(data, i, &plain))
		return false;
	*relocation =
		(GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info, .r_addend = 0 };
	return true;
}

/* On i386 it is in the slot itself. */
static uint64_t resolver_address(const struct plt *plt, const GElf_Rela *relocation)
{
	if (plt->file->machine != EM_386)
		return relocation->r_addend;
	struct span slot = elf_file_bytes_at(plt->file, relocation->r_offset, sizeof(uint32_t));
	struct cursor c = cursor_over(slot.data, slot.size, plt->file->swap);

	return cursor_u32(&c);
}

static bool fills_got(const struct elf_file *file, uint32_t type)
{
	switch (file->machine) {
	case EM_X86_64:
		return type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE;
	case EM_386:
		return type == R_386_GLOB_DAT || type == R_386_IRELATIVE;
	default:
		return file->machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE;
	}
}

static const char *target_of(const struct plt *plt, Elf_Data *symbols, struct span names,
			     const GElf_Rela *relocation)
{
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info)) { /* an IFUNC, known only by its resolver */
		uint64_t address = resolver_address(plt, relocation);
		const struct table_entry *resolver = table_find(plt->symbols, address);

		return resolver && resolver->start == address ? resolver->name : NULL;
	}
	if (!gelf_getsym(symbols, GELF_R_SYM(relocation->r_info), &symbol) || !symbol.st_name)
		return NULL;
	return elf_text_at(names, symbol.st_name);
}

/* With @only_got, passes over the many relocations that are of no use here. */
static struct perch_error *read_slots(struct plt *plt, const char *section_name, bool only_got)
{
	GElf_Shdr header, symbols_header = {};
	Elf_Data *data = elf_file_table(plt->file, elf_file_find(plt->file, section_name, &header));
	struct span names;
	GElf_Rela relocation;

	if (!data)
		return NULL;
	Elf_Scn *section = elf_getscn(plt->file->elf, header.sh_link);
	Elf_Data *symbols = elf_file_table(plt->file, section);

	gelf_getshdr(section, &symbols_header);
	TRY(elf_file_contents(plt->file, elf_getscn(plt->file->elf, symbols_header.sh_link),
			      &names));
	for (int i = 0; read_relocation(data, header.sh_type, i, &relocation); i++) {
		if (only_got && !fills_got(plt->file, GELF_R_TYPE(relocation.r_info)))
			continue;
		NEED(map_entry(&plt->slots, relocation.r_offset))->pointer =
			(void *)target_of(plt, symbols, names, &relocation);
	}
	return NULL;
}

static struct perch_error *add_stub(struct plt *plt, uint64_t address, uint32_t size,
				    const char *name)
{
	uint64_t offset = address;

	if (!name) {
		elf_file_offset_of(plt->file, address, &offset);
		name = NEED(arena_printf(plt->names, "offset_%#" PRIx64, offset));
	}
	return vec_push(&plt->stubs.entries, (struct table_entry){ .start = address,
								   .name = name,
								   .size = size,
								   .rank = UINT8_MAX,
								   .is_stub = true });
}

/*
 * Looks for `jmp *slot(%rip)`, or on i386 `jmp *slot` or `jmp *slot(%ebx)`. It may follow endbr64,
 * a prefix or a move of the index.
 */
static const struct map_entry *x86_slot(const struct plt *plt, struct cursor entry,
					uint64_t address)
{
	for (; cursor_left(&entry) >= 6; cursor_u8(&entry), address++) {
		struct cursor jump = entry;
		uint16_t opcode = cursor_u16(&jump);
		uint32_t operand = cursor_u32(&jump);
		const struct map_entry *slot = NULL;

		if (plt->file->machine == EM_X86_64 && opcode == 0x25ff)
			slot = map_find(&plt->slots, address + 6 + (int32_t)operand);
		else if (plt->file->machine == EM_386 && (opcode == 0x25ff || opcode == 0xa3ff))
			slot = map_find(&plt->slots,
					(uint32_t)(operand + (opcode == 0xa3ff ? plt->got : 0)));
		if (slot)
			return slot;
	}
	return NULL;
}

static struct perch_error *add_x86_stubs(struct plt *plt, const GElf_Shdr *header, struct cursor c)
{
	/* Static programs have short entries, and do not say so. */
	bool is_short = header->sh_entsize == 8 || (cursor_left(&c) >= 8 && c.pos[0] == 0xff &&
						    memcmp(c.pos + 6, "\x66\x90", 2) == 0);
	uint32_t size = is_short ? 8 : 16;

	for (uint64_t address = header->sh_addr; cursor_left(&c) >= size; address += size) {
		const struct map_entry *slot = x86_slot(plt, cursor_split(&c, size), address);

		if (slot)
			TRY(add_stub(plt, address, size, slot->pointer));
	}
	return NULL;
}

/* An entry is [bti c;] adrp x16, page; ldr x17, [x16, offset]; and more, up to the next one. */
static struct perch_error *add_arm64_stubs(struct plt *plt, const GElf_Shdr *header,
					   struct cursor c)
{
	const uint32_t bti_c = 0xd503245f;
	uint32_t before = 0, adrp = cursor_u32(&c);

	for (uint64_t address = header->sh_addr; cursor_left(&c); address += 4) {
		uint32_t load = cursor_u32(&c);

		if ((adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
			uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
			uint64_t page = (address & ~0xfffULL) + (int64_t)(int32_t)(pages << 11) * 2;
			const struct map_entry *slot =
				map_find(&plt->slots, page + (load >> 10 & 0xfff) * 8ULL);
			uint64_t start = before == bti_c ? address - 4 : address;

			if (slot) {
				TRY(add_stub(plt, start, header->sh_addr + header->sh_size - start,
					     slot->pointer));
				plt->stubs.entries.items[plt->stubs.entries.count - 1]
					.is_open_ended = true;
			}
		}
		before = adrp;
		adrp = load;
	}
	return NULL;
}

static struct perch_error *add_stubs_in_order(struct plt *plt, const GElf_Shdr *header)
{
	static const struct {
		uint16_t machine;
		uint8_t header_size, entry_size;
	} layouts[] = { { EM_ARM, 20, 12 }, { EM_S390, 32, 32 }, { EM_RISCV, 32, 16 } };

	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		uint64_t size = layouts[i].entry_size, all = size * plt->slots.entries.count;
		uint64_t address = header->sh_addr + header->sh_size - all;

		/* With any other size it is not the layout that we know. */
		if (layouts[i].machine != plt->file->machine ||
		    (header->sh_size != all && header->sh_size != all + layouts[i].header_size))
			continue;
		vec_for_each(slot, &plt->slots.entries) {
			TRY(add_stub(plt, address, size, slot->pointer));
			address += size;
		}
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

	struct cursor c = cursor_over(code.data, code.size, HOST_IS_BIG_ENDIAN);
	if (plt->file->machine == EM_X86_64 || plt->file->machine == EM_386)
		return add_x86_stubs(plt, &header, c);
	if (plt->file->machine == EM_AARCH64)
		return add_arm64_stubs(plt, &header, c);
	if (text_equals(name, ".plt") || text_equals(name, ".plt.sec"))
		return add_stubs_in_order(plt, &header);
	return NULL;
}

struct perch_error *elf_symbols_add_plt(struct elf_file *file, struct arena *names,
					struct table *table)
{
	static const char *const sections[] = { PLT_SECTIONS };
	HOLD(&file->lock);
	AUTO(plt_release) struct plt plt = { .file = file, .symbols = table, .names = names };
	GElf_Shdr header;

	TRY(read_slots(&plt, ".rela.plt", false));
	TRY(read_slots(&plt, ".rel.plt", false));
	if (elf_file_find(file, ".plt.got", &header) || elf_file_find(file, ".iplt", &header) ||
	    file->machine == EM_X86_64)
		TRY(read_slots(&plt, file->machine == EM_386 ? ".rel.dyn" : ".rela.dyn", true));
	if (elf_file_find(file, ".got.plt", &header) || elf_file_find(file, ".got", &header))
		plt.got = header.sh_addr;
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		TRY(add_section(&plt, sections[i]));
	vec_for_each(stub, &plt.stubs.entries)
		TRY(vec_push(&table->entries, *stub));
	return table_finish(table);
}
