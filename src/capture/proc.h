/* capture/proc.h: what /proc says of running processes. */
#pragma once

#include <sys/stat.h>

#include "base/id_list.h"

struct proc_thread {
	pid_t pid, parent_pid;
	pid_t own_tid; /* as its own namespace has it */
	uid_t uid;     /* the real one */
	char name[16];
	bool is_zombie;
	bool is_asleep;	   /* or stopped; never true in the middle of a fork or clone */
	uint64_t switches; /* context switches so far */
	bool has_siblings; /* its process has other threads */
	bool has_seccomp_filter;
	uint64_t capabilities; /* the effective ones, a bit each */
};

/* Frees @error and returns NULL if it says only that a /proc file has gone or is hidden. */
MUST_USE struct perch_error *proc_unless_absent(struct perch_error *error);
/* Leaves all of @thread zero if there is no such thread. */
MUST_USE struct perch_error *proc_read_thread(pid_t tid, struct proc_thread *thread);
/* Quicker than proc_read_thread(). Sets *@parent to 0 if there is no such process. */
MUST_USE struct perch_error *proc_read_parent(pid_t pid, pid_t *parent);
/* False for the first pid namespace, whose numbers tracepoints and BPF see, and if it has gone. */
bool proc_has_own_pid_namespace(pid_t pid, struct stat *status);
/* Also true if it has gone. */
bool proc_is_exiting(pid_t tid);
/* Adds the threads of @pid: none if it has gone. */
MUST_USE struct perch_error *proc_list_threads(pid_t pid, id_list *tids);
MUST_USE struct perch_error *proc_list_processes(id_list *pids);
/* The value of the sysctl kernel.@name, or @otherwise. */
int64_t proc_kernel_setting(const char *name, int64_t otherwise);
