/* arch/x86_64.c: x86-64, and the 32-bit binaries that it also runs. */
#include <capstone.h>

#include "arch/table.h"
#include "arch/x86_decode.h"

enum {
	WORD = 8,
	DIRECT_SIZE = 5,   /* of a call or a jump with a 32-bit distance */
	INDIRECT_SIZE = 6, /* of a jump or a push through a slot of the GOT */
	PLT_ENTRY_SIZE = 16,
	SHORT_PLT_ENTRY_SIZE = 8,
};

static struct shape shape_of(struct span code)
{
	return x86_decode(code).shape;
}

/* Knows only the direct call and jump, which both modes encode alike. */
static struct shape shape_of_i386(struct span code)
{
	return code.size && (*code.data == 0xe8 || *code.data == 0xe9) ? shape_of(code)
								       : NO_INSTRUCTION;
}

/*
 * Looks for `jmp *slot(%rip)`, or on i386 `jmp *slot` or `jmp *slot(%ebx)`. It may follow endbr64,
 * a prefix or a move of the index.
 */
static const struct map_entry *slot_of(const struct plt_section *plt, bool is_i386,
				       struct cursor entry, uint64_t address)
{
	for (; cursor_left(&entry) >= INDIRECT_SIZE; cursor_u8(&entry), address++) {
		struct cursor jump = entry;
		uint16_t opcode = cursor_u16(&jump);
		uint32_t operand = cursor_u32(&jump);
		const struct map_entry *slot = NULL;

		if (opcode == 0x25ff)
			slot = map_find(plt->slots,
					is_i386 ? operand
						: address + INDIRECT_SIZE + (int32_t)operand);
		else if (opcode == 0xa3ff && is_i386)
			slot = map_find(plt->slots, (uint32_t)(plt->got_address + operand));
		if (slot)
			return slot;
	}
	return NULL;
}

static struct perch_error *find_plt_entries(const struct plt_section *plt, bool is_i386,
					    plt_entries *found)
{
	struct cursor c = cursor_over(plt->code.data, plt->code.size, HOST_IS_BIG_ENDIAN);
	/* Static programs have short entries, a jump and a 2-byte nop, and do not say so. */
	bool is_short = plt->entry_size == SHORT_PLT_ENTRY_SIZE ||
			(cursor_left(&c) >= SHORT_PLT_ENTRY_SIZE && c.pos[0] == 0xff &&
			 memcmp(c.pos + INDIRECT_SIZE, "\x66\x90", 2) == 0);
	struct plt_entry entry = { .address = plt->address,
				   .size = is_short ? SHORT_PLT_ENTRY_SIZE : PLT_ENTRY_SIZE };

	for (; cursor_left(&c) >= entry.size; entry.address += entry.size) {
		entry.slot = slot_of(plt, is_i386, cursor_split(&c, entry.size), entry.address);
		if (entry.slot)
			TRY(vec_push(found, entry));
	}
	return NULL;
}

static struct perch_error *find_x86_64_entries(const struct plt_section *plt, plt_entries *found)
{
	return find_plt_entries(plt, false, found);
}

static struct perch_error *find_i386_entries(const struct plt_section *plt, plt_entries *found)
{
	return find_plt_entries(plt, true, found);
}

/*
 * Before the first call of a function, its entry pushes an index, and the header another word. A
 * static program's PLT has no header, and pushes nothing.
 */
static uint64_t pushed_in_plt(struct span plt, uint64_t offset)
{
	const uint64_t after_entry_push = 11;

	if (plt.size < 2 || memcmp(plt.data, "\xff\x35", 2) != 0) /* push slot(%rip) */
		return 0;
	if (offset < PLT_ENTRY_SIZE)
		return offset >= INDIRECT_SIZE ? 2 * WORD : WORD;
	return offset % PLT_ENTRY_SIZE >= after_entry_push ? WORD : 0;
}

static uint64_t signal_frame_slot(unsigned column)
{
	/* The index in struct sigcontext, which starts with r8, of each of DWARF's registers. */
	static const uint8_t slots[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	const uint64_t first = 40;

	return first + WORD * slots[column];
}

/* A 128-bit register takes two numbers. */
#define XMM(n) "XMM" #n, "XMM" #n

/* clang-format off */
const struct arch arch_x86_64 = {
	.name = "x86-64",
	.uname_patterns = { "x86*", "i?86" }, /* a 32-bit kernel numbers its registers alike */
	.elf_machine = EM_X86_64,
	.unwind = {
		.sp = 7, .fp = 6, .pc = 16, .return_column = 16,
		.preserved = 0xf048, /* rbx, rbp, r12 to r15 */
		.sampled_numbers = (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7,
						      16, 17, 18, 19, 20, 21, 22, 23, 8 },
		.has_late_precise_stacks = true, /* PEBS and IBS */
		.pushed_in_plt = pushed_in_plt,
		.signal_frame_slot = signal_frame_slot,
		/* mov $15, %rax; syscall */
		.signal_return = OPCODES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
		/* mov $60, %al or %eax; syscall */
		.thread_exits = { OPCODES("\xb0\x3c\x0f\x05"), OPCODES("\xb8\x3c\0\0\0\x0f\x05") },
		.clone_syscall = OPCODES("\x0f\x05"),
		/* [endbr64;] mov %rbx, %rsp: no function can start so */
		.context_exits = { OPCODES("\x48\x89\xdc"),
				   OPCODES("\xf3\x0f\x1e\xfa\x48\x89\xdc") },
	},
	.general_registers = FIRST_REGISTERS(24) & ~0xf000ULL, /* it refuses DS, ES, FS and GS */
	.register_names = {
		"AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS",
		"CS", "SS", "DS", "ES", "FS", "GS",
		"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
		[32] = XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7),
		XMM(8), XMM(9), XMM(10), XMM(11), XMM(12), XMM(13), XMM(14), XMM(15),
	},
	.shape = shape_of,
	.call_sizes = { DIRECT_SIZE, 6, 7, 4, 3, 2 },
	.disassembly = { .capstone_arch = CS_ARCH_X86, .capstone_mode = CS_MODE_64,
			 .has_att_syntax = true, .comment_start = "# " },
	.plt = { .find_entries = find_x86_64_entries,
		 .got_relocations = { R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE },
		 .always_uses_got = true },
	.tls_offset_relocation = R_X86_64_TPOFF64,
	.vdso_has_jump_stubs = true,
};
/* clang-format on */

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.shape = shape_of_i386,
	.call_sizes = { DIRECT_SIZE },
	.plt = { .find_entries = find_i386_entries,
		 .got_relocations = { R_386_GLOB_DAT, R_386_IRELATIVE },
		 .has_implicit_addends = true },
	.vdso_has_jump_stubs = true,
};
