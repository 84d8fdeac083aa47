/* stream/stages/sched_stat.c: puts a thread's time off the CPU on the stack at which it left. */
#include <inttypes.h>

#include "base/text.h"
#include "stream/stages/rewriting.h"
#include "tracefmt/tracing.h"

#define SWITCH_EVENT "sched:sched_switch"
#define EXIT_EVENT "sched:sched_process_exit"
#define STAT_EVENTS "sched:sched_stat_"
#define REMEDY "record with -g -e sched:sched_stat_sleep," SWITCH_EVENT "," EXIT_EVENT

struct sched_stat {
	struct tracing tracing;
	struct map last_switches; /* by tid */
	uint64_t merged, unmatched;
};

struct saved_switch {
	const struct recorded_event *event; /* NULL once the thread has gone */
	struct bytes record;
};

static struct perch_error *need_event(const struct recording *recording, const char *name,
				      uint64_t fields)
{
	vec_for_each(event, &recording->events)
		if (text_after((*event)->name, name) &&
		    ((*event)->attr.sample_type & fields) == fields)
			return NULL;
	return error_new(REMEDY, "--sched-stat needs samples of %s%s, with thread, time and period",
			 name, text_equals(name, STAT_EVENTS) ? "*" : "");
}

static struct perch_error *start(struct stage *stage)
{
	const uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
	struct sched_stat *state = stage->state;

	TRY(need_event(stage->stream->input, SWITCH_EVENT, fields));
	TRY(need_event(stage->stream->input, STAT_EVENTS, fields | PERF_SAMPLE_RAW));
	features_remove(&stage->stream->output.features, FEATURE_SAMPLE_TIME);
	TRY(tracing_load(&state->tracing,
			 features_span(&stage->stream->input->features, FEATURE_TRACING_DATA)));
	if (!state->tracing.is_loaded)
		return error_new(NULL,
				 "--sched-stat needs the tracepoints' formats, which are missing");
	return NULL;
}

static struct saved_switch *saved_switch_of(const struct sched_stat *state, uint32_t tid)
{
	return map_pointer(&state->last_switches, tid);
}

static struct perch_error *save_switch(struct sched_stat *state, const struct record *record)
{
	struct map_entry *entry =
		NEED(map_entry(&state->last_switches, (uint32_t)record->sample.tid));
	struct saved_switch *saved = entry->pointer ?: NEED(calloc(1, sizeof(*saved)));

	entry->pointer = saved;
	saved->event = record->event;
	saved->record.size = 0;
	bytes_put(&saved->record, record->bytes.data, record->bytes.size);
	return bytes_check(&saved->record);
}

/* The thread that a sched_stat sample is about is in its payload; its own is the waker. */
static struct saved_switch *subject_of(const struct stage *stage, const struct record *record)
{
	const struct sched_stat *state = stage->state;
	const struct trace_format *format =
		tracing_find(&state->tracing, record->event->attr.config);
	uint64_t tid;

	return trace_field_number(trace_format_field(format, "pid"), record->sample.raw, &tid)
		       ? saved_switch_of(state, tid)
		       : NULL;
}

static struct perch_error *merge(struct stage *stage, const struct record *record)
{
	const struct saved_switch *saved = subject_of(stage, record);
	struct sched_stat *state = stage->state;
	struct record merged = { .event = saved ? saved->event : NULL, .offset = record->offset };

	if (!merged.event ||
	    !record_parse(bytes_span(&saved->record), false, &merged.event->attr, &merged)) {
		state->unmatched++;
		return NULL;
	}
	state->merged++;
	merged.sample.time = record->sample.time;
	merged.sample.period = record->sample.period;
	return stage_pass_changed(stage, &merged);
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return stage_pass_one(stage, record);
	if (text_after(record->event->name, SWITCH_EVENT))
		return save_switch(stage->state, record);
	if (text_after(record->event->name, STAT_EVENTS))
		return merge(stage, record);
	if (!text_after(record->event->name, EXIT_EVENT))
		return stage_pass_one(stage, record);
	struct saved_switch *saved = saved_switch_of(stage->state, record->sample.tid);

	if (saved) {
		saved->event = NULL;
		bytes_release(&saved->record);
	}
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	const struct sched_stat *state = stage->state;

	if (state->unmatched)
		note(stage->stream->notes, NOTE_WARNING,
		     "%" PRIu64
		     " sched_stat samples are left out: no switch of their thread came first",
		     state->unmatched);
	else if (!state->merged)
		note(stage->stream->notes, NOTE_WARNING,
		     "there are no sched_stat samples; record with kernel.sched_schedstats = 1");
	return NULL;
}

static void release(struct stage *stage)
{
	struct sched_stat *state = stage->state;

	vec_for_each(entry, &state->last_switches.entries) {
		if (entry->pointer)
			bytes_release(&((struct saved_switch *)entry->pointer)->record);
		free(entry->pointer);
	}
	map_release(&state->last_switches);
	tracing_release(&state->tracing);
}

const struct stage_type sched_stat_stage = {
	.state_size = sizeof(struct sched_stat),
	.start = start,
	.feed = stage_feed_each,
	.take = take,
	.finish = finish,
	.release = release,
};
