/*
 * stream/stages/off_cpu.h: turns the time between a thread's switch out and its switch in into
 * samples.
 *
 * The stack is that of the sample which the kernel takes at the switch. Where it may not, a
 * sleeping thread's is read through /proc, and a preempted one's is its last sample's.
 * The time that a thread then runs without being sampled is stored as time in the kernel.
 */
#pragma once

#include "machine/machine.h"
#include "stream/live/sink.h"

#define WAKEUP_EVENT_NAME "sched:sched_wakeup"

/* Set the first three, zero the rest, and call off_cpu_begin(). */
struct off_cpu {
	struct machine *machine;
	const struct sink *next;
	bool keeps_switch_records;

	const struct recorded_event *switches, *wakeups; /* as the kernel gives them */
	const struct attr *output;
	const struct recorded_event
		*clock; /* as it is passed on, if it may not sample the kernel */
	uint64_t clock_period, cpu_count;
	size_t woken_tid_offset;
	struct map threads;
	uint64_t start_time, latest_time, loss_time, last_look_time;
	uint64_t total_ns, approximate_ns, stackless_ns, doubtful_count, unseen_wakeups;
	struct bytes record;
};

/* Edits the attrs of @output, a copy of @recording, to describe what will be passed on. */
MUST_USE struct perch_error *off_cpu_begin(struct off_cpu *off_cpu,
					   const struct recording *recording,
					   struct recording *output);
/* Each record, in time order. Sets *@is_used_up if it is not to be passed on. */
MUST_USE struct perch_error *off_cpu_take(struct off_cpu *off_cpu, const struct record *record,
					  bool *is_used_up);
/* Between rounds: looks at sleeping threads, and stores what long waits have come to. */
MUST_USE struct perch_error *off_cpu_pause(struct off_cpu *off_cpu);
/* Stores every wait up to now. More records may follow. */
MUST_USE struct perch_error *off_cpu_settle(struct off_cpu *off_cpu);
void off_cpu_warn(const struct off_cpu *off_cpu, const struct notes *notes);
void off_cpu_release(struct off_cpu *off_cpu);
