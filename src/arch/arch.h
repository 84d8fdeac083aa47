/*
 * arch/arch.h: what perch knows of each processor architecture, as one table for each.
 *
 * A recording or a binary may come from any machine, so every table is built on every host. Only
 * the name is required; each group of fields says what is lost if it is left zero.
 */
#pragma once

#include "arch/plt.h"
#include "arch/shape.h"

/* The first match wins, so arm64 comes before arm. */
#define ARCHITECTURES(X) X(x86_64) X(i386) X(arm64) X(arm) X(powerpc) X(s390) X(riscv)

enum {
	ARCH_LONGEST_INSTRUCTION = 15 /* bytes */
};

/* Labels such as $x and $d, which only mark where code and data start. */
enum mapping_symbols {
	MAPPING_SYMBOLS_NONE,
	MAPPING_SYMBOLS_DOTTED,	 /* any suffix follows a dot: $x.12 */
	MAPPING_SYMBOLS_SUFFIXED /* any suffix at all: $xrv64i */
};

/* Registers have DWARF's numbers here. Only 64-bit little-endian code is unwound. */
struct arch_unwinding {
	uint8_t sp, fp, pc;    /* @pc must be the highest, and below CFI_COLUMNS */
	uint8_t return_column; /* the link register; @pc if a call pushes its return address */
	uint8_t vector_length; /* the register with the size of a scalable vector; or 0 */
	uint64_t preserved;    /* a bit for each register that a call leaves as it was, but sp */
	const uint8_t *sampled_numbers; /* the kernel's number for each; NULL if they agree */
	bool signs_return_addresses;	/* in the bits that no user address needs */
	bool has_late_precise_stacks; /* a precise event's stack is copied after its ip is taken */

	/* The bytes that PLT code has pushed, since it was called, when it is at @offset. */
	uint64_t (*pushed_in_plt)(struct span plt, uint64_t offset);
	/* The offset from sp at which the kernel's signal frame holds register @column. */
	uint64_t (*signal_frame_slot)(unsigned column);

	/* Machine code that is recognized by its bytes. All but @signal_return may be empty. */
	struct span signal_return;    /* the system call rt_sigreturn */
	struct span thread_exits[2];  /* the system call exit */
	struct span clone_syscall;    /* if glibc leaves clone() without CFI from there on */
	struct span context_exits[2]; /* how the code starts that makecontext() returns to */
};

struct arch_disassembly {
	int capstone_arch, capstone_mode;
	bool has_att_syntax;
	const char *comment_start; /* in assembly; NULL if the code is not disassembled */
};

struct arch {
	const char *name;	       /* for messages */
	const char *uname_patterns[2]; /* as fnmatch(3) takes them */
	uint16_t elf_machine;

	/* Without this, stacks come only from frame pointers. It needs shape() too. */
	struct arch_unwinding unwind;

	/* By the kernel's numbers, which are the bits of sample_regs_user and sample_regs_intr. */
	uint64_t general_registers; /* a mask of those that a 64-bit kernel will sample */
	const char *register_names[64];

	/* Of the first instruction in @code. Without it, no machine code is examined. */
	struct shape (*shape)(struct span code);
	uint8_t instruction_size; /* in bytes, and their alignment; 0 if it varies */
	uint8_t call_sizes[7];	  /* without prefixes: a direct call's first, and 0 at the end */
	struct arch_disassembly disassembly;

	struct arch_plt plt;
	uint32_t tls_offset_relocation; /* its addend is no address */
	enum mapping_symbols mapping_symbols;
	bool has_thumb_bit;	  /* bit 0 of a function's address is not part of it */
	bool vdso_has_jump_stubs; /* see symbol/vdso_bodies.c */
};

#define DECLARE_ARCH(name) extern const struct arch arch_##name;
ARCHITECTURES(DECLARE_ARCH)

/* None of these gives NULL: an unknown architecture has a table of zeros. */
const struct arch *arch_of_host(void);
/* @machine is as uname(2) gives it. NULL, for a recording that does not say, is the host. */
const struct arch *arch_from_name(const char *machine);
const struct arch *arch_from_elf(uint16_t elf_machine);

/* "AX", "x0"...; NULL if bit @number of a register mask means nothing there. */
static inline const char *arch_register_name(const struct arch *arch, unsigned number)
{
	return number < COUNT_OF(arch->register_names) ? arch->register_names[number] : NULL;
}

static inline bool arch_can_unwind(const struct arch *arch)
{
	return arch->unwind.pc;
}

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->unwind.return_column != arch->unwind.pc;
}

/* The kernel's number for the register that DWARF calls @column. */
static inline unsigned arch_sampled_number(const struct arch *arch, unsigned column)
{
	return arch->unwind.sampled_numbers ? arch->unwind.sampled_numbers[column] : column;
}
