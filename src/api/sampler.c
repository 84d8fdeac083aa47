/*
 * api/sampler.c: samples a running process, and hands each sample to a callback.
 *
 * One thread opens the session and drains its rings, and a second runs the callback. The
 * first is left out of the target, so no thread of ours is sampled when the target is this process.
 */
#include <errno.h>
#include <perch/sampler.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "api/caller.h"
#include "api/sample.h"
#include "base/pool.h"
#include "machine/health.h"
#include "stream/live/source.h"
#include "stream/stages/analyze.h"

enum {
	TICK_MS = 50 /* the longest that a sample stays in a ring */
};

struct perch_sampler {
	struct warnings warnings;
	struct event_list list;
	struct live_options options;
	struct live_source live;
	struct stream stream;
	struct perch_sample sample;

	struct job drainer;
	sem_t has_opened, may_deliver;
	struct perch_error *start_error; /* set before has_opened */
	bool is_accepted;		 /* set before may_deliver */
	int ended_fd;			 /* an eventfd */
};

static void wait_for(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static struct perch_error *deliver(struct perch_sampler *sampler)
{
	struct analyzer analyzer = { .analysis = public_sample_analysis(&sampler->sample) };
	struct stream *stream = &sampler->stream;

	*stream = stream_from(&sampler->live.source, &sampler->warnings.notes);
	TRY(public_sample_open(&sampler->sample, stream, NULL));
	TRY(stream_add(stream, &analyze_stage, &analyzer));
	TRY(stream_run(stream));
	session_report_gaps(&sampler->live.session, machine_sample_count(stream->machine));
	health_warn(stream->machine);
	return NULL;
}

static struct perch_error *drain(void *context)
{
	struct perch_sampler *sampler = context;
	struct live_source *live = &sampler->live;
	struct perch_error *error = NULL;

	sampler->options.session.target.spared_tid = gettid();
	sampler->start_error =
		live_open(live, &sampler->list, &sampler->options) ?: live_start(live);
	sem_post(&sampler->has_opened);
	wait_for(&sampler->may_deliver);
	if (sampler->is_accepted)
		error = deliver(sampler);
	/* The recording stays, for the names of its events. */
	rings_release(&live->session.rings);
	counters_release(&live->session.counters);
	eventfd_write(sampler->ended_fd, 1);
	return error;
}

static struct perch_error *configure(struct perch_sampler *sampler, pid_t pid,
				     const struct perch_sampler_opts *given)
{
	struct session_options *options = &sampler->options.session;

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
	sampler->options.tick_ms = TICK_MS;
	sampler->list.notes = options->notes;
	if (given->call_graph)
		TRY(call_graph_parse(given->call_graph, &options->sampling.call_graph));
	return given->events ? caller_events(&sampler->list, given->events) : NULL;
}

static struct perch_error *start(struct perch_sampler *sampler)
{
	sampler->ended_fd = eventfd(0, EFD_CLOEXEC);
	if (sampler->ended_fd < 0)
		return error_os(errno, NULL, "cannot start sampling");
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

	sampler->ended_fd = -1;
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
		live_stop(&sampler->live);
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
	stream_release(&sampler->stream);
	live_release(&sampler->live);
	event_list_release(&sampler->list);
	warnings_release(&sampler->warnings);
	fd_release(&sampler->ended_fd);
	sem_destroy(&sampler->has_opened);
	sem_destroy(&sampler->may_deliver);
	free(sampler);
}
