/* abi/kernel.h: the kernel's perf_event constants, with those that older headers lack. */
#pragma once

#include <linux/perf_event.h>

/* linux/perf_event.h has these as enumerators, which #ifdef cannot see but a macro can shadow. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_SAMPLE_DATA_PAGE_SIZE (1 << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1 << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1 << 24)
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE (1U << 18)
#define PERF_SAMPLE_BRANCH_COUNTERS (1U << 19)
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_RECORD_CALLCHAIN_DEFERRED 22
#define PERF_CONTEXT_USER_DEFERRED ((__u64)-640)

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif

/*
 * X(name, layout): the records that perf and perch write themselves (tool records), in the order
 * of their numbers. They have no sample_id trailer. In a layout, each digit is a number of that
 * many bytes, and 't' is 16 bytes of text. What follows a '*' repeats. Bytes after the layout are
 * text or padding. It is NULL if it is unknown.
 */
#define TOOL_RECORDS(X) \
	X(HEADER_ATTR, "*8") /* after the attr */ \
	X(HEADER_EVENT_TYPE, "8") \
	X(HEADER_TRACING_DATA, "4") \
	X(HEADER_BUILD_ID, "4") \
	X(FINISHED_ROUND, "") \
	X(ID_INDEX, "*8") \
	X(AUXTRACE_INFO, "44*8") \
	X(AUXTRACE, "8884444") \
	X(AUXTRACE_ERROR, "44444488tttt44") \
	X(THREAD_MAP, "8*8t") \
	X(CPU_MAP, "") /* see convert_cpu_map() */ \
	X(STAT_CONFIG, "*8") \
	X(STAT, "844888") \
	X(STAT_ROUND, "88") \
	X(EVENT_UPDATE, "88") \
	X(TIME_CONV, "88888") \
	X(HEADER_FEATURE, "8") \
	X(COMPRESSED, "") \
	X(FINISHED_INIT, "") \
	X(COMPRESSED2, "8") \
	X(BPF_METADATA, NULL) \
	X(SCHEDSTAT_CPU, NULL) \
	X(SCHEDSTAT_DOMAIN, NULL)

enum {
	PERF_RECORD_TOOL_FIRST = 64,
	PERF_RECORD_BEFORE_TOOL = PERF_RECORD_TOOL_FIRST - 1,
#define TOOL_RECORD_TYPE(name, layout) PERF_RECORD_##name,
	TOOL_RECORDS(TOOL_RECORD_TYPE)
#undef TOOL_RECORD_TYPE
};
