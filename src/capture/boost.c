/* capture/boost.c: samples short tasks with a second, faster clock. */
#include "capture/boost.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/event_site.h"
#include "capture/proc.h"

enum {
	MOST_COUNTERS = 2048 /* opening more would keep the rings undrained for too long */
};

bool boost_is_allowed(void)
{
	return proc_kernel_setting("perf_event_max_sample_rate", 0) >=
	       2 * (int64_t)NS_PER_SEC / BOOST_SHORTEST_PERIOD_NS;
}

/* Opens a counter for each of @tids on the CPU of @output, whose ring it shares. */
static struct perch_error *open_on_cpu(struct boost *boost, const struct attr *attr,
				       const id_list *tids, const struct counter *output)
{
	struct rlimit files = {};

	getrlimit(RLIMIT_NOFILE, &files);
	vec_for_each(tid, tids) {
		AUTO(fd_release)
		int fd = event_site_open(
			&(struct event_site){ .tid = *tid, .cpu = output->cpu, .cgroup = -1 }, attr,
			-1);

		if (fd == -ESRCH)
			continue;
		if (fd < 0 || (rlim_t)fd + SPARE_FILES >= files.rlim_cur ||
		    boost->fds.count == MOST_COUNTERS ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output->fd) < 0)
			return error_new(NULL, "cannot open a faster clock");
		sample_hook_attach(boost->hook, attr, fd);
		TRY(vec_push(&boost->fds, fd));
		fd_take(&fd);
	}
	return NULL;
}

static struct perch_error *open_all(struct boost *boost, const struct opened_event *usual,
				    struct attr attr, const id_list *tids)
{
	uint64_t chance = hash_mix(0, clock_ns(CLOCK_MONOTONIC));

	attr.freq = attr.enable_on_exec = 0;
	attr.sample_period = BOOST_SHORTEST_PERIOD_NS + chance % BOOST_SHORTEST_PERIOD_NS;
	vec_for_each(counter, &usual->counters)
		if (counter->thread == usual->counters.items[0].thread)
			TRY(open_on_cpu(boost, &attr, tids, counter));
	boost->period_ns = attr.sample_period;
	return NULL;
}

struct perch_error *boost_renew(struct boost *boost, const struct opened_event *usual,
				const struct attr *attr, const id_list *tids)
{
	AUTO(boost_release) struct boost next = { .hook = boost->hook };

	TRY(error_pass_over(open_all(&next, usual, *attr, tids)));
	if (!next.period_ns)
		return boost_end(boost, usual);
	TRY(opened_event_enable(usual, false));
	boost_release(boost);
	*boost = next;
	next = (struct boost){};
	vec_for_each(fd, &boost->fds)
		if (ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return error_os(errno, NULL, "cannot enable an event");
	return NULL;
}

struct perch_error *boost_end(struct boost *boost, const struct opened_event *usual)
{
	bool was_on = boost->period_ns;

	boost_release(boost);
	return was_on ? opened_event_enable(usual, true) : NULL;
}

void boost_release(struct boost *boost)
{
	vec_for_each(fd, &boost->fds)
		close(*fd);
	vec_release(&boost->fds);
	boost->period_ns = 0;
}
