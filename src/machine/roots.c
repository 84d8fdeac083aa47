#include "machine/roots.h"

#include "base/text.h"
#include "unwind/call_sites.h"
#include "unwind/scan.h"

enum {
	WORD = 8,
	NO_SIZE = 1, /* no frame is that small */
};

/* Only the main thread's stack can be told from other memory. It may have grown since its MMAP. */
static bool is_on_own_stack(const struct guess *guess)
{
	uint64_t sp = guess->state->registers[guess->state->arch->unwind.sp];
	const struct mapping *next = maps_next(guess->process->maps, sp);

	return next && next->start <= sp + LARGEST_STACK &&
	       text_equals(next->dso->key.path, "[stack]");
}

static struct perch_error *code_of(const struct guess *guess, frame_id id,
				   struct dso_tables **tables, uint64_t *offset)
{
	const struct frame *frame = &guess->unwinder->resolver->frames.all.items[id];

	*offset = frame->offset;
	return unwind_tables_of(&guess->unwinder->tables, guess->state->arch, frame->dso, tables);
}

/* The frame's size by its instructions, to compare with the size by its CFI; or NO_SIZE. */
static struct perch_error *scan_size(const struct guess *guess, uint64_t *size)
{
	const struct arch *arch = guess->state->arch;
	const struct rule *rule = &guess->unwinder->rules.items[guess->frame];
	struct dso_tables *tables;
	uint64_t offset;
	struct cfi_row row;

	*size = NO_SIZE;
	if (arch_has_link_register(arch) || rule->kind != RULE_FROM_SP || rule->trust != TRUST_FULL)
		return NULL;

	struct map_entry *known = NEED(map_entry(&guess->unwinder->scanned_sizes, guess->frame));
	bool is_caller = rule->call > CALL_UNSEEN;

	if (!known->number) {
		TRY(code_of(guess, guess->frame, &tables, &offset));
		bool has_row = tables && scan_row(arch, &tables->code, offset, is_caller, &row);

		known->number =
			has_row && row.cfa.column == arch->unwind.sp ? row.cfa.offset : NO_SIZE;
	}
	*size = known->number;
	return NULL;
}

/* Whether @planted is the code that glibc's makecontext() makes a coroutine return to. */
static struct perch_error *ends_context(const struct guess *guess, frame_id planted, bool *ends)
{
	const struct arch_unwinding *unwind = &guess->state->arch->unwind;
	struct dso_tables *tables;
	uint64_t offset;

	TRY(code_of(guess, planted, &tables, &offset));
	*ends = false;
	for (size_t i = 0; tables && i < COUNT_OF(unwind->context_exits); i++)
		*ends |= code_has(&tables->code, offset, unwind->context_exits[i]);
	return NULL;
}

/* An arm64 program starts with 0 in its link register. */
static struct perch_error *is_entry_point(const struct guess *guess, bool *is_entry)
{
	struct dso_tables *tables;
	uint64_t offset, entry;

	TRY(code_of(guess, guess->frame, &tables, &offset));
	*is_entry = tables && tables->binary->entry &&
		    elf_file_offset_of(tables->binary, tables->binary->entry, &entry) &&
		    call_enters(tables, entry, offset);
	return NULL;
}

struct perch_error *root_check(const struct guess *guess, const frame_id *planted, bool *is_root)
{
	uint64_t sp = guess->state->registers[guess->state->arch->unwind.sp], scanned;
	uint64_t tabled = guess->unwinder->rules.items[guess->frame].cfa_offset;
	bool has_caller = false;

	TRY(scan_size(guess, &scanned));
	if (scanned != NO_SIZE && scanned > tabled)
		TRY(guess_returns_by(guess, sp + (scanned - tabled) - WORD, &has_caller));
	*is_root = !has_caller;
	if (has_caller || (scanned != NO_SIZE && scanned == tabled) || !is_on_own_stack(guess))
		return NULL;
	/* A local array can be a coroutine's stack, but that takes evidence. */
	return planted ? ends_context(guess, *planted, is_root) : is_entry_point(guess, is_root);
}
