/* arch/arch.c: the names of each architecture's sampled registers. */
#include "arch/arch.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#define TEN(prefix) \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
		prefix "7", prefix "8", prefix "9"
#define SIXTEEN(prefix) \
	TEN(prefix), prefix "10", prefix "11", prefix "12", prefix "13", prefix "14", prefix "15"
#define THIRTY(prefix) TEN(prefix), TEN(prefix "1"), TEN(prefix "2")
#define FIRST(count) ((1ULL << (count)) - 1)
/* A 128-bit register takes two numbers. */
#define XMM(n) "XMM" #n, "XMM" #n

/* clang-format off */
static const struct {
	uint64_t general_mask;
	const char *names[64];
} registers[] = {
	/* A 64-bit kernel refuses DS, ES, FS and GS. */
	[ARCH_X86] = { FIRST(24) & ~0xf000ULL, {
		"AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS",
		"CS", "SS", "DS", "ES", "FS", "GS",
		"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15",
		[32] = XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7),
		XMM(8), XMM(9), XMM(10), XMM(11), XMM(12), XMM(13), XMM(14), XMM(15) } },
	[ARCH_ARM64] = { FIRST(33), { THIRTY("x"), "lr", "sp", "pc", [46] = "vg" } },
	[ARCH_ARM] = { FIRST(16), { TEN("r"), "r10", "fp", "ip", "sp", "lr", "pc" } },
	[ARCH_POWERPC] = { FIRST(43), {
		THIRTY("r"), "r30", "r31", "nip", "msr", "orig_r3", "ctr", "link", "xer", "ccr",
		"softe", "trap", "dar", "dsisr", "sier", "mmcra" } },
	[ARCH_S390] = { FIRST(34), { SIXTEEN("R"), SIXTEEN("FP"), "MASK", "PC" } },
	[ARCH_RISCV] = { FIRST(32), {
		"pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1",
		"a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
		"s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11",
		"t3", "t4", "t5", "t6" } },
};
/* clang-format on */

enum arch arch_from_name(const char *machine)
{
	static const struct {
		const char *pattern;
		enum arch arch;
	} machines[] = {
		{ "x86*", ARCH_X86 },	  { "i?86", ARCH_X86 },		{ "aarch64*", ARCH_ARM64 },
		{ "arm64*", ARCH_ARM64 }, { "arm*", ARCH_ARM },		{ "ppc*", ARCH_POWERPC },
		{ "s390*", ARCH_S390 },	  { "powerpc*", ARCH_POWERPC }, { "riscv*", ARCH_RISCV },
	};

	for (size_t i = 0; machine && i < COUNT_OF(machines); i++)
		if (fnmatch(machines[i].pattern, machine, 0) == 0)
			return machines[i].arch;
	return ARCH_OTHER;
}

enum arch arch_of_host(void)
{
	struct utsname host;

	return arch_from_name(uname(&host) == 0 ? host.machine : NULL);
}

const char *arch_register_name(enum arch arch, unsigned number)
{
	return number < COUNT_OF(registers[arch].names) ? registers[arch].names[number] : NULL;
}

uint64_t arch_register_mask(enum arch arch)
{
	return registers[arch].general_mask;
}
