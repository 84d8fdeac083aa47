/*
 * Preloaded, it refuses what $REFUSE names: "guests", as Apple's PMU does an event that would count
 * in them, "faults", as a security module might, or "inherited-reads", as Linux did before 6.12.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refusal(const struct perf_event_attr *attr)
{
	const char *refused = getenv("REFUSE") ?: "";

	if (strcmp(refused, "faults") == 0)
		return attr->config == PERF_COUNT_SW_PAGE_FAULTS ? EPERM : 0;
	if (strcmp(refused, "guests") == 0)
		return attr->config == PERF_COUNT_SW_PAGE_FAULTS && !attr->exclude_guest
			       ? EOPNOTSUPP
			       : 0;
	/* The real kernel checks privileges first. */
	return attr->exclude_kernel && attr->inherit && attr->sample_type & PERF_SAMPLE_READ
		       ? EINVAL
		       : 0;
}

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *args[6];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, void *);
	va_end(list);
	if (sysno == SYS_perf_event_open && args[0] && refusal(args[0])) {
		errno = refusal(args[0]);
		return -1;
	}
	return real(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}
