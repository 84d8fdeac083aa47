/* capture/counters.c: opens each event in each place that the target calls for. */
#include "capture/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "capture/fallback.h"
#include "capture/proc.h"
#include "capture/refusal.h"

enum {
	SPARE_FILES = 64, /* for whatever else the caller opens */
	HIGHEST_PRECISION = 3,
};
static const uint64_t attach_patience_ns = 2 * NS_PER_SEC;

struct opener {
	struct counters *counters;
	struct event_list *list;
	struct target *target;
	const struct counters_options *options;
	struct fallback fallback;
	struct rlimit files;
	id_list gone;	   /* positions of the threads that have ended */
	bool must_restart; /* events that are open already have changed */
};

/* The soft limit goes up to the hard one, and that too if we are allowed. */
static bool raise_file_limit(struct opener *opener)
{
	struct rlimit raised = opener->files;

	if (raised.rlim_cur >= raised.rlim_max)
		raised.rlim_max = proc_kernel_setting("../fs/nr_open", 0);
	raised.rlim_cur = raised.rlim_max;
	if (raised.rlim_cur <= opener->files.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) < 0)
		return false;
	note(opener->options->notes, NOTE_DETAIL, "raised the limit on open files to %llu",
	     (unsigned long long)raised.rlim_cur);
	if (!opener->counters->old_file_limit)
		opener->counters->old_file_limit = opener->files.rlim_cur;
	opener->files = raised;
	return true;
}

static void show_field(void *notes, const char *field, const char *value)
{
	note(notes, NOTE_DEBUG, "  %-32s %s", field, value);
}

static void show_attr(const struct notes *notes, const struct event *event)
{
	if (!notes_want(notes, NOTE_DEBUG))
		return;
	note(notes, NOTE_DEBUG, "perf_event_attr of %s:", event->name);
	attr_describe(&event->attr, show_field, (void *)notes);
}

/* Sets *@fd to the descriptor, or to minus the errno once no fallback is left. */
static struct perch_error *open_with_fallbacks(struct opener *opener, size_t index,
					       const struct site *site, int leader, int *fd)
{
	struct event *event = &opener->list->events.items[index];
	const struct notes *notes = opener->options->notes;
	enum fallback_result result = FALLBACK_CHANGED_EVENT;

	while (result == FALLBACK_CHANGED_EVENT) {
		bool had_kernel = !event->attr.exclude_kernel;

		*fd = site_open(site, &event->attr, leader);
		note(notes, NOTE_DEBUG, "perf_event_open: thread %d, CPU %d, leader %d: %s",
		     site->tid, site->cpu, leader, *fd < 0 ? strerror(-*fd) : "opened");
		if (*fd >= 0 && (rlim_t)*fd + SPARE_FILES == opener->files.rlim_cur)
			raise_file_limit(opener);
		if (*fd >= 0 || *fd == -ESRCH)
			return NULL;
		if (*fd == -EMFILE && raise_file_limit(opener))
			continue;
		if (*fd == -EMFILE)
			return error_new("raise it with 'ulimit -n', or ask for fewer events",
					 "cannot open %s: each event needs a file for each CPU and "
					 "thread, and the limit on open files is %llu",
					 event->name, (unsigned long long)opener->files.rlim_cur);
		TRY(fallback_step(&opener->fallback, index, site, -*fd, &result));
		opener->counters->events.items[index].lost_kernel |=
			had_kernel && event->attr.exclude_kernel;
		if (result == FALLBACK_CHANGED_EVENT)
			show_attr(notes, event);
	}
	opener->must_restart = result == FALLBACK_CHANGED_LIST;
	return NULL;
}

static void close_event(struct opened_event *opened)
{
	vec_for_each(counter, &opened->counters)
		close(counter->fd);
	vec_release(&opened->counters);
	error_free(TAKE(opened->refusal));
	opened->is_unsupported = false;
}

static void close_all(struct counters *counters)
{
	vec_for_each(opened, &counters->events)
		close_event(opened);
}

static struct perch_error *keep_counter(struct opened_event *opened, const struct event *event,
					struct counter counter)
{
	AUTO(fd_release) int fd = counter.fd;

	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter.id) < 0)
		return error_os(errno, NULL, "cannot get the id of %s", event->name);
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
		return error_os(errno, "a tracepoint's fields are in its 'format' file in tracefs",
				"the kernel refuses the filter '%s' on %s", event->filter,
				event->name);
	TRY(vec_push(&opened->counters, counter));
	fd_take(&fd);
	return NULL;
}

