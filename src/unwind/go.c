#include "unwind/go.h"

#include "arch/table.h"
#include "base/text.h"
#include "elf/limits.h"
#include "unwind/call_sites.h"
#include "unwind/runtimes.h"
#include "unwind/stubs.h"

enum {
	WORD = 8,
	/* To divert a thread on arm64, the runtime pushes this much, with the link register. */
	DIVERSION_SIZE = 16,
	LEA_SIZE = 7,
};

static struct recovery saved_at(int64_t offset)
{
	return (struct recovery){ .kind = RECOVER_AT_OFFSET, .offset = offset };
}

/* Before Go 1.21, an x86-64 prologue lowers sp first, and then has mov %rbp, N(%rsp). */
static bool is_saving_fp(const struct machine_code *code, uint64_t offset)
{
	return code_has(code, offset, (struct span)OPCODES("\x48\x89\x6c\x24")) ||
	       code_has(code, offset, (struct span)OPCODES("\x48\x89\xac\x24"));
}

/* The frame pointer is saved just below the return address, which on arm64 is at sp. */
static void frame_row(const struct arch *arch, int64_t size, bool has_saved_fp, struct cfi_row *row)
{
	int64_t return_offset = arch_has_link_register(arch) ? -size : -WORD;

	stub_frame_row(arch, arch->unwind.sp, size, row);
	if (size)
		row->columns[arch->unwind.return_column] = saved_at(return_offset);
	if (size && has_saved_fp)
		row->columns[arch->unwind.fp] = saved_at(return_offset - WORD);
}

static void undo_diversion(const struct arch *arch, int64_t size, struct cfi_row *row)
{
	unsigned link = arch->unwind.return_column;

	row->columns[arch->unwind.pc] =
		size ? row->columns[link]
		     : (struct recovery){ .kind = RECOVER_REGISTER, .column = link };
	row->columns[link] = saved_at(0);
	row->columns[arch->unwind.sp] =
		(struct recovery){ .kind = RECOVER_IS_OFFSET, .offset = DIVERSION_SIZE };
	row->return_column = arch->unwind.pc;
	row->is_signal_frame = true;
}

bool go_rule_find(const struct dso_tables *tables, const struct arch *arch,
		  const struct code_position *position, uint64_t address, struct rule *rule,
		  struct cfi_row *row)
{
	struct go_function function;

	if (!go_function_find(tables->go, address, &function))
		return false;
	int32_t size = go_frame_size(tables->go, &function, address);
	bool has_link = arch_has_link_register(arch);

	if (size < 0) {
		*rule = (struct rule){ .kind = RULE_NONE, .trust = TRUST_SWITCHES };
		return true;
	}
	frame_row(arch, size,
		  has_link || position->is_caller || !is_saving_fp(&tables->code, position->offset),
		  row);
	*rule = rule_from_row(arch, row);
	if (function.flags & GO_WRITES_SP)
		rule->trust = TRUST_SWITCHES;
	/* Go's tracebacks end at a signal, but the kernel's frame there leads on. */
	if (function.flags & GO_TOP_FRAME && !text_equals(function.name, "runtime.sigtramp"))
		rule->kind = RULE_ROOT;
	/* A function in assembly may have a wrapper of the same name, which is an ordinary one. */
	if (function.flags & GO_ASSEMBLY || text_equals(function.name, "runtime.sigpanic"))
		runtime_amend_go(function.name, position->is_caller, rule);
	/* The other stack is full of old return addresses, so sp must not lead to one. */
	if (rule->trust == TRUST_SWITCHES && rule->kind == RULE_FROM_SP &&
	    (size || position->is_caller))
		rule->kind = size ? RULE_FRAME_POINTER : RULE_NONE;
	if (has_link && rule->trust == TRUST_INTERRUPTS && !(function.flags & GO_WRITES_SP)) {
		undo_diversion(arch, size, row);
		rule->kind = RULE_ROW;
	}
	return true;
}

bool go_function_of(const struct dso_tables *tables, uint64_t offset, struct go_function *function)
{
	uint64_t address;

	return elf_file_address_of(tables->binary, offset, &address) &&
	       go_function_find(tables->go, address, function);
}

bool go_has_frame(const struct dso_tables *tables, uint64_t offset)
{
	struct go_function function;
	uint64_t address;

	return elf_file_address_of(tables->binary, offset, &address) &&
	       go_function_find(tables->go, address, &function) &&
	       go_frame_size(tables->go, &function, address) > 0;
}

/* A function literal in F is named F.func1, F.func2... */
static bool find_enclosing(const struct go_table *go, const struct go_function *literal,
			   struct go_function *function)
{
	const char *suffix = memrchr(literal->name, '.', strnlen(literal->name, LONGEST_NAME));

	for (uint32_t i = 0; suffix && text_after(suffix, ".func") && i < go->count; i++)
		if (go_function_at(go, i, function) &&
		    !strncmp(literal->name, function->name, suffix - literal->name) &&
		    !function->name[suffix - literal->name])
			return true;
	return false;
}

/* Whether the instruction is an x86-64 lea of @function, or of a func value that holds it. */
static bool loads(const struct dso_tables *tables, uint64_t address, uint64_t function)
{
	struct cursor c = cursor_at(elf_file_bytes_at(tables->binary, address, LEA_SIZE), 0,
				    tables->binary->swap);

	if ((cursor_u8(&c) & 0xfb) != 0x48 || cursor_u8(&c) != 0x8d || (cursor_u8(&c) & 0xc7) != 5)
		return false;
	uint64_t target = address + LEA_SIZE + (int32_t)cursor_u32(&c);

	c = cursor_at(elf_file_bytes_at(tables->binary, target, WORD), 0, c.swap);
	return target == function || cursor_u64(&c) == function;
}

/* Of several calls to systemstack, it is the one that is given the inner function. */
uint64_t go_fill_gap(const struct dso_tables *tables, const struct arch *arch,
		     const struct go_gap *gap)
{
	struct call_site outer = call_site_before(tables, arch, gap->outer + 1);
	struct go_function missing, frameless, inner;
	bool has_inner = gap->inner && go_function_of(tables, gap->inner, &inner);
	bool is_direct = outer.kind == CALL_DIRECT, is_passed = false;
	uint64_t start, any = 0, passing = 0;
	size_t calls = 0, passing_calls = 0;
	struct shape next;

	if (!go_function_of(tables, gap->frameless, &frameless) ||
	    !(is_direct ? go_function_of(tables, outer.target, &missing)
			: has_inner && find_enclosing(tables->go, &inner, &missing)) ||
	    !elf_file_offset_of(tables->binary, missing.start, &start))
		return 0;
	for (uint64_t at = 0; at < missing.size; at += next.size) {
		next = shape_at(arch, &tables->code, start + at);
		if (!next.size)
			return 0;
		is_passed |= has_inner && loads(tables, missing.start + at, inner.start);
		if (next.flow != FLOW_CALL || shape_is_indirect(next) ||
		    missing.start + at + next.distance != frameless.start)
			continue;
		any = start + at + next.size - 1;
		passing = is_passed ? any : passing;
		calls++;
		passing_calls += is_passed;
		is_passed = false;
	}
	return passing_calls == 1 ? passing : is_direct && calls == 1 ? any : 0;
}
