/* capture/event_site.c: the perf_event_open() call. */
#include "capture/event_site.h"

#include <errno.h>
#include <sys/syscall.h>

int event_site_open(const struct event_site *site, const struct attr *attr, int leader)
{
	AUTO(bytes_release) struct bytes wire = {};
	bool in_cgroup = site->cgroup >= 0;

	attr_emit(&wire, attr);
	if (wire.failed)
		return -ENOMEM;
	long fd = syscall(SYS_perf_event_open, wire.data, in_cgroup ? site->cgroup : site->tid,
			  site->cpu, leader,
			  PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));

	return fd < 0 ? -errno : (int)fd;
}

int event_site_try(const struct event_site *site, const struct attr *attr)
{
	AUTO(fd_release) int fd = event_site_open(site, attr, -1);

	return fd < 0 ? -fd : 0;
}

int event_site_try_harmless(const struct event_site *site)
{
	return event_site_try(site, &(struct attr){ .type = PERF_TYPE_SOFTWARE,
						    .config = PERF_COUNT_SW_CPU_CLOCK,
						    .disabled = 1,
						    .exclude_kernel = 1 });
}

int event_site_try_cycles(const struct event_site *site)
{
	return event_site_try(site, &(struct attr){ .type = PERF_TYPE_HARDWARE,
						    .config = PERF_COUNT_HW_CPU_CYCLES,
						    .disabled = 1,
						    .exclude_kernel = 1 });
}

int event_site_call_is_blocked(void)
{
	syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
	return errno == EFAULT ? 0 : errno;
}
