/*
 * capture/boost.h: a clock with a shorter period, which stands in for a task's own for a while.
 *
 * Each new task starts at a whole period, so one that ends sooner is never sampled. The period that
 * tasks inherit cannot be changed reliably, as the kernel swaps a task's events with its heirs'.
 */
#pragma once

#include "capture/counters.h"

enum {
	BOOST_SHORTEST_PERIOD_NS = 50000 /* any faster, and the timer's own cost skews a profile */
};

/* A zeroed one is off. */
struct boost {
	VEC(int) fds;
	uint64_t period_ns; /* 0 while it is off */
};

/* Whether the kernel's limit on the rate leaves room for it. */
bool boost_is_allowed(void);
/*
 * Disables @usual, which was opened with @attr, and samples @tids and their heirs into its rings.
 * Call it often: each call picks another period, so that tasks which are all alike are not always
 * sampled at the same points. If the kernel refuses, the boost is off and @usual on.
 */
MUST_USE struct perch_error *boost_renew(struct boost *boost, const struct opened_event *usual,
					 const struct attr *attr, const id_list *tids);
/* Enables @usual again, if the boost was on. */
MUST_USE struct perch_error *boost_end(struct boost *boost, const struct opened_event *usual);
void boost_release(struct boost *boost);
