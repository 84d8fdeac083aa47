/* capture/sampling.h: from what the user asked for to the attrs that sample it. */
#pragma once

#include "base/notes.h"
#include "capture/sampling_parse.h"
#include "capture/target.h"

/* For a setting whose default depends on the events or the target. */
enum choice {
	CHOICE_OFF = -1,
	CHOICE_DEFAULT,
	CHOICE_ON
};

#define FREQUENCY_HIGHEST UINT64_MAX

/* Zeroed gives the defaults. An event's own terms, as in cycles/period=1000/, override these. */
struct sampling_options {
	uint64_t frequency, period;
	bool strict_frequency; /* a frequency over the kernel's limit is an error */
	bool no_samples;
	enum choice inherit, with_time, with_period;
	bool per_thread; /* a ring for each thread, in place of one for each CPU */
	bool overwrite, wake_at_once;
	bool has_clock;
	int clock;

	struct call_graph call_graph;
	/*
	 * Copied stacks go to the file as they are, so leave out the user callchain, which perf
	 * would show before the unwound one.
	 */
	bool keeps_raw_stacks;
	bool user_frames_only, kernel_frames_only;
	bool user_only, kernel_only;
	uint64_t branch_filter, user_registers, interrupt_registers;
	bool with_address, with_data_source, with_physical_address, with_weight, with_transaction;
	bool with_data_page_size, with_code_page_size;
	bool with_cpu, with_identifier, with_raw, with_cgroup, with_running_time;

	bool thread_counts, switch_records, namespace_records, no_build_ids_in_maps;
	enum choice data_maps; /* by default, with_address decides */
	bool starts_later;     /* the caller enables the events, not the command's exec */
};

static inline bool sampling_is_per_cpu(const struct sampling_options *options,
				       const struct target *target)
{
	return !options->per_thread || target->is_cpu_wide;
}

/* Refuses options that contradict each other. */
MUST_USE struct perch_error *sampling_check(const struct sampling_options *options);

/* Completes each event's attr, except for PERF_SAMPLE_ID or PERF_SAMPLE_IDENTIFIER. */
MUST_USE struct perch_error *sampling_configure(struct event_list *list,
						const struct target *target,
						const struct sampling_options *options,
						const struct notes *notes);

/*
 * Adds the id to each event's sample_type, which depends on the whole list, and appends the
 * tracker: a dummy event that takes no samples and gives the records of tasks and maps. On an event
 * of their own, those records go on while sampling is off, come from every CPU, and are neither
 * crowded out by samples nor counted among the lost ones.
 */
MUST_USE struct perch_error *sampling_add_tracker(struct event_list *list,
						  const struct target *target,
						  const struct sampling_options *options);

/*
 * Copies @tracker's record flags (mmap, comm...) to @attr, so that a recording need not list the
 * tracker.
 */
void sampling_merge_tracker(struct attr *attr, const struct attr *tracker);
