/*
 * Preloaded, it stands in for the core PMUs of the x86 CPU that $MOCK_CPU names, and refuses what
 * Linux's drivers refuse. An event that is let through counts page faults.
 *
 *	amd		arch/x86/events/amd/ibs.c: only cycles and uops can be precise
 *	intel		arch/x86/events/intel/core.c: the rules for topdown-* and mem-loads
 *	hybrid		cpu_core, of type 4, counts only on CPU 0; cpu_atom only on CPU 1
 *	old-hybrid	the same, but no generic event can name a kind, as on Arm before Linux 6.6
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ATOM_TYPE = 10,
	SLOTS = 0x0400,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
	MOST_FDS = 4096,
};

/* By the leader's descriptor. */
static struct group {
	bool is_led_by_idle_slots, has_aux;
} groups[MOST_FDS];

static bool is_raw(const struct perf_event_attr *attr, unsigned code)
{
	return attr->type == PERF_TYPE_RAW && (attr->config & 0xffff) == code;
}

static int amd_refusal(const struct perf_event_attr *attr)
{
	bool is_cycles = attr->type == PERF_TYPE_HARDWARE && !attr->config;

	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	return !attr->precise_ip || is_cycles || is_raw(attr, 0x76) || is_raw(attr, 0xc1) ? 0
											  : ENOENT;
}

static int intel_refusal(const struct perf_event_attr *attr, struct group group)
{
	bool is_topdown = attr->type == PERF_TYPE_RAW && (attr->config & 0xf8ff) == 0x8000;

	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	if (is_topdown && (attr->sample_period || !group.is_led_by_idle_slots))
		return EINVAL;
	if (is_raw(attr, MEM_LOADS) && attr->sample_type & PERF_SAMPLE_DATA_SRC && !group.has_aux)
		return ENODATA;
	return 0;
}

static long open_event(long (*real)(long, ...), const struct perf_event_attr *attr, void **args)
{
	const char *model = getenv("MOCK_CPU") ?: "";
	int cpu = (int)(long)args[2], leader = (int)(long)args[3];
	union {
		struct perf_event_attr attr;
		char newer_fields[512];
	} faults;

	memcpy(&faults, attr, attr->size);
	faults.attr.type = PERF_TYPE_SOFTWARE;
	faults.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	faults.attr.precise_ip = 0;
	if (strstr(model, "hybrid") && cpu < 0)
		cpu = attr->type == ATOM_TYPE || attr->config >> 32 == ATOM_TYPE;
	/* The kernel checks privileges before it asks the driver. */
	long fd = real(SYS_perf_event_open, &faults, args[1], (long)cpu, args[3], args[4]);

	if (fd < 0 || fd >= MOST_FDS)
		return fd;
	int refusal = strcmp(model, "amd") == 0
			      ? amd_refusal(attr)
			      : intel_refusal(attr, leader < 0 ? (struct group){} : groups[leader]);

	if (strcmp(model, "old-hybrid") == 0 && attr->type == PERF_TYPE_HARDWARE &&
	    attr->config >> 32)
		refusal = ENOENT;
	if (refusal) {
		close((int)fd);
		errno = refusal;
		return -1;
	}
	groups[fd] = (struct group){ is_raw(attr, SLOTS) && !attr->sample_period };
	groups[leader < 0 ? fd : leader].has_aux |= is_raw(attr, MEM_LOADS_AUX);
	return fd;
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
	const struct perf_event_attr *attr = args[0];

	if (sysno == SYS_perf_event_open && attr &&
	    (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	     attr->type == PERF_TYPE_RAW || attr->type == ATOM_TYPE))
		return open_event(real, attr, args);
	return real(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}
