/* Prints the header sections that describe the hardware. */
#include <inttypes.h>

#include "output/header_section.h"
#include "tracefmt/byte_text.h"

void header_print_cpu_counts(struct header_section *section)
{
	uint32_t available = cursor_u32(&section->c), online = cursor_u32(&section->c);

	header_line(section, "nrcpus online : %u", online);
	header_line(section, "nrcpus avail : %u", available);
}

void header_print_memory(struct header_section *section)
{
	header_line(section, "total memory : %" PRIu64 " kB", cursor_u64(&section->c));
}

static void print_siblings(struct header_section *section, const char *label, struct cursor lists)
{
	for (uint32_t left = cursor_u32(&lists); left && !lists.overrun; left--)
		header_line(section, "sibling %-7s : %s", label, feature_string_parse(&lists));
}

void header_print_cpu_topology(struct header_section *section)
{
	struct cpu_topology topology;
	struct cursor *ids = &topology.core_socket_ids;

	if (!features_cpu_topology(&section->recording->features, &topology))
		cursor_fail(&section->c);
	print_siblings(section, "sockets", topology.sockets);
	print_siblings(section, "dies", topology.dies);
	print_siblings(section, "threads", topology.cores);
	if (!cursor_left(ids))
		header_line(section, "Core ID and Socket ID information is not available");
	for (uint32_t cpu = 0; cursor_left(ids); cpu++) {
		header_line(section, "CPU %u: Core ID %d, ", cpu, (int32_t)cursor_u32(ids));
		if (cursor_left(&topology.die_ids))
			header_append(section, "Die ID %d, ",
				      (int32_t)cursor_u32(&topology.die_ids));
		header_append(section, "Socket ID %d", (int32_t)cursor_u32(ids));
	}
}

void header_print_numa_topology(struct header_section *section)
{
	struct cursor *c = &section->c;

	header_for_each(i, section) {
		uint32_t node = cursor_u32(c);
		uint64_t total = cursor_u64(c), unused = cursor_u64(c);

		header_line(section,
			    "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node,
			    total, unused);
		header_line(section, "node%u cpu list : %s", node, feature_string_parse(c));
	}
}

void header_print_hybrid_topology(struct header_section *section)
{
	header_line(section, "hybrid cpu system:");
	header_for_each(i, section) {
		header_line(section, "%s cpu list : ", feature_string_parse(&section->c));
		header_append(section, "%s", feature_string_parse(&section->c));
	}
}

static void print_memory_node(struct header_section *section, uint64_t block_size)
{
	struct cursor *c = &section->c;
	uint64_t node = cursor_u64(c), size = 0;
	const char *unit = "BKMG";

	cursor_u64(c); /* the number of bits, twice */
	uint64_t bits = cursor_u64(c);
	struct cursor blocks = cursor_split(c, (bits / 64 + (bits % 64 > 0)) * sizeof(uint64_t));

	for (struct cursor words = blocks; cursor_left(&words);)
		size += __builtin_popcountll(cursor_u64(&words)) * block_size;
	for (; size / 1024 > 1 && unit[1]; unit++)
		size /= 1024;
	header_line(section, " %3" PRIu64 " [%" PRIu64 "%c]: ", node, size, *unit);
	byte_text_bit_list(&section->text, blocks, sizeof(uint64_t));
}

void header_print_memory_topology(struct header_section *section)
{
	struct cursor *c = &section->c;

	if (cursor_u64(c) != 1) /* the version */
		cursor_fail(c);
	uint64_t block_size = cursor_u64(c), count = cursor_u64(c);

	header_line(section, "memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):", count,
		    block_size);
	for (; count && !c->overrun; count--)
		print_memory_node(section, block_size);
}

void header_print_caches(struct header_section *section)
{
	struct cursor *c = &section->c;

	if (cursor_u32(c) != 1) /* the version */
		cursor_fail(c);
	header_line(section, "CPU cache info:");
	header_for_each(i, section) {
		header_line(section, " L%u ", cursor_u32(c));
		cursor_take(c, 3, sizeof(uint32_t)); /* line size, sets and ways */
		header_append(section, "%-15s ", feature_string_parse(c));
		header_append(section, "%8s ", feature_string_parse(c));
		header_append(section, "[%s]", feature_string_parse(c));
	}
}

void header_print_pmu_types(struct header_section *section)
{
	const char *ending = " not available";

	header_line(section, "pmu mappings:");
	header_for_each(i, section) {
		uint32_t type = cursor_u32(&section->c);

		header_append(section, "%s %s = %u", i ? "," : "",
			      feature_string_parse(&section->c), type);
		ending = "";
	}
	header_append(section, "%s", ending);
}

static void print_capabilities(struct header_section *section, const char *pmu)
{
	const char *ending = " not available";

	header_line(section, "%s pmu capabilities:", pmu);
	header_for_each(i, section) {
		header_append(section, "%s %s=", i ? "," : "", feature_string_parse(&section->c));
		header_append(section, "%s", feature_string_parse(&section->c));
		ending = "";
	}
	header_append(section, "%s", ending);
}

void header_print_core_capabilities(struct header_section *section)
{
	print_capabilities(section, "cpu");
}

void header_print_pmu_capabilities(struct header_section *section)
{
	header_for_each(pmu, section) {
		struct header_section ahead = { .c = section->c }; /* the name comes last */

		header_for_each(i, &ahead) {
			feature_string_parse(&ahead.c);
			feature_string_parse(&ahead.c);
		}
		print_capabilities(section, feature_string_parse(&ahead.c));
		section->c = ahead.c;
	}
}

void header_print_elf_machine(struct header_section *section)
{
	header_line(section, "e_machine : %u", cursor_u32(&section->c));
	header_line(section, "  e_flags : %u", cursor_u32(&section->c));
}
