/* output/header_section.h: what the printers of --header's sections share. */
#pragma once

#include "base/output.h"
#include "data/recording.h"

/* One feature section of perf.data. If reading it overruns @c, @text is thrown away. */
struct header_section {
	const struct recording *recording;
	const char *label;
	struct cursor c;
	struct output text;
};

/* Starts a line, or adds to it. Control characters are masked. */
PRINTF(2, 3) void header_line(struct header_section *section, const char *format, ...);
PRINTF(2, 3) void header_append(struct header_section *section, const char *format, ...);

/* Loops over a list that starts with a 32-bit count. */
#define header_for_each(i, section) \
	for (uint32_t i = 0, i##_count = cursor_u32(&(section)->c); \
	     i < i##_count && !(section)->c.overrun; i++)

/* The sections that describe the hardware, in header_machine.c. */
void header_print_cpu_counts(struct header_section *section);
void header_print_memory(struct header_section *section);
void header_print_cpu_topology(struct header_section *section);
void header_print_numa_topology(struct header_section *section);
void header_print_hybrid_topology(struct header_section *section);
void header_print_memory_topology(struct header_section *section);
void header_print_caches(struct header_section *section);
void header_print_pmu_types(struct header_section *section);
void header_print_core_capabilities(struct header_section *section);
void header_print_pmu_capabilities(struct header_section *section);
void header_print_elf_machine(struct header_section *section);
