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
	ERA_OBJECTS = 20000,
	ERA_FRAMES = 500000
};

/*
 * A profile keeps every task, object and frame that it has met. So that memory stays steady, one
 * that has grown large gives way to a new one, which starts from /proc again.
 */
struct era {
	struct live *live;
	struct watch watch;
	struct sink sink;
	struct report report;
	struct ledger gathered; /* the report's ledger is a copy, which holds still */
};

static void era_free(struct era *era)
{
	if (!era)
		return;
	watch_release(&era->watch);
	ledger_release(&era->gathered);
	report_release(&era->report);
	free(era);
	malloc_trim(0); /* the next era's threads may not reuse what this one's held */
}

static struct perch_error *count_sample(void *context, const struct profile_sample *sample)
{
	struct era *era = context;
	const struct live_options *options = &era->live->options;
	unsigned mode = record_cpumode(&sample->item->record);

	if ((options->hides_kernel && mode == PERF_RECORD_MISC_KERNEL) ||
	    (options->hides_user && mode == PERF_RECORD_MISC_USER))
		return NULL;
	return ledger_add(&era->gathered, sample);
}

static struct perch_error *take_sample(void *context, const struct profile_sample *sample)
{
	struct era *era = context;
	struct profile_sample joined = *sample;

	era->live->samples++;
	joined.event = event_as_shown(sample->event);
	return event_switch_feed(&era->report.event_switch, &joined,
				 &(struct profile_sink){ count_sample, .context = era });
}

static struct perch_error *take_record(void *context, const struct item *item)
{
	struct era *era = context;

	pthread_mutex_lock(&era->live->lock);
	struct perch_error *error =
		watch_feed(&era->watch, item, &(struct profile_sink){ take_sample, NULL, era });

	pthread_mutex_unlock(&era->live->lock);
	return error;
}

static struct perch_error *begin_report(void *context, struct recording *recording UNUSED)
{
	struct era *era = context;

	TRY(report_start(&era->report, era->watch.profile));
	TRY(ledger_init(&era->gathered, &era->report.ledger.options, &era->report.scope));
	return report_name(&era->report);
}

static struct perch_error *go_on(void *context UNUSED, bool ends_round UNUSED,
				 enum sink_wish *wish UNUSED)
{
	return NULL;
}

static struct perch_error *finish_profile(void *context)
{
	struct era *era = context;

	return profile_finish(era->watch.profile, &(struct profile_sink){ take_sample, NULL, era });
}

static struct perch_error *begin_era(struct live *live)
{
	AUTO(bytes_release) struct bytes description = {};
	struct era *era = NEED(calloc(1, sizeof(*era)));

	era->live = live;
	live->gathering = era;
	TRY(report_plan(&era->report, live->options.report, &live->session.recording));
	struct profile_options options = report_profile_options(&era->report);

	options.merges_unmapped = true; /* each process has its own, without end */
	options.max_stack = live->options.max_stack;
	options.notes = live->session.options.notes;
	watch_open(&era->watch, &options,
		   &(struct watcher){ begin_report, take_record, go_on, finish_profile, era },
		   &era->sink);
	era->watch.naming = live->options.naming;
	TRY(session_describe(&live->session, &description));
	TRY(era->sink.begin(era->sink.context, &live->session.recording));
	return era->sink.add(era->sink.context, bytes_span(&description));
}

static struct perch_error *drain_rings(void *context)
{
	struct live *live = context;
	const struct sink *sink = &live->gathering->sink;
	struct pollfd alarm = { live->alarm, POLLIN };

	while (!alarm.revents && !live->has_ended) {
		TRY(rings_wait(&live->session.rings, &alarm, 1, ROUND_MS));
		TRY(session_drain(&live->session, sink));
		TRY(sink->pause(sink->context, true, &(enum sink_wish){ SINK_GO_ON }));
		live->has_ended = session_has_ended(&live->session);
	}
	return NULL;
}

static struct perch_error *start_draining(struct live *live)
{
	live->is_draining = true;
	return job_start(&live->drain, drain_rings, live);
}

static struct perch_error *stop_draining(struct live *live)
{
	live->is_draining = false;
	eventfd_write(live->alarm, 1);
	struct perch_error *error = job_wait(&live->drain);

	eventfd_read(live->alarm, &(eventfd_t){ 0 });
	return error;
}

static void set_locked(struct live *live, bool is_locked)
{
	if (live->is_locked != is_locked)
		(is_locked ? pthread_mutex_lock : pthread_mutex_unlock)(&live->lock);
	live->is_locked = is_locked;
}

