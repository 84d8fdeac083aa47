/*
 * stream/stages/off_cpu.h: turns each wait, from a switch out to the switch in, into samples.
 *
 * The stack is that of the sample which the kernel takes at the switch. Without the privilege for
 * that, a sleeping thread's is read through /proc (a "look"), and a preempted one's is its last
 * sample's. The time that a thread then runs without being sampled is stored as time in the kernel.
 */
#pragma once

#include "stream/stream.h"

#define WAKEUP_EVENT_NAME "sched:sched_wakeup"

/* The stage's context. Set keeps_switch_records, and zero the rest. */
struct off_cpu_report {
	bool keeps_switch_records;
	bool has_exact_stacks; /* the kernel lets us sample at a switch */
	uint64_t total_ns, approximate_ns, stackless_ns, doubtful_count, unseen_wakeups;
};

/* For a live stream that has what off_cpu_plan() asks for. It goes just before unwind_stage. */
extern const struct stage_type off_cpu_stage;

/* After the last part. */
void off_cpu_warn(const struct off_cpu_report *report, const struct notes *notes);
