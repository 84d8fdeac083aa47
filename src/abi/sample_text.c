#include "abi/sample_text.h"

const char *branch_type_text(const struct branch *branch)
{
	static const char *const types[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };
	static const char *const extended[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5"
	};

	if (branch->type < COUNT_OF(types))
		return types[branch->type];
	return branch->new_type < COUNT_OF(extended) ? extended[branch->new_type] : "";
}

const char *branch_speculation_text(const struct branch *branch)
{
	static const char *const outcomes[] = { NULL, "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						"SPEC_CORRECT_PATH" };

	return outcomes[branch->speculation % COUNT_OF(outcomes)];
}

void page_size_print(struct output *out, uint64_t bytes)
{
	const char *unit = "BKMG";

	if (!bytes) {
		output_text(out, "N/A");
		return;
	}
	for (; bytes >= 1024 && unit[1]; bytes /= 1024)
		unit++;
	output_decimal(out, bytes, 0, ' ');
	output_char(out, *unit);
}

/* The parts of union perf_mem_data_src. In those that are flags, bit 0 is "not available". */
struct data_source {
	unsigned operation, levels, snoop, lock, tlb, level_number, remote, blocked, hops;
};

static struct data_source split(uint64_t word)
{
#define BITS(first, width) ((unsigned)(word >> (first)) & ((1U << (width)) - 1))
	return (struct data_source){
		.operation = BITS(0, 5),
		.levels = BITS(5, 14),
		.snoop = BITS(19, 5) | BITS(38, 2) << 5,
		.lock = BITS(24, 2),
		.tlb = BITS(26, 7),
		.level_number = BITS(33, 4),
		.remote = BITS(37, 1),
		.blocked = BITS(40, 3),
		.hops = BITS(43, 3),
	};
#undef BITS
}

/* @names is NULL-ended. Gives how many were printed. */
static int print_flags(struct output *out, unsigned flags, const char *const *names,
		       const char *separator)
{
	int count = 0;

	for (; *names; names++, flags >>= 1) {
		if (flags & 1) {
			output_text(out, count++ ? separator : "");
			output_text(out, *names);
		}
	}
	return count;
}

static void print_flags_or_none(struct output *out, unsigned flags, const char *const *names,
				const char *separator)
{
	if (!print_flags(out, flags, names, separator))
		output_text(out, "N/A");
}

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *first_flag(unsigned flags, const char *const *names, const char *otherwise)
{
	for (; *names; names++, flags >>= 1)
		if (flags & 1)
			return *names;
	return otherwise;
}

static void print_numbered_level(struct output *out, const struct data_source *source)
{
	static const char *const hops[8] = { [1] = "core, same node ",
					     [2] = "node, same socket ",
					     [3] = "socket, same board ",
					     [4] = "board " };
	static const char *const levels[16] = {
		[1] = "L1",
		[2] = "L2",
		[3] = "L3",
		[4] = "L4",
		[5] = "L2 MHB",
		[6] = "Memory-side Cache",
		[7] = "Unknown level 7",
		[8] = "Uncached",
		[9] = "CXL",
		[10] = "I/O",
		[11] = "Any cache",
		[12] = "LFB/MAB",
		[13] = "RAM",
		[14] = "PMEM",
	};

	output_text(out, source->remote ? "Remote " : "");
	output_text(out, hops[source->hops] ?: "");
	output_text(out, levels[source->level_number]);
}

static void print_level(struct output *out, const struct data_source *source)
{
	const unsigned no_level_number = 15;

	if (source->level_number && source->level_number != no_level_number) {
		print_numbered_level(out, source);
	} else if (!print_flags(out, source->levels >> 3,
				NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM",
				      "Remote RAM (1 hop)", "Remote RAM (2 hops)",
				      "Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O",
				      "Uncached"),
				" or ")) {
		output_text(out, "N/A");
		return;
	}
	output_text(out, first_flag(source->levels >> 1, NAMES(" hit", " miss"), " "));
}

void data_source_part_print(struct output *out, uint64_t data_src, enum data_source_part part)
{
	struct data_source source = split(data_src);

	switch (part) {
	case DATA_OPERATION:
		output_text(out, first_flag(source.operation,
					    NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"), "No"));
		break;
	case DATA_LEVEL:
		print_level(out, &source);
		break;
	case DATA_SNOOP:
		print_flags_or_none(out, source.snoop >> 1,
				    NAMES("None", "Hit", "Miss", "HitM", "Fwd", "Peer"), " or ");
		break;
	case DATA_TLB:
		print_flags_or_none(out, source.tlb >> 3, NAMES("L1", "L2", "Walker", "Fault"),
				    " or ");
		print_flags(out, source.tlb >> 1, NAMES(" hit", " miss"), "");
		break;
	case DATA_LOCK:
		output_text(out, first_flag(source.lock, NAMES("N/A", "Yes"), "No"));
		break;
	default:
		print_flags_or_none(out, source.blocked & 1 ? 0 : source.blocked >> 1,
				    NAMES("Data", "Addr"), " ");
	}
}

void data_source_print(struct output *out, uint64_t data_src)
{
	static const char *const labels[DATA_SOURCE_PART_COUNT] = { "|OP ",  "|LVL ", "|SNP ",
								    "|TLB ", "|LCK ", "|BLK  " };

	for (size_t part = 0; part < COUNT_OF(labels); part++) {
		output_text(out, labels[part]);
		data_source_part_print(out, data_src, part);
	}
}