/* @place has the CPU and thread and, for a member, its leader's descriptor. */
static struct perch_error *open_counter(struct opener *opener, size_t index, struct counter place,
					int cgroup)
{
	struct opened_event *opened = &opener->counters->events.items[index];
	const struct event *event = &opener->list->events.items[index];
	pid_t tid = place.thread < 0 ? -1 : opener->target->threads.items[place.thread].tid;
	const struct site site = { tid, place.cpu, cgroup };

	if (opened->refusal || opener->must_restart ||
	    id_list_find(&opener->gone, place.thread) >= 0)
		return NULL;
	TRY(open_with_fallbacks(opener, index, &site, place.fd, &place.fd));
	if (place.fd >= 0)
		return keep_counter(opened, event, place);
	if (place.fd == -ESRCH)
		return id_list_add(&opener->gone, place.thread);
	if (opener->must_restart)
		return NULL;
	struct refusal refusal = { event, &site, -place.fd, opened->is_member };

	close_event(opened);
	opened->refusal = refusal_explain(&refusal);
	opened->is_unsupported = refusal.is_unsupported;
	return NULL;
}

static struct perch_error *open_member(struct opener *opener, size_t index, int cgroup)
{
	const struct event *events = opener->list->events.items;
	struct opened_event *opened = &opener->counters->events.items[index];
	const struct opened_event *leader = &opener->counters->events.items[events[index].leader];

	vec_for_each(counter, &leader->counters)
		TRY(open_counter(opener, index, *counter, cgroup));
	if (leader->refusal) {
		opened->is_unsupported = leader->is_unsupported;
		opened->refusal = error_new(NULL, "cannot open %s without its group's leader, %s",
					    events[index].name, events[events[index].leader].name);
	}
	return NULL;
}

static size_t group_end(const struct event_list *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->events.count && list->events.items[end].leader == leader)
		end++;
	return end;
}

static bool group_runs_on(const struct event_list *list, size_t leader, int cpu)
{
	for (size_t i = leader, end = group_end(list, leader); i < end; i++) {
		const id_list *cpus = &list->events.items[i].cpus;

		if (cpus->count && id_list_find(cpus, cpu) < 0)
			return false;
	}
	return true;
}

static bool group_is_cpu_wide(const struct opener *opener, size_t leader)
{
	for (size_t i = leader, end = group_end(opener->list, leader); i < end; i++)
		if (opener->list->events.items[i].is_cpu_wide)
			return true;
	return opener->target->is_cpu_wide;
}

static struct perch_error *choose_cpus(const struct opener *opener, size_t leader, id_list *cpus)
{
	const struct target *target = opener->target;

	if (!opener->options->per_cpu && !target->cpus_given && !group_is_cpu_wide(opener, leader))
		return id_list_add(cpus, -1);
	if (opener->options->last_tracks_tasks && leader + 1 == opener->list->events.count)
		return id_list_add_cpus(cpus, "online");
	vec_for_each(cpu, &target->cpus)
		if (group_runs_on(opener->list, leader, *cpu))
			TRY(id_list_add(cpus, *cpu));
	return NULL;
}

static struct perch_error *open_leader(struct opener *opener, size_t index, int cgroup)
{
	struct event *event = &opener->list->events.items[index];
	bool is_cpu_wide = group_is_cpu_wide(opener, index);
	int first = is_cpu_wide ? -1 : 0, end = is_cpu_wide ? 0 : opener->target->threads.count;
	AUTO(vec_release) id_list cpus = {};

	TRY(choose_cpus(opener, index, &cpus));
	if (!cpus.count)
		opener->counters->events.items[index].refusal =
			error_new("its PMU's cpumask or cpus file in sysfs lists those that do",
				  "cannot open %s: none of the chosen CPUs counts it", event->name);
	if (is_cpu_wide && event->attr.enable_on_exec)
		event->attr.enable_on_exec = event->attr.disabled = 0;
	for (int thread = first; thread < end; thread++)
		vec_for_each(cpu, &cpus)
			TRY(open_counter(opener, index, (struct counter){ -1, *cpu, thread },
					 cgroup));
	return NULL;
}

static struct perch_error *open_cgroup(const struct opener *opener, const char *name, int *fd)
{
	AUTO(memory_release) char *root = NULL;

	if (!opener->target->is_cpu_wide)
		return error_new("add -a or -C", "a cgroup is measured on whole CPUs");
	TRY(target_cgroup_root(&root));
	const char *path = NEED(arena_printf(&opener->list->arena, "%s/%s", root, name));

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_os(errno, NULL, "cannot open the cgroup '%s' in %s", name, root)
		       : NULL;
}

static struct perch_error *open_event(struct opener *opener, size_t index)
{
	const struct event *events = opener->list->events.items, *event = &events[index];
	struct opened_event *opened = &opener->counters->events.items[index];
	AUTO(fd_release) int cgroup = -1;

