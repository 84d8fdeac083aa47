/* capture/cpu_time.h: user_time and system_time, in nanoseconds, as /proc and wait4(2) give them.
 */
#pragma once

#include "base/vec.h"
#include "capture/workload.h"

struct cpu_time {
	uint64_t user_ns, system_ns;
	bool is_known;
};

typedef VEC(struct cpu_time) cpu_time_list;

/* Fills an empty list, by the CPUs' numbers. */
MUST_USE struct perch_error *cpu_time_of_cpus(cpu_time_list *times);
struct cpu_time cpu_time_of_thread(pid_t pid, pid_t tid);
/* @with_children takes in those that it has waited for, as a workload's time does. */
struct cpu_time cpu_time_of_process(pid_t pid, bool with_children);
struct cpu_time cpu_time_of_workload(const struct workload *workload);