struct perch_error *live_start(struct live *live, const struct live_options *options)
{
	live->options = *options;
	live->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	live->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (live->alarm < 0)
		return error_os(errno, NULL, "cannot make an event descriptor");
	live->is_started = true;
	TRY(begin_era(live));
	live->shown = live->gathering;
	live->report = &live->shown->report;
	set_locked(live, true);
	TRY(session_start(&live->session));
	live->due_ns = clock_ns(CLOCK_MONOTONIC) + options->interval_ns;
	return start_draining(live);
}

void live_release(struct live *live)
{
	if (live->is_started) {
		set_locked(live, false);
		error_free(stop_draining(live));
		if (live->shown != live->gathering)
			era_free(live->shown);
		era_free(live->gathering);
		fd_release(&live->alarm);
	}
	session_release(&live->session);
}

int live_rest(struct live *live)
{
	uint64_t left_ns = live->due_ns - MIN(live->due_ns, clock_ns(CLOCK_MONOTONIC));

	set_locked(live, false);
	return (int)MIN(ROUND_UP(left_ns, NS_PER_MS) / NS_PER_MS, LONGEST_REST_MS);
}

void live_resume(struct live *live)
{
	set_locked(live, true);
}

/* While nothing drains it: ends the era if the target has ended, or if it has grown too large. */
static struct perch_error *tend_session(struct live *live, struct era *era)
{
	set_locked(live, true);
	bool is_old = profile_task_count(era->watch.profile) >= ERA_TASKS ||
		      era->watch.objects_met >= ERA_OBJECTS ||
		      profile_frame_count(era->watch.profile) >= ERA_FRAMES;

	set_locked(live, false);
	if (live->has_ended)
		TRY(session_settle(&live->session, &era->sink, false));
	if (live->has_ended || is_old)
		TRY(era->sink.finish(era->sink.context));
	return is_old && !live->has_ended ? begin_era(live) : NULL;
}

static struct perch_error *replace_ledger(struct ledger *ledger, struct ledger *from,
					  unsigned eighths)
{
	AUTO(ledger_release) struct ledger copy = {};
	struct ledger old;

	TRY(ledger_init(&copy, &from->options, from->scope));
	TRY(ledger_absorb(&copy, from, eighths));
	old = *ledger;
	*ledger = copy;
	copy = old;
	return NULL;
}

static struct perch_error *refresh(struct live *live, struct era *era)
{
	if (live->shown != era)
		era_free(live->shown);
	live->shown = era;
	live->report = &era->report;
	TRY(replace_ledger(&era->report.ledger, &era->gathered, 8));
	TRY(report_name(&era->report));
	profile_warn(era->watch.profile);
	return sites_pin(&era->report.sites);
}

static struct perch_error *end_interval(struct live *live, struct era *era, bool refreshes)
{
	bool was_draining = live->is_draining;

	set_locked(live, false); /* the drain may be waiting for the watch */
	TRY(stop_draining(live));
	if (was_draining)
		TRY(tend_session(live, era));
	set_locked(live, true);
	bool has_ended = live->has_ended;

	if (refreshes)
		session_report_gaps(&live->session, live->samples);
	if (!has_ended)
		TRY(start_draining(live));
	if (refreshes) {
		TRY(refresh(live, era));
		live->is_final = has_ended;
	}
	if (has_ended || live->is_paused)
		return NULL;
	return replace_ledger(&era->gathered, &era->gathered, live->options.forgets ? 0 : 7);
}

struct perch_error *live_tick(struct live *live, bool may_refresh, bool *has_refreshed)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool has_just_ended = live->is_draining && !job_is_busy(&live->drain);
	struct era *era = live->gathering;
	struct perch_error *error = NULL;

	*has_refreshed = false;
	if (now >= live->due_ns || has_just_ended) {
		*has_refreshed = may_refresh && !live->is_paused && !live->is_final;
		if (*has_refreshed)
			journal_begin_verdict(live->options.journal);
		error = end_interval(live, era, *has_refreshed);
		journal_end_verdict(live->options.journal);
		if (era != live->gathering && era != live->shown)
			era_free(era);
		live->due_ns = clock_ns(CLOCK_MONOTONIC) + live->options.interval_ns;
	}
	set_locked(live, true);
	return error;
}

struct perch_error *live_pause(struct live *live, bool is_paused)
{
	bool was_draining = live->is_draining;

	live->is_paused = is_paused;
	set_locked(live, false); /* the drain may be waiting for the watch */
	TRY(stop_draining(live));
	set_locked(live, true);
	TRY(session_enable(&live->session, !is_paused));
	return was_draining ? start_draining(live) : NULL;
}
