/* Preloaded, it tells a program that it may use 256 CPUs. */
#define _GNU_SOURCE
#include <sched.h>

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	(void)pid;
	CPU_ZERO_S(size, set);
	for (int cpu = 0; cpu < 256; cpu++)
		CPU_SET_S(cpu, size, set);
	return 0;
}
