/* capture/cpu_time.h: the events user_time and system_time, from /proc and wait4(2). */
#pragma once

#include "base/vec.h"
#include "capture/workload.h"

struct cpu_time {
	uint64_t user_ns, system_ns;
	bool is_known;
};

typedef VEC(struct cpu_time) cpu_time_list;

/* Fills an empty list, indexed by CPU number. */
MUST_USE struct perch_error *cpu_time_of_cpus(cpu_time_list *times);
/*
 * Of thread @tid, or if that is 0 of the whole process. @with_children adds the children that it
 * has waited for, as a workload's time does.
 */
struct cpu_time cpu_time_of_task(pid_t pid, pid_t tid, bool with_children);
struct cpu_time cpu_time_of_workload(const struct workload *workload);
