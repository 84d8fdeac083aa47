/* capture/event_site.h: the perf_event_open() call. A site is its pid, cpu and cgroup arguments. */
#pragma once

#include <sys/types.h>

#include "abi/attr.h"

struct event_site {
	pid_t tid;  /* -1 for all */
	int cpu;    /* -1 for any */
	int cgroup; /* the descriptor of its folder, or -1 */
};

/* The descriptor, or minus the errno. @leader is a descriptor, or -1. */
int event_site_open(const struct event_site *site, const struct attr *attr, int leader);
/* Opens @attr by itself and closes it again. Gives 0, or the errno. */
int event_site_try(const struct event_site *site, const struct attr *attr);
/* event_site_try() with an event that any kernel has and any user may open, to test @site. */
int event_site_try_harmless(const struct event_site *site);
/* event_site_try() with user-space cycles. ENOENT means that there is no core PMU. */
int event_site_try_cycles(const struct event_site *site);
/* The errno with which the system call fails before it looks at any attr, or 0. */
int event_site_call_is_blocked(void);
