/*
 * api/sampler.c: samples a running process, and hands each sample to a callback.
 *
 * One thread opens the session and drains its rings, and the watch's thread runs the callback. The
 * first is left out of the target, so no thread of ours is sampled when the target is this process.
 */
#include <errno.h>
#include <perch/sampler.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "api/caller.h"
#include "api/sample.h"
#include "stream/live/session.h"
#include "stream/live/watch.h"

enum {
	TICK_MS = 50 /* the longest that a sample stays in a ring */
};

struct perch_sampler {
	struct warnings warnings;
	struct event_list list;
	struct session_options options;
	struct session session;
	struct watch watch;
	struct perch_sample sample;
	uint64_t sample_count;

	struct job drainer;
	sem_t has_opened, may_deliver;
	struct perch_error *start_error; /* set before has_opened */
	bool is_accepted;		 /* set before may_deliver */
	int stop_fd, ended_fd;		 /* eventfds */
};

static void wait_for(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static struct perch_error *begin(void *context, struct recording *recording UNUSED)
{
	struct perch_sampler *sampler = context;

	sampler->sample.machine = sampler->watch.machine;
	return NULL;
}

static struct machine_sink to_callback(struct perch_sampler *sampler)
{
	return (struct machine_sink){ .sample = public_sample_show, .context = &sampler->sample };
}

static struct perch_error *take(void *context, const struct record *record)
{
	struct perch_sampler *sampler = context;
	struct machine_sink sink = to_callback(sampler);

	sampler->sample_count += record->type == PERF_RECORD_SAMPLE;
	return watch_feed(&sampler->watch, record, &sink);
}

static struct perch_error *go_on(void *context UNUSED, bool ends_round UNUSED,
				 enum sink_wish *wish UNUSED)
{
	return NULL;
}

static struct perch_error *finish(void *context)
{
	struct perch_sampler *sampler = context;
	struct machine_sink sink = to_callback(sampler);

	return machine_finish(sampler->watch.machine, &sink);
}

static struct perch_error *deliver_until_end(struct perch_sampler *sampler, const struct sink *sink,
					     const struct bytes *description)
{
	struct session *session = &sampler->session;
	AUTO(loop_release) struct loop loop = {};

	TRY(sink->begin(sink->context, &session->recording));
	TRY(sink->add(sink->context, bytes_span(description)));
	while (!loop_events(&loop, sampler->stop_fd) && !session_has_ended(session)) {
		TRY(loop_add(&loop, sampler->stop_fd, POLLIN));
		TRY(rings_wait(&session->rings, &loop, loop_deadline_in(TICK_MS)));
		TRY(session_drain(session, sink));
		TRY(sink->pause(sink->context, session_has_rounds(session),
				&(enum sink_wish){ SINK_GO_ON }));
	}
	TRY(session_enable(session, false));
	TRY(session_settle(session, sink, true));
	TRY(sink->finish(sink->context));
	session_report_gaps(session, sampler->sample_count);
	machine_warn(sampler->watch.machine);
	return NULL;
}

static struct perch_error *deliver(struct perch_sampler *sampler, const struct bytes *description)
{
	const struct watcher watcher = {
		.begin = begin, .take = take, .pause = go_on, .finish = finish, .context = sampler
	};
	const struct machine_options profiling = { .with_stacks = true,
						   .marks_cuts = true,
						   .shows_lines = sampler->sample.with_lines,
						   .notes = &sampler->warnings.notes };
	struct sink sink;

	watch_open(&sampler->watch, &profiling, &watcher, &sink);
	struct perch_error *error = deliver_until_end(sampler, &sink, description);

	/* After an error, the callback may still be running. */
	relay_release(&sampler->watch.relay);
	return error;
}

static struct perch_error *drain(void *context)
{
	struct perch_sampler *sampler = context;
	struct session *session = &sampler->session;
	AUTO(bytes_release) struct bytes description = {};
	struct perch_error *error = NULL;

	sampler->options.target.spared_tid = gettid();
	sampler->start_error = session_open(session, &sampler->list, &sampler->options)
				       ?: session_describe(session, &description)
				       ?: session_start(session);
	sem_post(&sampler->has_opened);
	wait_for(&sampler->may_deliver);
	if (sampler->is_accepted)
		error = deliver(sampler, &description);
	/* The recording stays, for the names of its events. */
	rings_release(&session->rings);
	counters_release(&session->counters);
	eventfd_write(sampler->ended_fd, 1);
	return error;
}

static struct perch_error *configure(struct perch_sampler *sampler, pid_t pid,
				     const struct perch_sampler_opts *given)
{
	struct session_options *options = &sampler->options;

	if (pid < 0)
		return error_os(EINVAL, NULL, "cannot attach to process %d", pid);
	*options = (struct session_options){
		.target.pids = NEED(arena_printf(&sampler->list.arena, "%d", pid ?: getpid())),
		.sampling = { .frequency = given->frequency,
			      .period = given->period,
			      .has_clock = true,
			      .clock = CLOCK_MONOTONIC,
			      .with_cpu = true },
		.buffer_size = given->buffer_size,
		.keeps_file_limit = true,
		.notes = &sampler->warnings.notes,
	};
	sampler->list.notes = options->notes;
	if (given->call_graph)
		TRY(call_graph_parse(given->call_graph, &options->sampling.call_graph));
	return given->events ? caller_events(&sampler->list, given->events) : NULL;
}

static struct perch_error *open_eventfd(int *fd)
{
	*fd = eventfd(0, EFD_CLOEXEC);
	return *fd < 0 ? error_os(errno, NULL, "cannot start sampling") : NULL;
}

static struct perch_error *start(struct perch_sampler *sampler)
{
	TRY(open_eventfd(&sampler->stop_fd));
	TRY(open_eventfd(&sampler->ended_fd));
	TRY(job_start(&sampler->drainer, drain, sampler));
	wait_for(&sampler->has_opened);
	struct perch_error *error = warnings_deliver(&sampler->warnings, sampler->start_error);

	sampler->is_accepted = !error;
	sem_post(&sampler->may_deliver);
	return error;
}

DEFINE_RELEASE(handle_release, struct perch_sampler *, perch_sampler_close)

struct perch_error *perch_sampler_start(pid_t pid, const struct perch_sampler_opts *opts,
					perch_sample_fn *on_sample, void *context,
					struct perch_sampler **started)
{
	struct perch_sampler_opts options;

	TRY(caller_must_give(on_sample, "callback"));
	TRY(caller_options(&options, sizeof(options), opts, PERCH_WITH_LINES));
	AUTO(handle_release) struct perch_sampler *sampler = NEED(calloc(1, sizeof(*sampler)));

	sampler->stop_fd = sampler->ended_fd = -1;
	sem_init(&sampler->has_opened, 0, 0);
	sem_init(&sampler->may_deliver, 0, 0);
	warnings_open(&sampler->warnings, &options);
	sampler->sample = (struct perch_sample){ .callback = on_sample,
						 .context = context,
						 .with_lines = options.flags & PERCH_WITH_LINES };
	TRY(configure(sampler, pid, &options));
	TRY(start(sampler));
	*started = TAKE(sampler);
	return NULL;
}

bool perch_sampler_wait(struct perch_sampler *sampler, int timeout_ms)
{
	return loop_wait_for_input(sampler->ended_fd, timeout_ms);
}

static struct perch_error *end_draining(struct perch_sampler *sampler)
{
	if (sampler->drainer.running)
		eventfd_write(sampler->stop_fd, 1);
	return job_wait(&sampler->drainer);
}

struct perch_error *perch_sampler_stop(struct perch_sampler *sampler)
{
	return warnings_deliver(&sampler->warnings, end_draining(sampler));
}

void perch_sampler_close(struct perch_sampler *sampler)
{
	if (!sampler)
		return;
	error_free(end_draining(sampler));
	public_sample_release(&sampler->sample);
	watch_release(&sampler->watch);
	session_release(&sampler->session);
	event_list_release(&sampler->list);
	warnings_release(&sampler->warnings);
	fd_release(&sampler->stop_fd);
	fd_release(&sampler->ended_fd);
	sem_destroy(&sampler->has_opened);
	sem_destroy(&sampler->may_deliver);
	free(sampler);
}
