/* count/cpu_time.h: user_time and system_time, in nanoseconds, as /proc and wait4(2) give them. */
#pragma once

#include "capture/workload.h"

struct cpu_time {
	uint64_t user_ns, system_ns;
	bool is_known;
};

struct cpu_time cpu_time_of_cpu(int cpu);
struct cpu_time cpu_time_of_thread(pid_t pid, pid_t tid);
/* These take in the children that it has waited for. */
struct cpu_time cpu_time_of_process(pid_t pid);
struct cpu_time cpu_time_of_workload(const struct workload *workload);
