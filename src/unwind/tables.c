/* unwind/tables.c: chooses where an address's rule comes from. */
#include "unwind/tables.h"

#include "symbol/jit/jit.h"
#include "unwind/calls.h"
#include "unwind/go.h"
#include "unwind/runtimes.h"
#include "unwind/scan.h"
#include "unwind/stubs.h"

enum {
	ENTRY_CODE_SIZE = 128, /* bytes of a loader's _start, which often has no CFI */
};

static const char *const plt_names[] = { PLT_SECTIONS };

static struct perch_error *load_debug_frame(struct dso_tables *tables, struct dso *dso)
{
	struct elf_section section;
	struct elf_file *debug_file = NULL;

	tables->has_sought_debug_frame = true;
	TRY(elf_file_section(tables->binary, ".debug_frame", &section));
	if (!section.bytes.size)
		TRY(dso_debug_file(dso, &debug_file));
	if (debug_file)
		TRY(elf_file_section(debug_file, ".debug_frame", &section));
	tables->has_lost_debug_file = debug_file && debug_file->image->is_lost;
	tables->debug_frame =
		(struct cfi_table){ .frames = { .bytes = section.bytes }, .is_debug_frame = true };
	return cfi_table_index(&tables->debug_frame);
}

static struct perch_error *load(struct dso_tables *tables, const struct arch *arch, struct dso *dso)
{
	struct elf_file *binary;

	TRY(dso_binary(dso, &binary));
	if (!binary || binary->machine != arch->elf_machine || !binary->is_64_bit ||
	    binary->swap != HOST_IS_BIG_ENDIAN)
		return NULL;
	TRY(dso_go_table(dso, &tables->go));
	tables->binary = binary;
	tables->code = code_of_image(binary->image);
	for (size_t i = 0; i < COUNT_OF(plt_names); i++)
		TRY(elf_file_section(binary, plt_names[i], &tables->plts[i]));
	return cfi_table_load_eh_frame(&tables->eh_frame, binary);
}

static bool find_plt_row(const struct dso_tables *tables, const struct arch *arch, uint64_t address,
			 struct cfi_row *row)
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

static bool is_entry_code(const struct dso_tables *tables, uint64_t address)
{
	uint64_t entry = tables->binary->entry;

	return entry && address - entry < ENTRY_CODE_SIZE &&
	       !cfi_find(&tables->eh_frame, entry, &(struct cfi_entry){});
}

/* glibc ends clone()'s CFI just before the system call, as the child must not use it. */
static bool find_clone_row(const struct dso_tables *tables, const struct arch *arch,
			   uint64_t offset, uint64_t address, struct cfi_row *row)
{
	struct span syscall = arch->unwind.clone_syscall;

	return code_has(&tables->code, offset - syscall.size, syscall) &&
	       cfi_row_find(&tables->eh_frame, address - syscall.size - 1, row);
}

/* For code that no table covers. A caller's @offset is the last byte of its call. */
static void guess_rule(const struct arch *arch, const struct machine_code *code, uint64_t offset,
		       bool is_caller, struct rule *rule, struct cfi_row *row)
{
	if (scan_row(arch, code, offset, is_caller, row))
		*rule = rule_from_row(arch, row);
	rule->trust = TRUST_GUESS;
}

static struct perch_error *find_rule(struct dso_tables *tables, const struct arch *arch,
				     const struct code_position *position, struct rule *rule,
				     struct cfi_row *row)
{
	uint64_t address, offset = position->offset;

	if (!elf_file_address_of(tables->binary, offset, &address))
		return NULL;
	bool found = cfi_row_find(&tables->eh_frame, address, row) ||
		     find_plt_row(tables, arch, address, row);

