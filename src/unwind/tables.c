/* unwind/tables.c: chooses where an address's rule comes from. */
#include "unwind/tables.h"

#include "symbol/binary.h"
#include "symbol/jit.h"
#include "unwind/arm64_scan.h"
#include "unwind/stubs.h"

enum {
	ENTRY_CODE_SIZE = 128, /* of a loader's _start, which often has no entry of its own */
	SYSCALL_SIZE = 2,      /* on x86-64 */
};

static const char *const plt_names[] = { PLT_SECTIONS };

struct object_tables {
	struct elf_file *binary; /* NULL if it is out of reach, or for another architecture */
	struct cfi_table eh_frame, debug_frame;
	bool has_sought_debug_frame, has_lost_debug_file;
	struct elf_section plts[COUNT_OF(plt_names)];
};

/* Segments, unlike sections, survive any stripping. */
static struct perch_error *load_eh_frame(struct elf_file *binary, struct cfi_table *table)
{
	const struct elf_segment *header = elf_file_segment(binary, PT_GNU_EH_FRAME);
	struct elf_section section;

	if (header)
		table->header = (struct cfi_section){ elf_file_bytes_at(binary, header->address,
									header->file_size),
						      header->address };
	TRY(elf_file_section(binary, ".eh_frame", &section));
	if (!section.bytes.size && header) {
		section.address = cfi_header_target(&table->header);
		section.bytes = elf_file_bytes_at(binary, section.address, UINT64_MAX);
	}
	table->frames = (struct cfi_section){ section.bytes, section.address };
	return cfi_table_index(table);
}

static struct perch_error *load_debug_frame(struct object_tables *tables, struct object *object)
{
	struct elf_section section;
	struct elf_file *debug_file = NULL;

	tables->has_sought_debug_frame = true;
	TRY(elf_file_section(tables->binary, ".debug_frame", &section));
	if (!section.bytes.size)
		TRY(object_debug_file(object, &debug_file));
	if (debug_file)
		TRY(elf_file_section(debug_file, ".debug_frame", &section));
	tables->has_lost_debug_file = debug_file && debug_file->image->is_lost;
	tables->debug_frame = (struct cfi_table){ { section.bytes }, .is_debug_frame = true };
	return cfi_table_index(&tables->debug_frame);
}

static struct perch_error *load(struct object_tables *tables, const struct unwind_arch *arch,
				struct object *object)
{
	struct elf_file *binary;

	TRY(object_binary(object, &binary));
	if (!binary || binary->machine != arch->elf_machine || !binary->is_64_bit ||
	    binary->swap != HOST_IS_BIG_ENDIAN)
		return NULL;
	tables->binary = binary;
	for (size_t i = 0; i < COUNT_OF(plt_names); i++)
		TRY(elf_file_section(binary, plt_names[i], &tables->plts[i]));
	return load_eh_frame(binary, &tables->eh_frame);
}

static bool find_plt_row(const struct object_tables *tables, const struct unwind_arch *arch,
			 uint64_t address, struct row *row)
{
	for (size_t i = 0; i < COUNT_OF(plt_names); i++) {
		uint64_t within = address - tables->plts[i].address;

		if (within < tables->plts[i].bytes.size) {
			stub_plt_row(arch, tables->plts[i].bytes, within, row);
			return true;
		}
	}
	return false;
}

static bool is_entry_code(const struct elf_file *binary, uint64_t address)
{
	return binary->entry && address - binary->entry < ENTRY_CODE_SIZE;
}

/* glibc ends clone()'s entry just before the system call, as the child must not use it. */
static bool find_clone_row(const struct object_tables *tables, const struct unwind_arch *arch,
			   uint64_t address, struct row *row)
{
	struct span code = elf_file_bytes_at(tables->binary, address - SYSCALL_SIZE, SYSCALL_SIZE);

	return arch == &unwind_x86_64 && code.size >= SYSCALL_SIZE &&
	       memcmp(code.data, "\x0f\x05", SYSCALL_SIZE) == 0 &&
	       row_find(&tables->eh_frame, address - SYSCALL_SIZE - 1, row);
}

static struct perch_error *find_rule(struct object_tables *tables, const struct unwind_arch *arch,
				     struct object *object, uint64_t offset, struct rule *rule,
				     struct row *row)
{
	uint64_t address;

	if (!elf_file_address_of(tables->binary, offset, &address))
		return NULL;
	bool found = row_find(&tables->eh_frame, address, row) ||
		     find_plt_row(tables, arch, address, row);

	/* Some arm64 kernels describe their trampoline as if it had been called. */
	if ((!found || object->key.kind == OBJECT_VDSO) &&
	    stub_is_signal_return(arch, tables->binary->image, offset)) {
		stub_signal_row(arch, row);
		found = true;
	}
	if (!found && find_clone_row(tables, arch, address, row)) {
		rule->kind = RULE_CLONE_ROW;
		return NULL;
	}
	if (!found && !tables->has_sought_debug_frame)
		TRY(load_debug_frame(tables, object));
	found = found || row_find(&tables->debug_frame, address, row);
	if (!found && (tables->binary->image->is_lost || tables->has_lost_debug_file))
		rule->kind = RULE_NONE;
	else if (!found && is_entry_code(tables->binary, address))
		rule->kind = RULE_ROOT;
	else if (found ||
		 (arch == &unwind_arm64 && arm64_scan_row(tables->binary->image, offset, row)))
		*rule = rule_from_row(arch, row);
	return NULL;
}

/* A jitdump may give each piece of code a small .eh_frame of its own. */
static struct perch_error *find_jit_rule(const struct unwind_arch *arch, struct object *object,
					 uint64_t offset, struct rule *rule, struct row *row)
{
	const struct jit_code *code = object_jit_code(object, offset);

	if (!code || !code->eh_frame.size)
		return NULL;
	AUTO(cfi_table_release)
	struct cfi_table table = { { code->eh_frame,
				     code->symbol.start + ROUND_UP(code->symbol.size, 8) } };
	TRY(cfi_table_index(&table));
	if (row_find(&table, offset, row))
		*rule = rule_from_row(arch, row);
	return NULL;
}

struct perch_error *unwind_tables_find(struct unwind_tables *all, const struct unwind_arch *arch,
				       struct object *object, uint64_t offset, struct rule *rule,
				       struct row *row)
{
	*rule = (struct rule){ RULE_FRAME_POINTER };
	if (object->key.kind == OBJECT_JIT)
		return find_jit_rule(arch, object, offset, rule, row);
	if (object->key.kind != OBJECT_FILE && object->key.kind != OBJECT_VDSO)
		return NULL;

	struct map_entry *entry = NEED(map_entry(&all->by_object, object->number));

	if (!entry->pointer) {
		entry->pointer = NEED(calloc(1, sizeof(struct object_tables)));
		TRY(load(entry->pointer, arch, object));
	}
	struct object_tables *tables = entry->pointer;

	if (tables->binary)
		return find_rule(tables, arch, object, offset, rule, row);
	rule->kind = RULE_NONE;
	return NULL;
}

void unwind_tables_release(struct unwind_tables *all)
{
	vec_for_each(entry, &all->by_object.entries) {
		struct object_tables *tables = entry->pointer;

		if (!tables)
			continue;
		cfi_table_release(&tables->eh_frame);
		cfi_table_release(&tables->debug_frame);
		free(tables);
	}
	map_release(&all->by_object);
}
