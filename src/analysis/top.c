#include "analysis/top.h"

#include <malloc.h>

#include "base/clock.h"
#include "machine/health.h"
#include "machine/runtime_stacks.h"
#include "stream/stages/analyze.h"

enum {
	LONGEST_REST_MS = 250,
	/* An era ends once it has met this many of any one. */
	ERA_TASKS = 50000,
	ERA_DSOS = 20000,
	ERA_FRAMES = 500000,
	ERA_RUNTIME_STACKS = 2000000
};

/*
 * A machine keeps every task, dso and frame that it has met. So that memory stays steady, one that
 * has grown large gives way to a new one, which starts from /proc again. An era is one's lifetime.
 */
struct era {
	struct stream stream;
	struct selection selection;
	struct analyzer analyzer;
	struct report report;
	struct histogram gathered; /* the report's histogram is a copy, which holds still */
};

static void era_free(struct era *era)
{
	if (!era)
		return;
	stream_release(&era->stream);
	selection_release(&era->selection);
	histogram_release(&era->gathered);
	report_release(&era->report);
	free(era);
	malloc_trim(0); /* the next era's threads may not reuse what this one's held */
}

static struct perch_error *set_up_era(struct top *top, struct era *era)
{
	struct report *report = &era->report;

	TRY(report_plan(report, top->options.report, top->live.source.recording));
	struct machine_options options = report_machine_options(report);

	options.merges_unmapped = true; /* each process has its own, without end */
	options.max_stack = top->options.max_stack;
	options.hides_interpreter = top->options.hides_interpreter;
	options.naming = top->options.naming;
	era->stream = stream_from(&top->live.source, top->live.session.options.notes);
	era->stream.lock = &top->lock;
	era->selection.options = report_selection_options(report);
	TRY(stream_open_machine(&era->stream, options));
	TRY(report_start(report, era->stream.machine, &era->selection));
	TRY(report_name(report));
	TRY(histogram_init(&era->gathered, &report->histogram.options, &report->scope));
	era->analyzer = (struct analyzer){ histogram_analysis(&era->gathered), &era->selection };
	return stream_add(&era->stream, &analyze_stage, &era->analyzer);
}

static struct perch_error *begin_era(struct top *top)
{
	struct era *ending = top->gathering, *era = NEED(calloc(1, sizeof(*era)));

	top->gathering = era;
	struct perch_error *error = set_up_era(top, era) ?: ending ? NULL : live_start(&top->live);

	error = error ?: live_switch(&top->live, &era->stream);
	if (error)
		live_detach(&top->live);
	return error;
}

static struct perch_error *drain_rings(void *live)
{
	return live_pump(live);
}

static struct perch_error *start_draining(struct top *top)
{
	top->is_draining = true;
	return job_start(&top->drain, drain_rings, &top->live);
}

static struct perch_error *stop_draining(struct top *top)
{
	if (top->is_draining)
		live_stop(&top->live);
	top->is_draining = false;
	return job_wait(&top->drain);
}

static void set_locked(struct top *top, bool is_locked)
{
	if (top->is_locked != is_locked)
		(is_locked ? pthread_mutex_lock : pthread_mutex_unlock)(&top->lock);
	top->is_locked = is_locked;
}

struct perch_error *top_start(struct top *top, const struct top_options *options)
{
	top->options = *options;
	top->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	top->is_started = true;
	TRY(begin_era(top));
	top->shown = top->gathering;
	top->report = &top->shown->report;
	set_locked(top, true);
	top->due_ns = clock_ns(CLOCK_MONOTONIC) + options->interval_ns;
	return start_draining(top);
}

void top_release(struct top *top)
{
	if (top->is_started) {
		set_locked(top, false);
		error_free(stop_draining(top));
		live_detach(&top->live);
		if (top->shown != top->gathering)
			era_free(top->shown);
		era_free(top->gathering);
	}
	live_release(&top->live);
}

