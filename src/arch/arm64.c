/* arch/arm64.c: 64-bit Arm. */
#include <capstone.h>

#include "arch/table.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#endif

enum {
	WORD = 8,
	INSTRUCTION_SIZE = 4
};

/* The instructions that leave the straight path, or that have an operand relative to pc. */
static const struct {
	uint32_t mask, bits;
	enum flow flow;
	enum reference reference;
	uint8_t low, width; /* the bits of a signed distance, in instructions */
} kinds[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, REFERS_TO_CODE, 0, 26 },	/* B */
	{ 0xfc000000, 0x94000000, FLOW_CALL, REFERS_TO_CODE, 0, 26 },	/* BL */
	{ 0xff000000, 0x54000000, FLOW_BRANCH, REFERS_TO_CODE, 5, 19 }, /* B.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, REFERS_TO_CODE, 5, 19 }, /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, REFERS_TO_CODE, 5, 14 }, /* TBZ, TBNZ */
	{ 0x3b000000, 0x18000000, FLOW_NEXT, REFERS_TO_DATA, 5, 19 },	/* LDR of a literal */
	{ 0xff000000, 0x10000000, FLOW_NEXT, REFERS_TO_DATA, 5, 19 },	/* ADR of a whole word */
	{ 0xfeff0000, 0xd61f0000, FLOW_JUMP },				/* BR, signed or not */
	{ 0xfeff0000, 0xd63f0000, FLOW_CALL },				/* BLR */
	{ 0xffff0000, 0xd65f0000, FLOW_RETURN },			/* RET */
	{ 0xffe0001f, 0xd4200000, FLOW_TRAP },				/* BRK */
	{ 0xffff0000, 0x00000000, FLOW_TRAP },				/* UDF */
};

static struct shape shape_of(struct span code)
{
	struct cursor c = cursor_over(code.data, code.size, HOST_IS_BIG_ENDIAN);
	uint32_t word = cursor_u32(&c);

	if (c.overrun)
		return NO_INSTRUCTION;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if ((word & kinds[i].mask) != kinds[i].bits)
			continue;
		int64_t range = 1LL << kinds[i].width, field = word >> kinds[i].low & (range - 1);
		int64_t instructions = field - (field & range / 2) * 2;

		return (struct shape){ .size = INSTRUCTION_SIZE,
				       .flow = kinds[i].flow,
				       .reference = kinds[i].reference,
				       .distance = instructions * INSTRUCTION_SIZE };
	}
	return (struct shape){ .size = INSTRUCTION_SIZE };
}

/* An entry is [bti c;] adrp x16, page; ldr x17, [x16, offset]; and more, up to the next one. */
static struct perch_error *find_plt_entries(const struct plt_section *plt, plt_entries *found)
{
	const uint32_t bti_c = 0xd503245f;
	struct cursor c = cursor_over(plt->code.data, plt->code.size, HOST_IS_BIG_ENDIAN);
	uint32_t before = 0, adrp = cursor_u32(&c);

	for (uint64_t address = plt->address; cursor_left(&c); address += INSTRUCTION_SIZE) {
		uint32_t load = cursor_u32(&c);

		if ((adrp & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
			uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
			uint64_t page = (address & ~0xfffULL) + (int64_t)(int32_t)(pages << 11) * 2;
			uint64_t start = before == bti_c ? address - INSTRUCTION_SIZE : address;
			struct plt_entry entry = {
				.address = start,
				.size = plt->address + plt->code.size - start,
				.is_open_ended = true,
				.slot = map_find(plt->slots, page + (load >> 10 & 0xfff) * 8ULL),
			};

			if (entry.slot)
				TRY(vec_push(found, entry));
		}
		before = adrp;
		adrp = load;
	}
	return NULL;
}

/* Only the header pushes, perhaps after a landing pad. A static program's PLT has no header. */
static uint64_t pushed_in_plt(struct span plt, uint64_t offset)
{
	const uint64_t header_size = 32;
	/* stp x16, x30, [sp, #-16]! */
	const uint8_t *push = memmem(plt.data, MIN(plt.size, 8), "\xf0\x7b\xbf\xa9", 4);

	if (!push || offset >= header_size)
		return 0;
	return offset >= (uint64_t)(push - plt.data) + INSTRUCTION_SIZE ? 2 * WORD : 0;
}

/* struct sigcontext has x0 to x30, sp and pc, in DWARF's order. */
static uint64_t signal_frame_slot(unsigned column)
{
	const uint64_t first = 312;

	return first + WORD * column;
}

/* clang-format off */
const struct arch arch_arm64 = {
	.name = "arm64",
	.uname_patterns = { "aarch64*", "arm64*" },
	.elf_machine = EM_AARCH64,
	.unwind = {
		.sp = 31, .fp = 29, .pc = 32, .return_column = 30,
		.preserved = 0x3ff80000, /* x19 to x29 */
		.vector_length = 46, /* SVE's VG, to DWARF and to the kernel */
		.signs_return_addresses = true,
		.pushed_in_plt = pushed_in_plt,
		.signal_frame_slot = signal_frame_slot,
		.signal_return = OPCODES("\x68\x11\x80\xd2\x01\0\0\xd4"), /* mov x8, #139; svc #0 */
		/* mov x8, #93; svc #0 */
		.thread_exits = { OPCODES("\xa8\x0b\x80\xd2\x01\0\0\xd4") },
	},
	.general_registers = FIRST_REGISTERS(33),
	.register_names = { THIRTY("x"), "lr", "sp", "pc", [46] = "vg" },
	.shape = shape_of,
	.instruction_size = INSTRUCTION_SIZE,
	.call_sizes = { INSTRUCTION_SIZE },
	.disassembly = { .capstone_arch = CS_ARCH_ARM64, .capstone_mode = CS_MODE_LITTLE_ENDIAN,
			 .comment_start = "// " },
	.plt = { .find_entries = find_plt_entries, .got_relocations = { R_AARCH64_IRELATIVE } },
	.tls_offset_relocation = R_AARCH64_TLS_TPREL,
	.mapping_symbols = MAPPING_SYMBOLS_DOTTED,
};
/* clang-format on */
