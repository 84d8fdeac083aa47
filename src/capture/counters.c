/* capture/counters.c: opens each event on each CPU and thread of the target. */
#include "capture/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "capture/cpu_set.h"
#include "capture/fallback.h"
#include "capture/open_failure.h"
#include "capture/proc.h"
#include "capture/witness.h"

static const uint64_t attach_patience_ns = 2 * NS_PER_SEC;
static const uint64_t longest_grace_ns = 200 * NS_PER_MS;

struct opener {
	struct counters *counters;
	struct event_list *list;
	struct target *target;
	const struct counters_options *options;
	struct fallback fallback;
	struct rlimit files;
	id_list gone;	   /* positions of the threads that have ended, or have been listed anew */
	int first;	   /* the threads before this position have their counters */
	bool must_restart; /* events that are open already have changed */
};

/* The soft limit goes up to the hard one, and that too if we are allowed. */
static bool raise_file_limit(struct opener *opener)
{
	struct rlimit raised = opener->files;

	if (opener->options->keeps_file_limit)
		return false;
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

/*
 * The kernel swaps the counters of a thread and its child when they are alike. The child then ends
 * with no READ record, and the thread can start a child that an ioctl() misses, and leaves off for
 * good. An anchor, one idle counter that is not inherited, keeps them unlike. Before Linux 6.2 that
 * holds only for counters of the anchor's PMU.
 */
static bool needs_anchors(const struct opener *opener, size_t index)
{
	const struct event *events = opener->list->events.items;
	bool is_attached = opener->target->pids.count;

	for (size_t i = 0; i < index; i++)
		is_attached &= events[i].tool || events[i].leader != i || !events[i].attr.inherit ||
			       events[i].attr.type != events[index].attr.type;
	return events[index].attr.inherit && (events[index].attr.inherit_stat || is_attached);
}

static struct perch_error *too_few_files(const struct opener *opener)
{
	const struct target *target = opener->target;
	bool per_cpu = opener->options->per_cpu || target->cpus_given || target->is_cpu_wide;
	size_t threads = MAX(target->threads.count - opener->gone.count, 1), files = 0;

	for (size_t i = 0; i < opener->list->events.count; i++)
		files += ((per_cpu ? target->cpus.count : 1) + needs_anchors(opener, i)) * threads;
	return error_new(
		target->pids.count > target->named.count && target->named.count
			? "raise it with 'ulimit -n' as root, or give --no-descendants"
			: "raise it with 'ulimit -n' as root, or measure fewer events or threads",
		"the events take %zu files, one or more for each CPU and thread, which is too many "
		"for the limit of %llu open files",
		files, (unsigned long long)opener->files.rlim_cur);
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

/*
 * A descendant that we may not trace, such as another user's. No fallback helps, and the other
 * threads can be measured without it.
 */
static bool is_denied_descendant(const struct opener *opener, int thread,
				 const struct event_site *site, int os_code)
{
	return (os_code == EACCES || os_code == EPERM) && thread >= 0 &&
	       target_is_descendant(opener->target, &opener->target->threads.items[thread]) &&
	       event_site_try_harmless(site) &&
	       !event_site_try_harmless(
		       &(struct event_site){ .tid = 0, .cpu = site->cpu, .cgroup = -1 });
}

/* Sets *@fd to the descriptor, or to minus the errno once no fallback is left. */
static struct perch_error *open_with_fallbacks(struct opener *opener, size_t index, int thread,
					       const struct event_site *site, int leader, int *fd)
{
	struct event *event = &opener->list->events.items[index];
	const struct notes *notes = opener->options->notes;
	enum fallback_result result = FALLBACK_CHANGED_EVENT;

	while (result == FALLBACK_CHANGED_EVENT) {
		bool had_kernel = !event->attr.exclude_kernel;

		*fd = event_site_open(site, &event->attr, leader);
		note(notes, NOTE_DEBUG, "perf_event_open: thread %d, CPU %d, leader %d: %s",
		     site->tid, site->cpu, leader, *fd < 0 ? strerror(-*fd) : "opened");
		if (*fd >= 0 && (rlim_t)*fd + SPARE_FILES >= opener->files.rlim_cur) {
			close(*fd);
			*fd = -EMFILE;
		}
		if (*fd >= 0 || *fd == -ESRCH)
			return NULL;
		if (is_denied_descendant(opener, thread, site, -*fd)) {
			*fd = -ESRCH;
			return proc_is_exiting(site->tid)
				       ? NULL
				       : id_list_add(&opener->target->denied,
						     opener->target->threads.items[thread].pid);
		}
		if (*fd == -EMFILE && raise_file_limit(opener))
			continue;
		if (*fd == -EMFILE)
			return too_few_files(opener);
		if (*fd == -ENOMEM || *fd == -ENFILE) /* no fault of the event's */
			return error_os(-*fd, NULL, "cannot open %s", event->name);
		TRY(fallback_step(&opener->fallback, index, site, -*fd, &result));
		opener->counters->events.items[index].lost_kernel |=
			had_kernel && event->attr.exclude_kernel;
		if (result == FALLBACK_CHANGED_EVENT)
			show_attr(notes, event);
	}
	opener->must_restart = result == FALLBACK_CHANGED_LIST;
	return NULL;
}

static void close_counter(struct counter *counter)
{
	close(counter->fd);
	fd_release(&counter->witness);
	fd_release(&counter->anchor);
}

static void close_event(struct opened_event *opened)
{
	vec_for_each(counter, &opened->counters)
		close_counter(counter);
	vec_release(&opened->counters);
	error_free(TAKE(opened->open_error));
	opened->is_unsupported = opened->is_elsewhere = false;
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

	counter.witness = counter.anchor = -1;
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

/* @counter has the CPU and thread and, for a group member, its leader's descriptor. */
static struct perch_error *open_counter(struct opener *opener, size_t index, struct counter counter,
					int cgroup)
{
	struct opened_event *opened = &opener->counters->events.items[index];
	const struct event *event = &opener->list->events.items[index];
	pid_t tid = counter.thread < 0 ? -1 : opener->target->threads.items[counter.thread].tid;
	const struct event_site site = { .tid = tid, .cpu = counter.cpu, .cgroup = cgroup };

	if (opened->open_error || opener->must_restart ||
	    id_list_find(&opener->gone, counter.thread) >= 0)
		return NULL;
	TRY(open_with_fallbacks(opener, index, counter.thread, &site, counter.fd, &counter.fd));
	if (counter.fd >= 0) {
		sample_hook_attach(opener->options->hook, &event->attr, counter.fd);
		return keep_counter(opened, event, counter);
	}
	if (opener->must_restart)
		return NULL;
	/* A thread that ends in the middle of the fallbacks makes them all seem to fail. */
	if (counter.fd == -ESRCH || event_site_try_harmless(&site) == ESRCH)
		return id_list_add(&opener->gone, counter.thread);
	struct open_failure failure = { .event = event,
					.site = &site,
					.os_code = -counter.fd,
					.is_member = opened->is_member };

	close_event(opened);
	opened->open_error = open_failure_explain(&failure);
	opened->is_unsupported = failure.is_unsupported;
	return NULL;
}

/* Whether its thread is among those being opened now. CPU-wide counters go with the first. */
static bool is_new(const struct opener *opener, const struct counter *counter)
{
	return MAX(counter->thread, 0) >= opener->first;
}

static struct perch_error *open_member(struct opener *opener, size_t index, int cgroup)
{
	const struct event *events = opener->list->events.items;
	struct opened_event *opened = &opener->counters->events.items[index];
	const struct opened_event *leader = &opener->counters->events.items[events[index].leader];

	vec_for_each(counter, &leader->counters)
		if (is_new(opener, counter))
			TRY(open_counter(opener, index, *counter, cgroup));
	if (leader->open_error) {
		close_event(opened);
		opened->is_elsewhere = leader->is_elsewhere;
		opened->is_unsupported = leader->is_unsupported;
		opened->open_error =
			error_new(NULL, "cannot open %s without its group's leader, %s",
				  events[index].name, events[events[index].leader].name);
	}
	return NULL;
}

static struct perch_error *open_leader(struct opener *opener, size_t index, int cgroup)
{
	struct event *event = &opener->list->events.items[index];
	struct opened_event *opened = &opener->counters->events.items[index];
	AUTO(cpu_set_release) struct cpu_set set = {};

	TRY(cpu_set_of_group(opener->list, index, opener->target, opener->options, &set));
	int end = set.is_cpu_wide ? 0 : (int)opener->target->threads.count;

	opened->is_elsewhere = !set.cpus.count && !event->cpus_given;
	if (!set.cpus.count && !opened->open_error)
		opened->open_error = error_new(
			event->cpus_given
				? "its cpu= term must name one of them"
				: "its PMU's cpumask or cpus file in sysfs lists those that do",
			"cannot open %s: none of the chosen CPUs counts it", event->name);
	if (set.is_cpu_wide && event->attr.enable_on_exec)
		event->attr.enable_on_exec = event->attr.disabled = 0;
	for (int thread = set.is_cpu_wide && !opener->first ? -1 : opener->first; thread < end;
	     thread++)
		vec_for_each(cpu, &set.cpus)
			TRY(open_counter(
				opener, index,
				(struct counter){ .fd = -1, .cpu = *cpu, .thread = thread },
				cgroup));
	return NULL;
}

static struct perch_error *open_cgroup(const struct opener *opener, const char *name, int *fd)
{
	AUTO(memory_release) char *root = NULL;

	if (!opener->target->is_cpu_wide)
		return error_new(opener->target->workload ? "add -a or -C" : "leave out -p and -t",
				 "a cgroup is measured on whole CPUs");
	TRY(target_cgroup_root(&root));
	const char *path = NEED(arena_printf(&opener->list->arena, "%s/%s", root, name));

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return error_os(errno, NULL, "cannot open the cgroup '%s' in %s", name, root);
	if (event_site_try_harmless(&(struct event_site){
		    .tid = -1, .cpu = opener->target->cpus.items[0], .cgroup = *fd }) == ENOENT)
		return error_new("enabling any controller in its parent's cgroup.subtree_control "
				 "brings that one in",
				 "the cgroup '%s' lacks the perf_event controller", name);
	return NULL;
}

/* Opens @attr on the thread and CPU of @counter. Gives the descriptor, or minus the errno. */
static int open_beside(struct opener *opener, const struct counter *counter,
		       const struct attr *attr)
{
	const struct event_site site = { .tid = opener->target->threads.items[counter->thread].tid,
					 .cpu = counter->cpu,
					 .cgroup = -1 };
	int fd = event_site_open(&site, attr, -1);

	return fd == -EMFILE && raise_file_limit(opener) ? event_site_open(&site, attr, -1) : fd;
}

static struct perch_error *open_anchors(struct opener *opener, size_t index)
{
	const struct opened_event *opened = &opener->counters->events.items[index];
	struct attr attr = opener->list->events.items[index].attr;
	int last_thread = -1;

	attr.inherit = attr.enable_on_exec = 0;
	attr.disabled = 1;
	if (attr.type == PERF_TYPE_BREAKPOINT) { /* hardware breakpoint slots are few */
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	vec_for_each(counter, &opened->counters) {
		if (counter->thread == last_thread || !is_new(opener, counter))
			continue;
		last_thread = counter->thread;
		int fd = open_beside(opener, counter, &attr);

		if (fd < 0 && fd != -ESRCH)
			return error_os(-fd, NULL, "cannot keep the counts of threads apart");
		counter->anchor = MAX(fd, -1);
	}
	return NULL;
}

static struct perch_error *open_witnesses(struct opener *opener, size_t index)
{
	const struct event *event = &opener->list->events.items[index];
	const struct attr attr = witness_attr(&event->attr);

	vec_for_each(counter, &opener->counters->events.items[index].counters) {
		if (counter->thread < 0 || !is_new(opener, counter))
			continue;
		int fd = open_beside(opener, counter, &attr);

		if (fd < 0 && fd != -ESRCH)
			return error_os(-fd, "leave out :D", "cannot watch over %s", event->name);
		counter->witness = MAX(fd, -1);
	}
	return NULL;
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
	if (opened->is_member)
		return open_member(opener, index, cgroup);
	TRY(open_leader(opener, index, cgroup));
	if (event->attr.pinned && !opener->options->sampling)
		TRY(open_witnesses(opener, index));
	return needs_anchors(opener, index) ? open_anchors(opener, index) : NULL;
}

/* Opens the counters of the threads from opener->first on, which a fallback may set back to 0. */
static struct perch_error *open_new(struct opener *opener)
{
	for (;;) {
		opener->must_restart = false;
		for (size_t i = 0; i < opener->list->events.count && !opener->must_restart; i++)
			TRY(open_event(opener, i));
		if (!opener->must_restart)
			return NULL;
		close_all(opener->counters);
		opener->first = 0;
	}
}

static bool any_inherits(const struct event_list *list)
{
	vec_for_each(event, &list->events)
		if (event->attr.inherit)
			return true;
	return false;
}

/* Closes the counters of the threads that are gone, and takes those off the target's list. */
static struct perch_error *forget_gone_threads(struct opener *opener)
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
	opener->gone.count = 0;
	vec_for_each(opened, &opener->counters->events) {
		size_t kept = 0;

		vec_for_each(counter, &opened->counters) {
			if (counter->thread >= 0 &&
			    (counter->thread = id_list_find(&left, counter->thread)) < 0)
				close_counter(counter);
			else
				opened->counters.items[kept++] = *counter;
		}
		opened->counters.count = kept;
	}
	return NULL;
}

/* Closing a counter takes its inherited copies away too. A thread that has slept has none. */
static struct perch_error *detach(struct opener *opener, const id_list *pids)
{
	const struct target *target = opener->target;

	for (int i = 0; i < (int)target->threads.count; i++)
		if (id_list_find(pids, target->threads.items[i].pid) >= 0 &&
		    target_thread_may_have_run(&target->threads.items[i]))
			TRY(id_list_add(&opener->gone, i));
	return forget_gone_threads(opener);
}

/* A thread that detach() spared may have woken since, and started a task that was then listed. */
static struct perch_error *find_woken(const struct opener *opener, const id_list *detached,
				      id_list *restless)
{
	for (int i = 0; i < opener->first; i++) {
		const struct target_thread *thread = &opener->target->threads.items[i];

		if (id_list_find(detached, thread->pid) >= 0 &&
		    id_list_find(restless, thread->pid) < 0 && target_thread_may_have_run(thread))
			TRY(id_list_add(restless, thread->pid));
	}
	return NULL;
}

/*
 * A task that starts while we attach to its parent has inherited all, some or none of the counters,
 * and the kernel does not tell which. So attach to that process afresh, until it has started none
 * meanwhile. The other processes keep their counters, and what they start later inherits them all.
 */
static struct perch_error *attach(struct opener *opener)
{
	AUTO(vec_release) id_list detached = {};
	uint64_t start_ns = 0;
	struct target *target = opener->target;

	for (;;) {
		AUTO(vec_release) id_list restless = {};

		TRY(open_new(opener));
		uint64_t now = clock_ns(CLOCK_MONOTONIC), spent_ns = start_ns ? now - start_ns : 0;

		start_ns = start_ns ?: now;
		if (target->pids.count && any_inherits(opener->list))
			TRY(target_find_restless(target, opener->first,
						 MIN(spent_ns / 2, longest_grace_ns), &restless));
		TRY(find_woken(opener, &detached, &restless));
		if (!restless.count)
			return NULL;
		if (spent_ns > attach_patience_ns) {
			note(opener->options->notes, NOTE_WARNING,
			     "process %d kept starting threads or children while perch attached, "
			     "and some of those may not be measured; start it under perch, or use "
			     "-a",
			     restless.items[0]);
			return NULL;
		}
		vec_release(&detached);
		detached = restless;
		restless = (id_list){};
		TRY(detach(opener, &detached));
		opener->first = (int)target->threads.count;
		TRY(target_list_threads(target, &detached));
	}
}

struct perch_error *counters_open(struct counters *counters, struct event_list *list,
				  struct target *target, const struct counters_options *options)
{
	struct opener opener = { .counters = counters,
				 .list = list,
				 .target = target,
				 .options = options,
				 .fallback = {
					 .list = list, .target = target, .options = options } };

	TRY(vec_resize(&counters->events, list->events.count));
	counters->last_tracks_tasks = options->last_tracks_tasks;
	counters->hook = options->hook;
	getrlimit(RLIMIT_NOFILE, &opener.files);
	vec_for_each(event, &list->events)
		if (event->most_precise)
			event->attr.precise_ip = ATTR_HIGHEST_PRECISION;
	struct perch_error *error = attach(&opener) ?: forget_gone_threads(&opener);

	vec_release(&opener.gone);
	if (!error && !target->threads.count && !target->is_cpu_wide)
		return error_os(ESRCH, NULL, "every thread to be measured has ended");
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
	vec_for_each(counter, &opened->counters) {
		/* A witness is never on while its counter is off. */
		if (!enable && counter->witness >= 0)
			ioctl(counter->witness, PERF_EVENT_IOC_DISABLE, 0);
		if (ioctl(counter->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return error_os(errno, NULL, "cannot %s an event",
					enable ? "enable" : "disable");
		if (enable && counter->witness >= 0)
			ioctl(counter->witness, PERF_EVENT_IOC_ENABLE, 0);
	}
	return NULL;
}

void counters_release(struct counters *counters)
{
	struct rlimit files;

	close_all(counters);
	vec_release(&counters->events);
	map_release(&counters->listed_of_id);
	if (counters->old_file_limit && getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = counters->old_file_limit; /* for the next workload */
		setrlimit(RLIMIT_NOFILE, &files);
	}
	*counters = (struct counters){};
}