int top_rest(struct top *top)
{
	uint64_t left_ns = top->due_ns - MIN(top->due_ns, clock_ns(CLOCK_MONOTONIC));

	set_locked(top, false);
	return (int)MIN(ROUND_UP(left_ns, NS_PER_MS) / NS_PER_MS, LONGEST_REST_MS);
}

void top_resume(struct top *top)
{
	set_locked(top, true);
}

/* While nothing drains it: ends the era if the target has ended, or if it has grown too large. */
static struct perch_error *tend_session(struct top *top, struct era *era)
{
	set_locked(top, true);
	bool is_old =
		machine_task_count(era->stream.machine) >= ERA_TASKS ||
		machine_dso_count(era->stream.machine) >= ERA_DSOS ||
		machine_frame_count(era->stream.machine) >= ERA_FRAMES ||
		machine_runtime_stacks(era->stream.machine)->trie.nodes.count >= ERA_RUNTIME_STACKS;

	set_locked(top, false);
	if (top->live.has_ended)
		return live_finish(&top->live);
	return is_old ? begin_era(top) : NULL;
}

static struct perch_error *replace_histogram(struct histogram *histogram, struct histogram *from,
					     unsigned eighths)
{
	AUTO(histogram_release) struct histogram copy = {};
	struct histogram old;

	TRY(histogram_init(&copy, &from->options, from->scope));
	TRY(histogram_copy_part(&copy, from, eighths));
	old = *histogram;
	*histogram = copy;
	copy = old;
	return NULL;
}

static struct perch_error *refresh(struct top *top, struct era *era)
{
	if (top->shown != era)
		era_free(top->shown);
	top->shown = era;
	top->report = &era->report;
	TRY(replace_histogram(&era->report.histogram, &era->gathered, 8));
	TRY(histogram_finish(&era->report.histogram));
	TRY(report_name(&era->report));
	health_warn(era->stream.machine);
	if (top->live.session.hook.attached_ns)
		health_warn_of_hook(era->stream.machine);
	return sites_pin(&era->report.sites);
}

static struct perch_error *end_interval(struct top *top, struct era *era, bool refreshes)
{
	bool was_draining = top->is_draining;

	set_locked(top, false); /* the drain may be waiting for the stages */
	TRY(stop_draining(top));
	if (was_draining)
		TRY(tend_session(top, era));
	set_locked(top, true);
	bool has_ended = top->live.has_ended;
	uint64_t samples = top->earlier_samples + machine_sample_count(era->stream.machine);

	if (era != top->gathering)
		top->earlier_samples = samples;
	if (refreshes)
		session_report_gaps(&top->live.session, samples);
	if (!has_ended)
		TRY(start_draining(top));
	if (refreshes) {
		TRY(refresh(top, era));
		top->is_final = has_ended;
	}
	if (has_ended || top->is_paused)
		return NULL;
	return replace_histogram(&era->gathered, &era->gathered, top->options.forgets ? 0 : 7);
}

struct perch_error *top_tick(struct top *top, bool may_refresh, bool *has_refreshed)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool has_just_ended = top->is_draining && !job_is_busy(&top->drain);
	struct era *era = top->gathering;
	struct perch_error *error = NULL;

	*has_refreshed = false;
	if (now >= top->due_ns || has_just_ended) {
		*has_refreshed = may_refresh && !top->is_paused && !top->is_final;
		if (*has_refreshed)
			journal_begin_health(top->options.journal);
		error = end_interval(top, era, *has_refreshed);
		journal_end_health(top->options.journal);
		if (era != top->gathering && era != top->shown)
			era_free(era);
		top->due_ns = clock_ns(CLOCK_MONOTONIC) + top->options.interval_ns;
	}
	set_locked(top, true);
	return error;
}

struct perch_error *top_pause(struct top *top, bool is_paused)
{
	bool was_draining = top->is_draining;

	top->is_paused = is_paused;
	set_locked(top, false); /* the drain may be waiting for the stages */
	TRY(stop_draining(top));
	set_locked(top, true);
	TRY(session_enable(&top->live.session, !is_paused));
	return was_draining ? start_draining(top) : NULL;
}
