#include "analysis/top.h"

#include <errno.h>
#include <malloc.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "data/core_kinds.h"

enum {
	ROUND_MS = 80,
	LONGEST_REST_MS = 250,
	/* An era ends once it has met this many of any one. */
	ERA_TASKS = 50000,
	ERA_DSOS = 20000,
	ERA_FRAMES = 500000
};

/*
 * A profile keeps every task, dso and frame that it has met. So that memory stays steady, one
 * that has grown large gives way to a new one, which starts from /proc again.
 */
struct era {
	struct top *top;
	struct watch watch;
	struct sink sink;
	struct report report;
	struct histogram gathered; /* the report's histogram is a copy, which holds still */
};

static void era_free(struct era *era)
{
	if (!era)
		return;
	watch_release(&era->watch);
	histogram_release(&era->gathered);
	report_release(&era->report);
	free(era);
	malloc_trim(0); /* the next era's threads may not reuse what this one's held */
}

static struct perch_error *count_sample(void *context, const struct resolved_sample *sample)
{
	struct era *era = context;
	const struct top_options *options = &era->top->options;
	unsigned mode = record_cpumode(sample->record);

	if ((options->hides_kernel && mode == PERF_RECORD_MISC_KERNEL) ||
	    (options->hides_user && mode == PERF_RECORD_MISC_USER))
		return NULL;
	return histogram_add(&era->gathered, sample);
}

static struct perch_error *take_sample(void *context, const struct resolved_sample *sample)
{
	struct era *era = context;
	struct resolved_sample joined = *sample;

	era->top->samples++;
	joined.event = event_as_shown(sample->event);
	return event_switch_feed(&era->report.event_switch, &joined,
				 &(struct machine_sink){ .sample = count_sample, .context = era });
}

static struct perch_error *take_record(void *context, const struct record *record)
{
	struct era *era = context;

	pthread_mutex_lock(&era->top->lock);
	struct perch_error *error = watch_feed(
		&era->watch, record,
		&(struct machine_sink){ .sample = take_sample, .record = NULL, .context = era });

	pthread_mutex_unlock(&era->top->lock);
	return error;
}

static struct perch_error *begin_report(void *context, struct recording *recording UNUSED)
{
	struct era *era = context;

	TRY(report_start(&era->report, era->watch.machine));
	TRY(histogram_init(&era->gathered, &era->report.histogram.options, &era->report.scope));
	return report_name(&era->report);
}

static struct perch_error *go_on(void *context UNUSED, bool ends_round UNUSED,
				 enum sink_wish *wish UNUSED)
{
	return NULL;
}

static struct perch_error *finish_machine(void *context)
{
	struct era *era = context;

	return machine_finish(
		era->watch.machine,
		&(struct machine_sink){ .sample = take_sample, .record = NULL, .context = era });
}

static struct perch_error *begin_era(struct top *top)
{
	AUTO(bytes_release) struct bytes description = {};
	struct era *era = NEED(calloc(1, sizeof(*era)));

	era->top = top;
	top->gathering = era;
	TRY(report_plan(&era->report, top->options.report, &top->session.recording));
	struct machine_options options = report_machine_options(&era->report);

	options.merges_unmapped = true; /* each process has its own, without end */
	options.max_stack = top->options.max_stack;
	options.notes = top->session.options.notes;
	watch_open(&era->watch, &options,
		   &(struct watcher){ .begin = begin_report,
				      .take = take_record,
				      .pause = go_on,
				      .finish = finish_machine,
				      .context = era },
		   &era->sink);
	era->watch.naming = top->options.naming;
	TRY(session_describe(&top->session, &description));
	TRY(era->sink.begin(era->sink.context, &top->session.recording));
	return era->sink.add(era->sink.context, bytes_span(&description));
}

static struct perch_error *drain_rings(void *context)
{
	struct top *top = context;
	const struct sink *sink = &top->gathering->sink;
	AUTO(loop_release) struct loop loop = {};

	while (!loop_events(&loop, top->alarm) && !top->has_ended) {
		TRY(loop_add(&loop, top->alarm, POLLIN));
		TRY(rings_wait(&top->session.rings, &loop, loop_deadline_in(ROUND_MS)));
		TRY(session_drain(&top->session, sink));
		TRY(sink->pause(sink->context, true, &(enum sink_wish){ SINK_GO_ON }));
		top->has_ended = session_has_ended(&top->session);
	}
	return NULL;
}

static struct perch_error *start_draining(struct top *top)
{
	top->is_draining = true;
	return job_start(&top->drain, drain_rings, top);
}

static struct perch_error *stop_draining(struct top *top)
{
	top->is_draining = false;
	eventfd_write(top->alarm, 1);
	struct perch_error *error = job_wait(&top->drain);

	eventfd_read(top->alarm, &(eventfd_t){ 0 });
	return error;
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
	top->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (top->alarm < 0)
		return error_os(errno, NULL, "cannot make an event descriptor");
	top->is_started = true;
	TRY(begin_era(top));
	top->shown = top->gathering;
	top->report = &top->shown->report;
	set_locked(top, true);
	TRY(session_start(&top->session));
	top->due_ns = clock_ns(CLOCK_MONOTONIC) + options->interval_ns;
	return start_draining(top);
}

void top_release(struct top *top)
{
	if (top->is_started) {
		set_locked(top, false);
		error_free(stop_draining(top));
		if (top->shown != top->gathering)
			era_free(top->shown);
		era_free(top->gathering);
		fd_release(&top->alarm);
	}
	session_release(&top->session);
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
	bool is_old = machine_task_count(era->watch.machine) >= ERA_TASKS ||
		      era->watch.dsos_met >= ERA_DSOS ||
		      machine_frame_count(era->watch.machine) >= ERA_FRAMES;

	set_locked(top, false);
	if (top->has_ended)
		TRY(session_settle(&top->session, &era->sink, false));
	if (top->has_ended || is_old)
		TRY(era->sink.finish(era->sink.context));
	return is_old && !top->has_ended ? begin_era(top) : NULL;
}

static struct perch_error *replace_histogram(struct histogram *histogram, struct histogram *from,
					     unsigned eighths)
{
	AUTO(histogram_release) struct histogram copy = {};
	struct histogram old;

	TRY(histogram_init(&copy, &from->options, from->scope));
	TRY(histogram_absorb(&copy, from, eighths));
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
	TRY(report_name(&era->report));
	machine_warn(era->watch.machine);
	return sites_pin(&era->report.sites);
}

static struct perch_error *end_interval(struct top *top, struct era *era, bool refreshes)
{
	bool was_draining = top->is_draining;

	set_locked(top, false); /* the drain may be waiting for the watch */
	TRY(stop_draining(top));
	if (was_draining)
		TRY(tend_session(top, era));
	set_locked(top, true);
	bool has_ended = top->has_ended;

	if (refreshes)
		session_report_gaps(&top->session, top->samples);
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
	set_locked(top, false); /* the drain may be waiting for the watch */
	TRY(stop_draining(top));
	set_locked(top, true);
	TRY(session_enable(&top->session, !is_paused));
	return was_draining ? start_draining(top) : NULL;
}
