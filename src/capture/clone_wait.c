/* capture/clone_wait.c: a sample in user mode shows that a thread has left the kernel. */
#include "capture/clone_wait.h"

#include <sys/mman.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/event_site.h"
#include "capture/proc.h"

enum {
	PERIOD_NS = 50000
};

static bool may_be_in_clone(pid_t tid)
{
	struct proc_thread thread;
	AUTO(error_release) struct perch_error *unknown = proc_read_thread(tid, &thread);

	return !unknown && thread.pid && !thread.is_asleep && !thread.is_zombie;
}

void clone_wait(pid_t tid, uint64_t deadline_ns)
{
	const struct attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_TASK_CLOCK,
				   .sample_period = PERIOD_NS,
				   .exclude_kernel = 1 };
	const struct event_site site = { .tid = tid, .cpu = -1, .cgroup = -1 };
	size_t size = (size_t)2 * getpagesize();

	if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns || !may_be_in_clone(tid))
		return;
	AUTO(fd_release) int fd = event_site_open(&site, &attr, -1);
	struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return;
	do
		nanosleep(&(struct timespec){ .tv_nsec = PERIOD_NS }, NULL);
	while (!__atomic_load_n(&ring->data_head, __ATOMIC_RELAXED) && may_be_in_clone(tid) &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns);
	munmap(ring, size);
}
