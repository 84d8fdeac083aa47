/* arch/arch.c: finds an architecture's table. */
#include "arch/arch.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#define ADDRESS_OF(name) &arch_##name,
static const struct arch *const known[] = { ARCHITECTURES(ADDRESS_OF) };
static const struct arch unknown = { .name = "unknown" };

static const struct arch *match_uname(const char *machine)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		for (size_t j = 0; j < COUNT_OF(known[i]->uname_patterns); j++) {
			const char *pattern = known[i]->uname_patterns[j];

			if (pattern && fnmatch(pattern, machine, 0) == 0)
				return known[i];
		}
	return &unknown;
}

const struct arch *arch_of_host(void)
{
	struct utsname host;

	return uname(&host) == 0 ? match_uname(host.machine) : &unknown;
}

const struct arch *arch_from_name(const char *machine)
{
	return machine ? match_uname(machine) : arch_of_host();
}

const struct arch *arch_from_elf(uint16_t elf_machine)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i]->elf_machine == elf_machine)
			return known[i];
	return &unknown;
}