	/* Some arm64 kernels, and Go, describe their signal trampoline as if it had been called. */
	if ((!found || position->dso->key.kind == DSO_VDSO ||
	     (position->is_caller && !row->is_signal_frame)) &&
	    stub_is_signal_return(arch, tables->binary->image, offset)) {
		stub_signal_row(arch, row);
		found = true;
	}
	if (!found && go_rule_find(tables, arch, position, address, rule, row))
		return NULL;
	if (!found && find_clone_row(tables, arch, offset, address, row)) {
		*rule = (struct rule){ .kind = RULE_CLONE_ROW };
		return NULL;
	}
	if (!found && !tables->has_sought_debug_frame)
		TRY(load_debug_frame(tables, position->dso));
	if (found || cfi_row_find(&tables->debug_frame, address, row))
		*rule = rule_from_row(arch, row);
	else if (tables->binary->image->is_lost || tables->has_lost_debug_file)
		*rule = (struct rule){ .kind = RULE_NONE };
	else if (position->is_caller && call_starts_thread(arch, &tables->code, offset + 1))
		*rule = (struct rule){ .kind = RULE_ROOT };
	else
		guess_rule(arch, &tables->code, offset, position->is_caller, rule, row);
	if (rule->trust == TRUST_GUESS && is_entry_code(tables, address))
		rule->trust = TRUST_STARTS;
	return NULL;
}

/* A jitdump has each piece of code, and may give it a small .eh_frame of its own. */
static struct perch_error *find_jit_rule(const struct arch *arch,
					 const struct code_position *position, struct rule *rule,
					 struct cfi_row *row)
{
	const struct jit_code *code = dso_jit_code(position->dso, position->offset);

	if (!code)
		return NULL;
	AUTO(cfi_table_release)
	struct cfi_table table = {
		.frames = { code->eh_frame, code->symbol.start + ROUND_UP(code->symbol.size, 8) }
	};
	TRY(cfi_table_index(&table));
	if (cfi_row_find(&table, position->offset, row))
		*rule = rule_from_row(arch, row);
	else
		guess_rule(arch, &(struct machine_code){ .bytes = code->bytes },
			   position->offset - code->symbol.start, position->is_caller, rule, row);
	return NULL;
}

struct perch_error *unwind_tables_of(struct unwind_tables *all, const struct arch *arch,
				     struct dso *dso, struct dso_tables **tables)
{
	*tables = NULL;
	if (!dso || (dso->key.kind != DSO_FILE && dso->key.kind != DSO_VDSO))
		return NULL;

	struct map_entry *entry = NEED(map_entry(&all->by_dso, dso->number));

	if (!entry->pointer) {
		entry->pointer = NEED(calloc(1, sizeof(struct dso_tables)));
		TRY(load(entry->pointer, arch, dso));
	}
	if (((struct dso_tables *)entry->pointer)->binary)
		*tables = entry->pointer;
	return NULL;
}

struct perch_error *unwind_tables_find(struct unwind_tables *all, const struct arch *arch,
				       const struct code_position *position, struct rule *rule,
				       struct cfi_row *row)
{
	enum dso_kind kind = position->dso->key.kind;
	const struct symbol *function = NULL;
	struct dso_tables *tables;

	*rule = (struct rule){ .kind = RULE_FRAME_POINTER, .trust = TRUST_GUESS };
	if (kind == DSO_JIT)
		return find_jit_rule(arch, position, rule, row);
	TRY(unwind_tables_of(all, arch, position->dso, &tables));
	if (!tables) {
		if (kind == DSO_FILE || kind == DSO_VDSO)
			*rule = (struct rule){ .kind = RULE_NONE };
		return NULL;
	}
	TRY(find_rule(tables, arch, position, rule, row));
	if (tables->go->status == GO_TABLE_UNREADABLE)
		TRY(dso_symbol(position->dso, position->offset, &function));
	if (function && rule->kind != RULE_SIGNAL_ROW)
		runtime_amend_go(function->name, position->is_caller, rule);
	return NULL;
}

void unwind_tables_release(struct unwind_tables *all)
{
	map_for_each_pointer(struct dso_tables, tables, &all->by_dso) {
		cfi_table_release(&tables->eh_frame);
		cfi_table_release(&tables->debug_frame);
		free(tables);
	}
	map_release(&all->by_dso);
}
