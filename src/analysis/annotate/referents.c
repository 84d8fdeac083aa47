#include "analysis/annotate/referents.h"

#include <inttypes.h>

#include "base/lock.h"
#include "elf/symtab.h"
#include "symbol/demangle.h"
#include "symbol/elf_symbols.h"

enum {
	LONGEST_REPEATED_NAME = 32 /* that each jump within its function shows */
};

/* A slot of the GOT gets either a symbol of another file, or an address in this one. */
struct got_slot {
	const char *name;
	uint64_t address;
};

struct file_names {
	struct elf_section got, plt_got;
	struct map slots; /* by address */
	bool has_variables;
	struct table variables;
	struct arena arena;
};

static bool is_in_section(const struct elf_section *section, uint64_t address)
{
	return address - section->address < section->bytes.size;
}

static bool is_in_got(const struct file_names *names, uint64_t address)
{
	return is_in_section(&names->got, address) || is_in_section(&names->plt_got, address);
}

static struct perch_error *read_slots(struct file_names *names, struct elf_file *file,
				      const char *section_name)
{
	uint32_t tls_offset = arch_from_elf(file->machine)->tls_offset_relocation;
	struct elf_relocations relocations;
	GElf_Rela relocation;
	HOLD(&file->lock);

	TRY(elf_relocations_open(&relocations, file, section_name));
	while (elf_relocations_next(&relocations, &relocation)) {
		if (!is_in_got(names, relocation.r_offset))
			continue;
		struct got_slot slot = {
			.name = elf_relocations_name(&relocations, &relocation) ?: "",
			.address = GELF_R_TYPE(relocation.r_info) == tls_offset
					   ? 0
					   : relocation.r_addend,
		};

		NEED(map_entry(&names->slots, relocation.r_offset))->pointer =
			NEED(arena_copy(&names->arena, &slot, sizeof(slot)));
	}
	return NULL;
}

static struct perch_error *names_of(struct referents *referents, struct elf_file *file,
				    struct file_names **names)
{
	struct map_entry *known = NEED(map_entry(&referents->files, (uintptr_t)file));

	*names = known->pointer;
	if (*names)
		return NULL;
	*names = known->pointer = NEED(calloc(1, sizeof(**names)));
	if (!file->is_64_bit)
		return NULL;
	TRY(elf_file_section(file, ".got", &(*names)->got));
	TRY(elf_file_section(file, ".got.plt", &(*names)->plt_got));
	TRY(read_slots(*names, file, ".rela.dyn"));
	return read_slots(*names, file, ".rela.plt");
}

static struct perch_error *symbol_at(const struct function_code *code, uint64_t address,
				     struct referent *referent)
{
	uint64_t offset = code->symbol->start + (address - code->address);

	if (address - code->address < code->bytes.size)
		referent->symbol = code->symbol;
	else if (code->dso->key.kind == DSO_KERNEL ||
		 (code->file && elf_file_offset_of(code->file, address, &offset)))
		TRY(dso_function(code->dso, offset, &referent->symbol));
	if (referent->symbol)
		referent->offset = offset - referent->symbol->start;
	return NULL;
}

static void print_name(struct output *out, const char *name, uint64_t distance, const char *suffix)
{
	output_text(out, " <");
	output_name(out, name, 0);
	if (distance)
		output_printf(out, "+%#" PRIx64, distance);
	output_printf(out, "%s>", suffix);
}

static struct perch_error *print_mangled(struct output *out, const char *name, uint64_t distance,
					 const char *suffix)
{
	AUTO(memory_release) char *plain = NULL;

	TRY(demangle_or_fail(name, &plain));
	print_name(out, plain ?: name, distance, suffix);
	return NULL;
}

static struct perch_error *print_slot(const struct file_names *names,
				      const struct function_code *code, uint64_t address,
				      struct output *out, struct referent *referent)
{
	const struct map_entry *relocated = map_find(&names->slots, address);
	struct span bytes = elf_file_bytes_at(code->file, address, sizeof(uint64_t));
	struct cursor contents = cursor_over(bytes.data, bytes.size, code->file->swap);
	struct got_slot slot =
		relocated ? *(struct got_slot *)relocated->pointer
			  : (struct got_slot){ .name = "", .address = cursor_u64(&contents) };

	referent->is_through_got = true;
	if (*slot.name) {
		TRY(print_mangled(out, slot.name, 0, "@got"));
	} else if (slot.address) {
		TRY(symbol_at(code, slot.address, referent));
		if (referent->symbol)
			print_name(out, referent->symbol->name, referent->offset, "@got");
	}
	return NULL;
}

/* A variable that starts as zero has no offset in the file, so the dso cannot name it. */
static struct perch_error *print_variable(struct file_names *names,
					  const struct function_code *code, uint64_t address,
					  struct output *out)
{
	if (!names->has_variables) {
		struct elf_file *debug;

		names->has_variables = true;
		TRY(dso_debug_file(code->dso, &debug));
		TRY(elf_symbols_add(debug ?: code->file, SHT_SYMTAB, &names->variables));
		if (!names->variables.entries.count)
			TRY(elf_symbols_add(code->file, SHT_DYNSYM, &names->variables));
		TRY(table_finish(&names->variables));
	}
	const struct table_entry *entry = table_find(&names->variables, address);

	return entry ? print_mangled(out, entry->name, address - entry->start, "") : NULL;
}

struct perch_error *referents_print(struct referents *referents, const struct function_code *code,
				    uint64_t address, struct output *out, struct referent *referent)
{
	struct file_names *names = NULL;
	uint64_t offset;

	*referent = (struct referent){};
	output_hex(out, address, 0, ' ');
	if (code->file)
		TRY(names_of(referents, code->file, &names));
	if (names && is_in_got(names, address))
		return print_slot(names, code, address, out, referent);
	TRY(symbol_at(code, address, referent));
	if (referent->symbol == code->symbol &&
	    (code->symbol->is_unnamed || strlen(code->symbol->name) > LONGEST_REPEATED_NAME))
		output_printf(out, " <+0x%" PRIx64 ">", referent->offset);
	else if (referent->symbol)
		print_name(out, referent->symbol->name, referent->offset, "");
	else if (names && !elf_file_offset_of(code->file, address, &offset))
		return print_variable(names, code, address, out);
	return NULL;
}

void referents_release(struct referents *referents)
{
	map_for_each_pointer(struct file_names, names, &referents->files) {
		map_release(&names->slots);
		table_release(&names->variables);
		arena_release(&names->arena);
		free(names);
	}
	map_release(&referents->files);
}
