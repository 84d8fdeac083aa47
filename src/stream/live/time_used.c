#include "stream/live/time_used.h"

#include <errno.h>
#include <math.h>
#include <signal.h>

#include "base/clock.h"
#include "stream/live/session_attrs.h"

/* What the scheduler charges is of use only if the events follow the same tasks everywhere. */
static bool can_use_charges(const struct session *session)
{
	const struct target *target = &session->target;

	return tracker_attr(session)->inherit && !target->cpus_given && !target->tids.count &&
	       id_list_find(&target->pids, getpid()) < 0 &&
	       !(target->workload && session->time_used.has_been_off);
}

/* Adds to *@total how far a reading has moved since *@last, if the events were on meanwhile. */
static void advance(bool was_on, uint64_t *total, uint64_t *last, uint64_t now)
{
	if (now < *last)
		return;
	*total += was_on ? now - *last : 0;
	*last = now;
}

/* A parent gets its child's time only when it reaps it, so the living are read too. */
static struct perch_error *read_family(const struct session *session, struct cpu_time *sum)
{
	AUTO(vec_release) cpu_time_list times = {};
	AUTO(vec_release) id_list pids = {};

	*sum = cpu_time_of_workload(&session->workload);
	TRY(loss_counts_list_children(&session->loss_counts, &pids));
	vec_for_each(pid, &pids)
		TRY(vec_push(&times, cpu_time_of_task(*pid, 0, true)));
	for (size_t i = 0; i < times.count; i++) {
		/* One that was reaped meanwhile may be in its parent's time already. */
		if (pids.items[i] == session->workload.pid ||
		    (kill(pids.items[i], 0) < 0 && errno == ESRCH))
			continue;
		sum->user_ns += times.items[i].user_ns;
		sum->system_ns += times.items[i].system_ns;
	}
	return NULL;
}

/* A child's time reaches its parent all at once, with what it used before we attached. */
static struct perch_error *read_charges(struct session *session, bool was_on)
{
	struct time_used *used = &session->time_used;
	const struct target *target = &session->target;
	struct timespec tick = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	used->tick_ns = tick.tv_nsec;
	TRY(vec_resize(&used->last_charged, target->workload ? 1 : target->pids.count));
	for (size_t i = 0; i < used->last_charged.count; i++) {
		struct cpu_time *last = &used->last_charged.items[i];
		struct cpu_time now;

		if (target->workload)
			TRY(read_family(session, &now));
		else
			now = cpu_time_of_task(target->pids.items[i], 0, false);
		advance(was_on, &used->charged.user_ns, &last->user_ns, now.user_ns);
		advance(was_on, &used->charged.system_ns, &last->system_ns, now.system_ns);
	}
	return NULL;
}

/* The sum of an event's counts, and of its times on the target's CPUs. */
static struct perch_error *read_event(const struct session *session, size_t index, uint64_t *count,
				      uint64_t *running_ns)
{
	size_t size = reading_size(UINT64_MAX, session->list->events.count);
	AUTO(memory_release) uint8_t *room = NEED(malloc(size));

	*count = *running_ns = 0;
	vec_for_each(counter, &session->counters.events.items[index].counters) {
		if (counter->cpu >= 0 && id_list_find(&session->target.cpus, counter->cpu) < 0)
			continue;
		ssize_t got = read(counter->fd, room, size);
		struct cursor c = cursor_over(room, MAX(got, 0), false);
		struct reading reading;

		reading_parse(&c, session_attr(session, index)->read_format, &reading);
		*count += c.overrun ? 0 : reading_value(&reading, 0).value;
		*running_ns += c.overrun ? 0 : reading.running_ns;
	}
	return NULL;
}

struct perch_error *time_used_read(struct session *session, bool was_on)
{
	struct time_used *used = &session->time_used;
	uint64_t count, running_ns;

	used->has_been_off |= !was_on;
	TRY(vec_resize(&used->counts, tracker_index(session)));
	for (size_t i = 0; i < used->counts.count; i++) {
		struct running_total *total = &used->counts.items[i];

		if (session_attr(session, i)->type != PERF_TYPE_HARDWARE)
			continue;
		TRY(read_event(session, i, &count, &running_ns));
		advance(was_on, &total->while_on, &total->last_read, count);
	}
	TRY(read_event(session, tracker_index(session), &count, &running_ns));
	advance(was_on, &used->tracked_ns, &used->last_tracked_ns, running_ns);
	return can_use_charges(session) ? read_charges(session, was_on) : NULL;
}

void time_used_release(struct time_used *used)
{
	vec_release(&used->last_charged);
	vec_release(&used->counts);
}

static uint64_t count_of(const struct time_used *used, size_t index)
{
	return index < used->counts.count ? used->counts.items[index].while_on : 0;
}

/* The scheduler splits the time by where its ticks fell. Takes off two standard deviations. */
static uint64_t least_in_mode(const struct time_used *used, uint64_t ns, uint64_t other_ns)
{
	double variance = (double)used->tick_ns * ns * other_ns / MAX(ns + other_ns, 1);

	return ns - MIN(ns, (uint64_t)(2 * sqrt(variance)));
}

/* A clock runs on in a mode that it takes no samples in, so there only the scheduler knows. */
uint64_t time_used_by_event(const struct session *session, size_t index)
{
	const struct time_used *used = &session->time_used;
	const struct attr *attr = session_attr(session, index);

	if (attr_is_clock(attr) && attr->exclude_kernel)
		return least_in_mode(used, used->charged.user_ns, used->charged.system_ns);
	if (attr_is_clock(attr) && attr->exclude_user)
		return least_in_mode(used, used->charged.system_ns, used->charged.user_ns);
	if (attr_is_clock(attr))
		return time_used_ns(used);
	if (attr->exclude_kernel || !used->tracked_ns)
		return count_of(used, index);
	return (uint64_t)((double)count_of(used, index) * time_used_ns(used) / used->tracked_ns);
}

uint64_t time_used_period_ns(const struct session *session, size_t index)
{
	const struct time_used *used = &session->time_used;
	const struct attr *attr = session_attr(session, index);

	if (attr->freq)
		return NS_PER_SEC / MAX(attr->sample_period, 1);
	if (!count_of(used, index))
		return attr->sample_period;
	return (uint64_t)((double)attr->sample_period * used->tracked_ns / count_of(used, index));
}
