/* doctor/self_test_samples.c: the kernel's samples against work of a known size. */
#include <inttypes.h>
#include <sched.h>

#include "abi/record.h"
#include "base/pool.h"
#include "doctor/known_work.h"
#include "doctor/self_test.h"
#include "doctor/trial.h"
#include "event/tracing_data.h"
#include "tracefmt/tracing.h"

enum {
	SAMPLES = 100,
	RING_SIZE = 256 << 10,
	STACK_COPY = 256,
	CHILDREN = 3,
};

/* Gives inspect() each sample of a trial's first event. */
struct inspection {
	struct perch_error *(*inspect)(void *context, const struct attr *attr,
				       const struct record *record);
	void *context;
	const struct attr *attr;
};

static struct perch_error *inspect_records(void *context, enum ring_kind kind UNUSED,
					   struct span records)
{
	const struct inspection *inspection = context;

	for (struct cursor c = cursor_over(records.data, records.size, false); cursor_left(&c);) {
		struct cursor header = c;
		struct record record;

		cursor_take(&header, 1, offsetof(struct perf_event_header, size));
		size_t size = cursor_u16(&header);
		struct span bytes = { cursor_take(&c, size, 1), size };

		if (c.overrun || size < RECORD_HEADER_SIZE ||
		    !record_parse(bytes, false, inspection->attr, &record))
			return error_new(NULL, "a record of %zu bytes cannot be parsed", size);
		if (record.type == PERF_RECORD_SAMPLE)
			TRY(inspection->inspect(inspection->context, inspection->attr, &record));
	}
	return NULL;
}

static struct perch_error *inspect_samples(struct trial *trial, struct inspection inspection)
{
	inspection.attr = &trial->list.events.items[0].attr;
	return rings_drain(
		&trial->rings, RING_SAMPLES,
		&(struct ring_reader){ .take = inspect_records, .context = &inspection });
}

/* Every hit is sampled. A smaller ring could lose some, so it is an obstacle too. */
static struct perch_error *open_sampling(struct trial *trial, struct trial_plan plan,
					 struct sampling_options options)
{
	options.period = 1;
	plan.sampling = &options;
	plan.ring_size = RING_SIZE;
	plan.on_this_cpu = true;
	TRY(trial_open(trial, &plan));
	if (trial->smaller_ring)
		return error_with_code(TRIAL_OBSTACLE, error_new(NULL, "%s", trial->smaller_ring));
	return NULL;
}

/* One thread, the pages that it touches, and what its samples have shown so far. */
struct toucher {
	struct fresh_pages pages;
	pid_t tid;
	uint64_t samples, pages_seen;
};

/* Faults outside the pages are the thread's too, so they count towards its value. */
static struct perch_error *follow_toucher(struct toucher *toucher, const struct sample *sample)
{
	const struct fresh_pages *pages = &toucher->pages;
	uint64_t offset = sample->addr - (uintptr_t)pages->start;
	uint64_t value = sample->reading.count ? reading_value(&sample->reading, 0).value : 0;

	if (value != ++toucher->samples)
		return error_new(NULL, "a thread's sample %" PRIu64 " has the count %" PRIu64,
				 toucher->samples, value);
	if (offset >= pages->count * pages->page_size)
		return NULL;
	if (offset != toucher->pages_seen++ * pages->page_size)
		return error_new(NULL, "the fault on page %" PRIu64 " has another's address",
				 toucher->pages_seen);
	return NULL;
}

static struct perch_error *saw_every_page(const struct toucher *toucher)
{
	if (toucher->pages_seen == toucher->pages.count)
		return NULL;
	return error_new(NULL, "%zu page faults gave %" PRIu64 " samples", toucher->pages.count,
			 toucher->pages_seen);
}

struct children {
	struct toucher each[CHILDREN];
	struct perch_error *error;
};

static void children_release(struct children *children)
{
	for (size_t i = 0; i < CHILDREN; i++)
		fresh_pages_release(&children->each[i].pages);
	error_free(children->error);
}

static struct perch_error *run_child(void *context)
{
	struct toucher *child = context;

	child->tid = gettid();
	work_touch_pages(&child->pages);
	return NULL;
}

static void run_children(void *context)
{
	struct children *children = context;
	struct job jobs[CHILDREN] = {};

	for (size_t i = 0; i < CHILDREN && !children->error; i++)
		children->error = job_start(&jobs[i], run_child, &children->each[i]);
	for (size_t i = 0; i < CHILDREN; i++)
		error_free(job_wait(&jobs[i]));
}

static struct perch_error *inspect_child(void *context, const struct attr *attr UNUSED,
					 const struct record *record)
{
	struct children *children = context;

	for (size_t i = 0; i < CHILDREN; i++)
		if (children->each[i].tid == record->sample.tid)
			return follow_toucher(&children->each[i], &record->sample);
	return NULL;
}

