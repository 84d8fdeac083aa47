/*
 * The built-in metrics. stat shows each beside the first event of its expression. Scripts find
 * them by perf 7.3's names and units.
 */
#include "metric/builtin.h"

#define CLOCK "(cpu-clock if #target_cpu else task-clock)"
#define PER_SECOND(event) event " * 1e9 / " CLOCK

const struct builtin_metric builtin_metrics[] = {
	{ "CPUs_utilized", "Default", CLOCK " / (duration_time * 1e9)", "CPUs",
	  "CPU time over wall time" },
	{ "cs_per_second", "Default", PER_SECOND("context-switches"), "cs/sec",
	  "context switches in a second of CPU time" },
	{ "migrations_per_second", "Default", PER_SECOND("cpu-migrations"), "migrations/sec",
	  "moves to another CPU in a second of CPU time" },
	{ "page_faults_per_second", "Default", PER_SECOND("page-faults"), "faults/sec",
	  "page faults in a second of CPU time" },
	{ "cycles_frequency", "Default", "cycles / " CLOCK, "GHz",
	  "cycles in a nanosecond of CPU time" },
	{ "insn_per_cycle", "Default", "instructions / cycles", "instructions",
	  "instructions completed in a cycle" },
	{ "branch_frequency", "Default", "branches * 1e3 / " CLOCK, "M/sec",
	  "millions of branches in a second of CPU time" },
	{ "branch_miss_rate", "Default", "branch-misses / branches", "%",
	  "the share of branches that were mispredicted" },
	{ "frontend_cycles_idle", "Stalls", "stalled-cycles-frontend / cycles", "",
	  "the share of cycles with no instruction to issue" },
	{ "backend_cycles_idle", "Stalls", "stalled-cycles-backend / cycles", "",
	  "the share of cycles spent waiting to execute" },
	{ "stalled_cycles_per_instruction", "Stalls",
	  "1 / instructions * max(stalled-cycles-frontend, stalled-cycles-backend)", "",
	  "the larger stall count over instructions" },
	{ "cache_miss_rate", "Caches", "cache-misses / cache-references", "%",
	  "the share of cache references that missed" },
	{ "l1d_miss_rate", "Caches;Default2", "L1-dcache-load-misses / L1-dcache-loads", "%",
	  "the share of loads that missed the first data cache" },
	{ "llc_miss_rate", "Caches;Default2", "LLC-load-misses / LLC-loads", "%",
	  "the share of the last cache's loads that missed it" },
	{ "l1i_miss_rate", "Caches;Default3", "L1-icache-load-misses / L1-icache-loads", "%",
	  "the share of fetches that missed the instruction cache" },
	{ "dtlb_miss_rate", "Caches;Default3", "dTLB-load-misses / dTLB-loads", "%",
	  "the share of loads that missed the data TLB" },
	{ "itlb_miss_rate", "Caches;Default3", "iTLB-load-misses / iTLB-loads", "%",
	  "the share of fetches that missed the instruction TLB" },
	{ "l1_prefetch_miss_rate", "Caches;Default4",
	  "L1-dcache-prefetch-misses / L1-dcache-prefetches", "%",
	  "the share of prefetches that missed the first data cache" },
};

const size_t builtin_metric_count = COUNT_OF(builtin_metrics);
