/*
 * Preloaded, it stands in for the kernel's counters, on any CPU or thread. For number N of those,
 * an event of config C counts (N + 1) * (N + 1 + C), and if N is odd it runs for half of the time.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_counter(const struct perf_event_attr *attr, int thread, int cpu)
{
	uint64_t n = cpu < 0 ? thread : cpu;
	const uint64_t reading[] = { (n + 1) * (n + 1 + attr->config), 1000, n % 2 ? 500 : 1000 };
	int fd = memfd_create("counter", MFD_CLOEXEC);

	return fd < 0 || pwrite(fd, reading, sizeof(reading), 0) < 0 ? -1 : fd;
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
	if (sysno == SYS_perf_event_open)
		return open_counter(args[0], (int)(long)args[1], (int)(long)args[2]);
	return real(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;

	va_start(list, request);
	void *argument = va_arg(list, void *);

	va_end(list);
	return _IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ID)
		       ? 0
		       : (int)syscall(SYS_ioctl, fd, request, argument);
}