struct perch_error *check_inherited_read(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	AUTO(children_release) struct children children = {};
	const struct sampling_options options = { .inherit = CHOICE_ON, .with_address = true };

	TRY(open_sampling(&trial, (struct trial_plan){ .events = "page-faults:uS" }, options));
	for (size_t i = 0; i < CHILDREN; i++)
		TRY(fresh_pages_map(&children.each[i].pages, (i + 1) * SAMPLES));
	TRY(trial_run(&trial, run_children, &children));
	TRY(TAKE(children.error));
	TRY(inspect_samples(&trial,
			    (struct inspection){ .inspect = inspect_child, .context = &children }));
	for (size_t i = 0; i < CHILDREN; i++)
		TRY(saw_every_page(&children.each[i]));
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "%d threads each counted their own faults from zero", CHILDREN);
}

struct round_trip {
	struct toucher toucher;
	uint64_t id, last_time;
	struct bytes written;
};

static void round_trip_release(struct round_trip *trip)
{
	fresh_pages_release(&trip->toucher.pages);
	bytes_release(&trip->written);
}

/* The first field that is not as it must be, or NULL. */
static const char *wrong_field(const struct round_trip *trip, const struct sample *sample)
{
	if (sample->pid != getpid() || sample->tid != gettid())
		return "thread";
	if (!sample->time || sample->time < trip->last_time)
		return "time";
	if (sample->id != trip->id)
		return "id";
	if (sample->cpu != sched_getcpu())
		return "CPU";
	if (sample->period != 1)
		return "period";
	if (sample->user_registers.mask && !sample->user_registers.abi)
		return "registers";
	return sample->user_stack.copy.size == STACK_COPY && !sample->rest.size ? NULL : "stack";
}

static struct perch_error *inspect_round_trip(void *context, const struct attr *attr,
					      const struct record *record)
{
	struct round_trip *trip = context;
	const char *wrong = wrong_field(trip, &record->sample);

	if (wrong)
		return error_new(NULL, "a sample has the wrong %s", wrong);
	trip->last_time = record->sample.time;
	trip->written.size = 0;
	record_emit(&trip->written, attr, record);
	TRY(bytes_check(&trip->written));
	if (trip->written.size != record->bytes.size ||
	    memcmp(trip->written.data, record->bytes.data, record->bytes.size) != 0)
		return error_new(NULL, "a sample is written back with other bytes");
	return follow_toucher(&trip->toucher, &record->sample);
}

struct perch_error *check_sample_round_trip(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	AUTO(round_trip_release) struct round_trip trip = {};
	const struct sampling_options options = {
		.call_graph = { .method = CALL_GRAPH_DWARF, .stack_size = STACK_COPY },
		.with_time = CHOICE_ON,
		.with_period = CHOICE_ON,
		.with_address = true,
		.with_data_source = true,
		.with_cpu = true,
		.with_identifier = true,
		.with_running_time = true,
	};

	TRY(open_sampling(&trial, (struct trial_plan){ .events = "page-faults:uS" }, options));
	TRY(fresh_pages_map(&trip.toucher.pages, SAMPLES));
	trip.id = trial.counters.events.items[0].counters.items[0].id;
	TRY(trial_run(&trial, work_touch_pages, &trip.toucher.pages));
	TRY(inspect_samples(
		&trial, (struct inspection){ .inspect = inspect_round_trip, .context = &trip }));
	TRY(saw_every_page(&trip.toucher));
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "%d samples with counts, registers and stacks, byte for byte",
				 SAMPLES);
}

struct payload_check {
	const struct trace_format *format;
	uint64_t samples;
};

static struct perch_error *inspect_payload(void *context, const struct attr *attr,
					   const struct record *record)
{
	struct payload_check *check = context;
	const struct trace_field *field = trace_format_field(check->format, "common_type");
	uint64_t type;

	if (!trace_field_number(field, record->sample.raw, &type) || type != attr->config)
		return error_new(NULL, "a payload does not hold its tracepoint's number");
	check->samples++;
	return NULL;
}

struct perch_error *check_tracepoint_format(struct findings *findings)
{
	AUTO(trial_release) struct trial trial = {};
	AUTO(bytes_release) struct bytes packed = {};
	AUTO(tracing_release) struct tracing tracing = {};

	TRY(open_sampling(
		&trial, (struct trial_plan){ .events = GETPPID_TRACEPOINT, .needs_tracefs = true },
		(struct sampling_options){}));
	TRY(tracing_data_collect(&trial.list, &packed));
	TRY(tracing_load(&tracing, bytes_span(&packed)));
	struct payload_check check = { .format = tracing_find(
					       &tracing, trial.list.events.items[0].attr.config) };

	if (!check.format)
		return error_new(NULL, "the format of " GETPPID_TRACEPOINT " cannot be parsed");
	TRY(trial_run(&trial, work_call_getppid, &(struct repetition){ .times = SAMPLES }));
	TRY(inspect_samples(&trial,
			    (struct inspection){ .inspect = inspect_payload, .context = &check }));
	if (check.samples != SAMPLES)
		return error_new(NULL, "%d system calls gave %" PRIu64 " samples", SAMPLES,
				 check.samples);
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "%d payloads of " GETPPID_TRACEPOINT, SAMPLES);
}
