/* Reads the counters, a group at a time, and keeps the times that need no counter. */
#include "stat/meters.h"

#include <errno.h>

#include "abi/sample.h"
#include "base/clock.h"
#include "base/text.h"
#include "capture/cpu_time.h"
#include "capture/witness.h"

enum {
	READ_ATTEMPTS = 50,
	READ_PAUSE_US = 200,
};

struct time_mark {
	size_t meter;
	bool is_whole_process;
	uint64_t last_ns;
};

/* System calls are traced with the user's registers, so they count even in user space alone. */
static bool happens_in_kernel(const struct event *event)
{
	uint64_t config = event->attr.config;

	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return !event->tracepoint || !text_after(event->tracepoint, "syscalls:");
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		config == PERF_COUNT_SW_CPU_MIGRATIONS || config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static enum event_state state_of(const struct event *event, const struct opened_event *opened)
{
	if (event->retire_latency)
		return EVENT_UNSUPPORTED;
	if (opened->open_error)
		return opened->is_unsupported ? EVENT_UNSUPPORTED : EVENT_REFUSED;
	return opened->lost_kernel && happens_in_kernel(event) ? EVENT_BLIND : EVENT_COUNTING;
}

static struct perch_error *add_time_meter(struct meters *meters, struct meter meter,
					  bool is_whole_process)
{
	TRY(vec_push(&meters->marks, (struct time_mark){ .meter = meters->readings->meters.count,
							 .is_whole_process = is_whole_process }));
	return vec_push(&meters->readings->meters, meter);
}

static struct perch_error *add_tool_meters(struct meters *meters, uint32_t event,
					   bool time_each_thread)
{
	const struct target *target = meters->target;
	AUTO(vec_release) id_list timed = {};

	if (meters->readings->list->events.items[event].tool == TOOL_DURATION_TIME)
		return vec_push(&meters->readings->meters,
				target->is_cpu_wide
					? (struct meter){ .event = event,
							  .cpu = target->cpus.items[0],
							  .thread = -1 }
					: (struct meter){ .event = event, .cpu = -1, .thread = 0 });
	for (size_t i = 0; target->is_cpu_wide && i < target->cpus.count; i++)
		TRY(add_time_meter(meters,
				   (struct meter){ .event = event,
						   .cpu = target->cpus.items[i],
						   .thread = -1 },
				   false));
	for (size_t i = 0; i < target->threads.count; i++) {
		pid_t pid = target->threads.items[i].pid;
		bool is_whole = !time_each_thread && id_list_find(&target->pids, pid) >= 0;

		if (is_whole && id_list_find(&timed, pid) >= 0)
			continue;
		TRY(id_list_add(&timed, pid));
		TRY(add_time_meter(meters,
				   (struct meter){ .event = event, .cpu = -1, .thread = (int)i },
				   is_whole));
	}
	return NULL;
}

struct perch_error *meters_start(struct meters *meters, bool time_each_thread)
{
	struct readings *readings = meters->readings;

	readings->meters.count = readings->threads.count = 0;
	readings->elapsed_ns = readings->measured_ns = 0;
	vec_for_each(thread, &meters->target->threads) {
		struct thread_map_entry named = { .tid = thread->tid };

		memcpy(named.comm, thread->name, sizeof(thread->name));
		TRY(vec_push(&readings->threads, named));
	}
	for (uint32_t i = 0; i < readings->list->events.count; i++) {
		const struct event *event = &readings->list->events.items[i];
		const struct opened_event *opened = &meters->counters->events.items[i];

		if (i == readings->states.count) /* only the first run sets lost_kernel */
			TRY(vec_push(&readings->states, state_of(event, opened)));
		TRY(vec_push(&meters->first_of_event, readings->meters.count));
		if (event->retire_latency)
			continue;
		if (event->tool)
			TRY(add_tool_meters(meters, i, time_each_thread));
		vec_for_each(counter, &opened->counters)
			TRY(vec_push(&readings->meters,
				     (struct meter){ .event = i,
						     .cpu = counter->cpu,
						     .thread = counter->thread }));
	}
	return NULL;
}

static struct cpu_time time_of(const struct meters *meters, const struct time_mark *mark,
			       const cpu_time_list *cpus)
{
	const struct meter *meter = &meters->readings->meters.items[mark->meter];

	if (meter->thread < 0)
		return cpus->items && (size_t)meter->cpu < cpus->count ? cpus->items[meter->cpu]
								       : (struct cpu_time){};
	if (meters->target->workload)
		return cpu_time_of_workload(meters->workload);
	const struct target_thread *thread = &meters->target->threads.items[meter->thread];

	return mark->is_whole_process ? cpu_time_of_task(thread->pid, 0, true)
				      : cpu_time_of_task(thread->pid, thread->tid, false);
}

/* Adds what has passed since the last call, if the counters were on. */
static struct perch_error *settle_times(struct meters *meters)
{
	struct readings *readings = meters->readings;
	const struct event *events = readings->list->events.items;
	AUTO(vec_release) cpu_time_list cpus = {};

	if (meters->marks.count && meters->target->is_cpu_wide)
		TRY(cpu_time_of_cpus(&cpus));
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	readings->measured_ns += meters->is_on ? now_ns - meters->settled_ns : 0;
	meters->settled_ns = now_ns;
	vec_for_each(mark, &meters->marks) {
		struct meter *meter = &readings->meters.items[mark->meter];
		struct cpu_time time = time_of(meters, mark, &cpus);
		uint64_t ns =
			events[meter->event].tool == TOOL_USER_TIME ? time.user_ns : time.system_ns;

		meter->is_unknown |= meters->is_on && !time.is_known;
		meter->total.value += meters->is_on && ns > mark->last_ns ? ns - mark->last_ns : 0;
		mark->last_ns = MAX(ns, mark->last_ns);
	}
	return NULL;
}

struct perch_error *meters_switch(struct meters *meters, bool on)
{
	TRY(settle_times(meters));
	meters->is_on = on;
	return NULL;
}

static void read_tool(struct meters *meters, size_t event)
{
	struct readings *readings = meters->readings;

	for (size_t i = meters->first_of_event.items[event];
	     i < readings->meters.count && readings->meters.items[i].event == event; i++) {
		struct count *total = &readings->meters.items[i].total;

		total->enabled_ns = total->running_ns = readings->measured_ns;
		if (readings->list->events.items[event].tool == TOOL_DURATION_TIME)
			total->value = readings->measured_ns;
	}
}

/* An inherited group cannot be read while a child is half way through closing its copy. */
static ssize_t read_patiently(int fd, void *buffer, size_t size)
{
	ssize_t got = read(fd, buffer, size);

	for (int i = 1; got < 0 && errno == ECHILD && i < READ_ATTEMPTS; i++) {
		usleep(READ_PAUSE_US);
		got = read(fd, buffer, size);
	}
	return got;
}

/* The search starts at *@next, as the kernel gives the values in order. */
static bool find_value(const struct reading *reading, uint64_t id, size_t *next, uint64_t *value)
{
	for (size_t tried = 0; tried < reading->count; tried++) {
		struct reading_value found = reading_value(reading, (*next)++ % reading->count);

		*value = found.value;
		if (found.id == id || !(reading->format & PERF_FORMAT_ID))
			return true;
	}
	return false;
}

/* Reads counter number @position of the group of the events from @leader up to @end. */
static struct perch_error *read_group(struct meters *meters, size_t leader, size_t end,
				      size_t position)
{
	const struct opened_event *opened = meters->counters->events.items;
	const struct event *first = &meters->readings->list->events.items[leader];
	size_t size = reading_size(first->attr.read_format, end - leader), next = 0;
	struct reading reading = {};

	meters->buffer.size = 0;
	void *buffer = NEED(bytes_extend(&meters->buffer, size));
	const struct counter *counter = &opened[leader].counters.items[position];
	uint64_t witness_ns = witness_read(counter->witness);
	ssize_t got = read_patiently(counter->fd, buffer, size);

	if (got < 0 && errno != ECHILD)
		return error_os(errno, NULL, "cannot read %s", first->name);
	struct cursor c = cursor_over(buffer, MAX(got, 0), false);

	reading_parse(&c, first->attr.read_format,
		      &reading); /* a failed pinned event gives nothing */
	for (size_t i = leader; i < end; i++) {
		if (position >= opened[i].counters.count || first[i - leader].retire_latency)
			continue;
		struct meter *meter =
			&meters->readings->meters.items[meters->first_of_event.items[i] + position];
		uint64_t value = 0;
		bool is_found =
			!c.overrun &&
			find_value(&reading, opened[i].counters.items[position].id, &next, &value);

		meter->is_dropped = !c.overrun && !is_found && meter->cpu >= 0;
		meter->is_unknown = !is_found || (meter->is_unknown && first->attr.pinned) ||
				    witness_saw_more(witness_ns, reading.enabled_ns);
		if (!meter->is_unknown)
			meter->total = (struct count){ .value = value,
						       .enabled_ns = reading.enabled_ns,
						       .running_ns = reading.running_ns };
	}
	return NULL;
}

struct perch_error *meters_read(struct meters *meters)
{
	const struct event_list *list = meters->readings->list;
	const struct opened_event *opened = meters->counters->events.items;

	TRY(settle_times(meters));
	for (size_t i = 0; i < list->events.count; i++) {
		size_t end = event_list_group_end(list, i);

		if (list->events.items[i].tool)
			read_tool(meters, i);
		if (list->events.items[i].tool || opened[i].is_member)
			continue;
		for (size_t position = 0; position < opened[i].counters.count; position++)
			TRY(read_group(meters, i, end, position));
	}
	return NULL;
}

void meters_release(struct meters *meters)
{
	vec_release(&meters->first_of_event);
	vec_release(&meters->marks);
	bytes_release(&meters->buffer);
	*meters = (struct meters){};
}
