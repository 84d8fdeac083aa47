/* abi/attr_name.c: generic and cache events, from their names and back. */
#include "abi/attr_name.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "base/text.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

const struct generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "Ticks of the core's clock while it runs" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "Instructions that completed" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL,
	  "Requests to a cache, on most CPUs the last level" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "The cache-references that found no data" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions",
	  "Branches that completed" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "Branches that the CPU guessed wrongly" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "Ticks of the bus's clock" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which fetching and decoding supplied no work" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles in which execution could take no more work" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL,
	  "Cycles at a fixed rate, whatever the core's frequency" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "Time, by each CPU's timer" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, "Time that the tasks spent on a CPU" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "Page faults of every kind" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "Times that a task left its CPU" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations",
	  "Times that a task moved to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults served from memory" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "Page faults that waited for storage" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL,
	  "Unaligned accesses that the kernel had to repair" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL,
	  "Instructions that the kernel carried out for the CPU" },
	{ SOFTWARE(DUMMY), "dummy", NULL, "Never counts: it carries task and mmap records" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL, "Samples that BPF programs emit" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL,
	  "Context switches that also changed cgroup" },
	{}
};

enum {
	SPELLINGS = 5,
	READS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	WRITES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
	ALL_OPERATIONS = READS | WRITES | PREFETCHES,
};

/* A cache event's name is CACHE[-OPERATION][-RESULT]. Each table is in the kernel's order. */
struct cache_name_part {
	const char *spellings[SPELLINGS]; /* the first is the usual one */
	const char *meaning;
	unsigned operations;
};

static const struct cache_name_part caches[PERF_COUNT_HW_CACHE_MAX] = {
	{ { "L1-dcache", "l1d", "l1-d", "l1-data" }, "the level 1 data cache", ALL_OPERATIONS },
	{ { "L1-icache", "l1i", "l1-i", "l1-instruction" },
	  "the level 1 instruction cache",
	  READS | PREFETCHES },
	{ { "LLC", "l2" }, "the last level cache", ALL_OPERATIONS },
	{ { "dTLB", "d-tlb", "data-tlb" }, "the data TLB", ALL_OPERATIONS },
	{ { "iTLB", "i-tlb", "instruction-tlb" }, "the instruction TLB", READS },
	{ { "branch", "bpc", "bpu", "btb", "branches" }, "the branch predictor", READS },
	{ { "node" }, "this NUMA node's memory", ALL_OPERATIONS },
};

/* The second spelling is the plural. */
static const struct cache_name_part operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
	{ { "load", "loads", "read" }, "Reads" },
	{ { "store", "stores", "write" }, "Writes" },
	{ { "prefetch", "prefetches", "speculative-load", "speculative-read" }, "Prefetches" },
};

static const struct cache_name_part results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ { "access", "ops", "reference", "refs" }, "went to" },
	{ { "misses", "miss" }, "missed" },
};

struct cache_config {
	unsigned cache, operation, result;
};

static struct cache_config split_cache_config(uint64_t config)
{
	return (struct cache_config){ .cache = config & 0xff,
				      .operation = config >> 8 & 0xff,
				      .result = config >> 16 & 0xffff };
}

bool attr_cache_config_is_valid(uint64_t config)
{
	struct cache_config c = split_cache_config(config);

	return c.cache < COUNT_OF(caches) && c.operation < COUNT_OF(operations) &&
	       c.result < COUNT_OF(results) && caches[c.cache].operations & 1U << c.operation;
}

const char *attr_cache_description(uint64_t config, struct arena *arena)
{
	struct cache_config c = split_cache_config(config);

	return arena_printf(arena, "%s that %s %s", operations[c.operation].meaning,
			    results[c.result].meaning, caches[c.cache].meaning);
}

/* Passes over the word of @table that starts *@text, and its dash. Gives its position, or 0. */
static unsigned take_part(const char **text, const struct cache_name_part *table, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < SPELLINGS && table[i].spellings[j]; j++) {
			size_t length = strlen(table[i].spellings[j]);

			if (strncasecmp(*text, table[i].spellings[j], length) != 0)
				continue;
			const char *after = *text + length;
			if (*after && (*after != '-' || !after[1]))
				continue;
			*text = after + (*after == '-');
			return i;
		}
	}
	return 0;
}

static bool cache_from_name(const char *name, struct attr *attr)
{
	const char *rest = name;
	uint64_t config = take_part(&rest, caches, COUNT_OF(caches));

	if (rest == name)
		return false;
	config |= take_part(&rest, operations, COUNT_OF(operations)) << 8;
	config |= take_part(&rest, results, COUNT_OF(results)) << 16;
	if (*rest || !attr_cache_config_is_valid(config))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = config;
	return true;
}

bool attr_from_name(const char *name, struct attr *attr)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return cache_from_name(name, attr);
}

size_t core_pmu_length(const char *name)
{
	bool is_core =
		text_after(name, "cpu") || text_after(name, "armv") || text_after(name, "apple_");
	size_t length = is_core ? strcspn(name, "/-") : 0; /* cpu-clock/.../ names no PMU */

	return length && name[length] == '/' ? length + 1 : 0;
}

static const char *cache_name(uint64_t config, struct arena *arena)
{
	struct cache_config c = split_cache_config(config);

	if (!attr_cache_config_is_valid(config))
		return "invalid-cache";
	return arena_printf(arena, "%s-%s%s", caches[c.cache].spellings[0],
			    operations[c.operation].spellings[!c.result],
			    c.result ? "-misses" : "");
}

static const char *generic_name(uint32_t type, uint64_t config, const char *otherwise)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type && event->config == config)
			return event->name;
	return otherwise;
}

static const char *name_without_modifiers(const struct attr *attr, struct arena *arena)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE: /* on a hybrid CPU the upper half names the PMU */
		return generic_name(attr->type, (uint32_t)attr->config, "unknown-hardware");
	case PERF_TYPE_SOFTWARE:
		return generic_name(attr->type, attr->config, "unknown-software");
	case PERF_TYPE_HW_CACHE:
		return cache_name(attr->config, arena);
	case PERF_TYPE_RAW:
		return arena_printf(arena, "raw 0x%" PRIx64, attr->config);
	case PERF_TYPE_BREAKPOINT:
		return arena_printf(arena, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
				    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	case PERF_TYPE_TRACEPOINT:
		return UNKNOWN_TRACEPOINT;
	default:
		return arena_printf(arena, "unknown event PMU=%" PRIu32 " config=%" PRIx64,
				    attr->type, attr->config);
	}
}

const char *attr_name(const struct attr *attr, struct arena *arena)
{
	const char *name = name_without_modifiers(attr, arena);
	bool levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool sides = attr->exclude_host || attr->exclude_guest;

	if (!name || attr->type == PERF_TYPE_TRACEPOINT || !(levels || sides || attr->precise_ip))
		return name;
	return arena_printf(
		arena, "%s:%s%s%s%.*s%s%s", name, levels && !attr->exclude_kernel ? "k" : "",
		levels && !attr->exclude_user ? "u" : "", levels && !attr->exclude_hv ? "h" : "",
		(int)attr->precise_ip, "ppp", sides && !attr->exclude_host ? "H" : "",
		sides && !attr->exclude_guest ? "G" : "");
}
