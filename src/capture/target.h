/* capture/target.h: whom to measure: threads, or whole CPUs. */
#pragma once

#include <sys/types.h>

#include "base/id_list.h"
#include "event/event.h"

struct target_options {
	const char *pids, *tids, *cpus; /* lists, or NULL */
	bool all_cpus;
	pid_t spared_tid; /* a thread of those processes that is left out; or 0 */
};

struct target_thread {
	pid_t pid, tid;
	char name[16];
};

struct target {
	bool is_cpu_wide; /* everything on the CPUs, and no threads are listed */
	bool cpus_given;
	id_list cpus; /* those asked for, or all that are online */
	VEC(struct target_thread) threads;
	id_list tids;	/* threads that are wanted by themselves */
	id_list pids;	/* processes that are wanted whole */
	pid_t workload; /* if the target is the command; otherwise 0 */
	pid_t spared_tid;
};

/* @workload is the command's pid, or 0. With neither it nor options, the target is every CPU. */
MUST_USE struct perch_error *target_resolve(const struct target_options *options, pid_t workload,
					    struct target *target);
/* Lists the threads of the wanted processes again. Sets *@has_new if one was not there before. */
MUST_USE struct perch_error *target_rescan(struct target *target, bool *has_new);
/* Whether any of its threads or processes still runs; true of CPUs. */
bool target_is_alive(const struct target *target);
void target_release(struct target *target);

/* -G: a lone name is for every event so far, a list gives one to each in turn. */
MUST_USE struct perch_error *target_assign_cgroups(struct event_list *list, const char *names);
/* Where the cgroup hierarchy that perf_event uses is mounted: free() it. */
MUST_USE struct perch_error *target_cgroup_root(char **path);
