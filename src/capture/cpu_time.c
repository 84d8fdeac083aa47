/* Reads the time that a CPU, a thread or a process has spent in user space and in the kernel. */
#include "capture/cpu_time.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

static struct cpu_time from_ticks(unsigned long long user, unsigned long long system)
{
	uint64_t tick_ns = NS_PER_SEC / sysconf(_SC_CLK_TCK);

	return (struct cpu_time){ .user_ns = user * tick_ns,
				  .system_ns = system * tick_ns,
				  .is_known = true };
}

struct perch_error *cpu_time_of_cpus(cpu_time_list *times)
{
	AUTO(memory_release) char *text = NULL;

	TRY(error_pass_over(file_read_text(&text, "/proc/stat")));
	for (char *rest = text, *line; (line = text_next_line(&rest));) {
		unsigned long long user, nice, system;
		uint16_t cpu;

		if (text_after(line, "cpu ") || /* the sum of them all */
		    sscanf(line, "cpu%hu %llu %llu %llu", &cpu, &user, &nice, &system) != 4)
			continue;
		TRY(vec_resize(times, MAX(times->count, cpu + 1U)));
		times->items[cpu] = from_ticks(user + nice, system);
	}
	return NULL;
}

struct cpu_time cpu_time_of_task(pid_t pid, pid_t tid, bool with_children)
{
	AUTO(memory_release) char *text = NULL;
	AUTO(error_release)
	struct perch_error *error = tid ? file_read_text(&text, "/proc/%d/task/%d/stat", pid, tid)
					: file_read_text(&text, "/proc/%d/stat", pid);
	const char *name_end = error ? NULL : strrchr(text, ')');
	unsigned long long own[2], children[2];

	if (!name_end ||
	    sscanf(name_end, ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu %llu %llu",
		   &own[0], &own[1], &children[0], &children[1]) != 4)
		return (struct cpu_time){};
	return from_ticks(own[0] + with_children * children[0],
			  own[1] + with_children * children[1]);
}

struct cpu_time cpu_time_of_workload(const struct workload *workload)
{
	if (!workload->has_ended)
		return cpu_time_of_task(workload->pid, 0, true);
	return (struct cpu_time){ .user_ns = clock_timeval_ns(workload->usage.ru_utime),
				  .system_ns = clock_timeval_ns(workload->usage.ru_stime),
				  .is_known = true };
}
