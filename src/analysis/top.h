/*
 * analysis/top.h: a report of a session that is still sampling, in which old samples fade.
 *
 * Other threads gather the samples. After top_start(), they touch the report and its machine only
 * between top_rest() and the next top_resume() or top_tick().
 */
#pragma once

#include "analysis/journal.h"
#include "analysis/report.h"
#include "base/pool.h"
#include "stream/live/source.h"

struct top_options {
	const struct report_options *report;
	struct symbols_options naming; /* only what the user chose */
	uint64_t interval_ns, max_stack;
	bool hides_interpreter;
	bool forgets; /* each refresh has only the samples since the last */
	struct journal *journal;
};

/* Zero it, and open its live source. It must not move. */
struct top {
	struct live_source live;
	struct top_options options;
	struct report *report; /* as of the last refresh, which may replace it */
	uint64_t due_ns;
	bool is_paused;
	bool is_final; /* the target is gone, and the report has its last sample */

	/* An era is the lifetime of one machine: see top.c. */
	struct era *gathering, *shown;
	struct job drain;
	pthread_mutex_t lock;
	bool is_started, is_locked, is_draining;
	uint64_t earlier_samples; /* of the eras that are over */
};

/* Starts to sample. The report is empty at first. */
MUST_USE struct perch_error *top_start(struct top *top, const struct top_options *options);
void top_release(struct top *top);

/* Lets the other threads work, and gives how many milliseconds the caller may sleep. */
int top_rest(struct top *top);
void top_resume(struct top *top);
/*
 * Resumes, and ages the samples if the interval is over. If it @may_refresh, that also brings the
 * report and the health warnings up to date, and whatever was built of the report must be built
 * again.
 */
MUST_USE struct perch_error *top_tick(struct top *top, bool may_refresh, bool *has_refreshed);
/* Whether the report's dsos and symbols will outlast the next refresh. */
static inline bool top_keeps_names(const struct top *top)
{
	return top->gathering == top->shown;
}

/* Stops the sampling and the fading, or lets them go on. */
MUST_USE struct perch_error *top_pause(struct top *top, bool is_paused);
