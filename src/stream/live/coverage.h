/*
 * stream/live/coverage.h: checks that the periods of the samples add up to the CPU time used.
 *
 * The difference is a gap. Where it is large, placeholders (machine/placeholder.h) fill it. It is
 * judged in windows: stretches of CPU time long enough for a gap to show. While tasks are shorter
 * than the period of the default clock, a faster one (capture/boost.h) takes over.
 */
#pragma once

#include "capture/boost.h"
#include "stream/live/live_record.h"
#include "stream/live/record_queue.h"

struct session;

/* How much of one event's time is covered, in its own unit: nanoseconds or cycles. */
struct account {
	bool is_kept;	   /* false for an event that does not measure CPU time */
	int period_offset; /* in a sample; 0 if the period is fixed */
	uint64_t covered;  /* by samples and placeholders, or too little to matter */
	uint64_t used_before_window;
	bool is_short, was_short; /* this window has had placeholders; the one before had */
	uint64_t unknown_mode;	  /* the part of covered that may have been in the kernel */
};

/* Things that keep time from being sampled. */
struct mishaps {
	uint64_t exits, throttlings, lost_samples;
};

/* A zeroed one does nothing. */
struct coverage {
	VEC(struct account) accounts; /* in the events' order */
	bool is_on, has_placeholders;
	bool may_boost;
	struct boost boost;

	uint64_t exits, process_exits;
	/* The exits and throttlings at which no placeholder is dated yet. */
	VEC(struct moment {
		uint64_t time;
		int32_t cpu;
	}) moments;
	struct moment latest;
	uint64_t newest_of_drain[2]; /* the time of the latest record: one and two drains ago */
	uint64_t told_escapes;
	bool has_told_of_mode;

	struct reading_point {
		uint64_t tracked_ns;
		struct mishaps mishaps;
	} last_reading, window_start, last_tending;
	uint64_t next_reading_ns, next_tending_ns;
	bool has_reading, is_final; /* one that coverage_fill() has yet to act on */
};

/* Once the counters and the rings are open. */
MUST_USE struct perch_error *coverage_open(struct session *session);
void coverage_release(struct coverage *coverage);
/* Just before the events are enabled or disabled. */
MUST_USE struct perch_error *coverage_switch(struct session *session, bool on);

/* Before a drain: reads the time used, if a gap is likely or if @is_final ends a part. */
MUST_USE struct perch_error *coverage_read(struct session *session, bool is_final);
/* For all the records of the drain. */
MUST_USE struct perch_error *coverage_see(struct coverage *coverage, const struct locator *locator,
					  struct span records);
/* After the drain: gives @queue any placeholders and omissions. */
MUST_USE struct perch_error *coverage_fill(struct session *session, struct record_queue *queue);