	if (event->tool)
		return NULL;
	if (event->cgroup)
		TRY(open_cgroup(opener, event->cgroup, &cgroup));
	show_attr(opener->options->notes, event);
	opened->is_member = event->leader != index && !events[event->leader].tool;
	return opened->is_member ? open_member(opener, index, cgroup)
				 : open_leader(opener, index, cgroup);
}

static struct perch_error *open_all(struct opener *opener)
{
	do {
		opener->must_restart = false;
		close_all(opener->counters);
		for (size_t i = 0; i < opener->list->events.count && !opener->must_restart; i++)
			TRY(open_event(opener, i));
	} while (opener->must_restart);
	return NULL;
}

static bool any_inherits(const struct event_list *list)
{
	vec_for_each(event, &list->events)
		if (event->attr.inherit)
			return true;
	return false;
}

/*
 * A thread that starts while we attach has inherited all, some or none of the counters, and the
 * kernel does not tell which. So attach afresh until none has started meanwhile.
 */
static struct perch_error *attach(struct opener *opener)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + attach_patience_ns;
	struct target *target = opener->target;

	for (;;) {
		size_t attached = target->threads.count;
		bool has_new = false;

		TRY(open_all(opener));
		if (target->pids.count && any_inherits(opener->list))
			TRY(target_rescan(target, &has_new));
		if (!has_new)
			return NULL;
		if (clock_ns(CLOCK_MONOTONIC) > deadline) {
			target->threads.count = attached;
			note(opener->options->notes, NOTE_WARNING,
			     "threads kept starting while perch attached, and some of those may "
			     "not "
			     "be measured; start the program under perch, or use -a");
			return NULL;
		}
		close_all(opener->counters); /* this can be slow, so look again after it */
		TRY(target_rescan(target, &has_new));
	}
}

static struct perch_error *forget_ended_threads(struct opener *opener)
{
	__auto_type threads = &opener->target->threads;
	AUTO(vec_release) id_list left = {};

	for (int i = 0; i < (int)threads->count; i++) {
		if (id_list_find(&opener->gone, i) >= 0)
			continue;
		threads->items[left.count] = threads->items[i];
		TRY(id_list_add(&left, i));
	}
	threads->count = left.count;
	vec_for_each(opened, &opener->counters->events) {
		size_t kept = 0;

		vec_for_each(counter, &opened->counters) {
			if (counter->thread >= 0 &&
			    (counter->thread = id_list_find(&left, counter->thread)) < 0)
				close(counter->fd);
			else
				opened->counters.items[kept++] = *counter;
		}
		opened->counters.count = kept;
	}
	if (!left.count && !opener->target->is_cpu_wide)
		return error_os(ESRCH, NULL, "every thread to be measured has ended");
	return NULL;
}

struct perch_error *counters_open(struct counters *counters, struct event_list *list,
				  struct target *target, const struct counters_options *options)
{
	struct opener opener = { counters, list, target, options, { list, target, options } };

	TRY(vec_resize(&counters->events, list->events.count));
	counters->last_tracks_tasks = options->last_tracks_tasks;
	getrlimit(RLIMIT_NOFILE, &opener.files);
	if (opener.files.rlim_cur < 2 * (rlim_t)SPARE_FILES)
		raise_file_limit(&opener);
	vec_for_each(event, &list->events)
		if (event->most_precise)
			event->attr.precise_ip = HIGHEST_PRECISION;
	struct perch_error *error = attach(&opener) ?: forget_ended_threads(&opener);

	vec_release(&opener.gone);
	vec_for_each(opened, &counters->events)
		if (!error && options->sampling)
			error = TAKE(opened->refusal);
	return error;
}

struct perch_error *counters_enable(const struct counters *counters, bool enable)
{
	size_t count = counters->events.count - counters->last_tracks_tasks;

	for (size_t i = 0; i < count; i++)
		if (!counters->events.items[i].is_member)
			TRY(opened_event_enable(&counters->events.items[i], enable));
	return NULL;
}

struct perch_error *opened_event_enable(const struct opened_event *opened, bool enable)
{
	vec_for_each(counter, &opened->counters)
		if (ioctl(counter->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return error_os(errno, NULL, "cannot %s an event",
					enable ? "enable" : "disable");
	return NULL;
}

void counters_release(struct counters *counters)
{
	struct rlimit files;

	close_all(counters);
	vec_release(&counters->events);
	if (counters->old_file_limit && getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = counters->old_file_limit; /* for the next workload */
		setrlimit(RLIMIT_NOFILE, &files);
	}
	*counters = (struct counters){};
}
