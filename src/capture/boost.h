/*
 * capture/boost.h: samples short-lived tasks by swapping their clock event, for a while, for one
 * with a shorter period.
 *
 * Each new task starts with a full period to run, so one that ends sooner is never sampled. A
 * second event is needed because an inherited period cannot be changed reliably: the kernel swaps a
 * task's events with its children's.
 */
#pragma once

#include "capture/counters.h"

enum {
	BOOST_SHORTEST_PERIOD_NS = 50000 /* any faster, and the timer's own cost skews a profile */
};

/* A zeroed one is off. */
struct boost {
	VEC(int) fds;
	uint64_t period_ns;		/* 0 while it is off */
	const struct sample_hook *hook; /* as the usual event has it; or NULL */
};

/* Whether kernel.perf_event_max_sample_rate is high enough for a boost. */
bool boost_is_allowed(void);
/*
 * Disables @usual, which was opened with @attr, and samples @tids and their future children into
 * its rings. Call it often: each call picks another period, so that identical tasks are not always
 * sampled at the same points. If the kernel refuses, the boost ends and @usual is enabled.
 */
MUST_USE struct perch_error *boost_renew(struct boost *boost, const struct opened_event *usual,
					 const struct attr *attr, const id_list *tids);
/* Enables @usual again, if the boost was on. */
MUST_USE struct perch_error *boost_end(struct boost *boost, const struct opened_event *usual);
void boost_release(struct boost *boost);
