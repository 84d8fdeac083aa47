/* stream/stages/cut.c: keeps only some samples. Maps and names stay, as children inherit them. */
#include "machine/deferred.h"
#include "machine/placeholder.h"
#include "machine/waits.h"
#include "stream/stages/rewriting.h"
#include "stream/stages/totals.h"

struct cut_state {
	struct filter filter;
	struct totals totals;
	struct map awaited_cookies; /* by tid: of the last sample kept that lacks its user frames */
	uint64_t kept, undated;
	bool drops_ended_task, has_dropped_placeholder;
	size_t edges_passed; /* of the ranges of time: odd within one */
	bool has_begun;
	struct map dropped_switches; /* by tid: its last switch, as misc << 32 | pid */
	uint64_t first_range_end;    /* if the recording has waits to cut */
	bool may_go_back;	     /* a cut wait gets an earlier time, so no round may end now */
};

static bool cuts_moments(const struct filter_args *args)
{
	return args->times || args->cpus;
}

static struct perch_error *start(struct stage *stage)
{
	struct cut_state *cut = stage->state;

	features_remove(&stage->stream->output.features, FEATURE_SAMPLE_TIME);
	TRY(filter_init(&cut->filter, &rewrite_options_of(stage)->cut, stage->stream->input));
	cut->first_range_end =
		cut->filter.times.ranges.count && recording_has_waits(stage->stream->input)
			? cut->filter.times.ranges.items[0].last
			: UINT64_MAX;
	return NULL;
}

static struct perch_error *admit_thread(struct cut_state *cut, int32_t pid, int32_t tid,
					bool *admitted)
{
	const struct task *task;

	TRY(threads_get_task(&cut->totals.threads, pid, tid, &task));
	*admitted = filter_admits_task(&cut->filter, task);
	return NULL;
}

static struct perch_error *admit(struct cut_state *cut, const struct sample *sample, bool *admitted)
{
	*admitted = filter_admits_moment(&cut->filter, sample);
	return *admitted ? admit_thread(cut, sample->pid, sample->tid, admitted) : NULL;
}

static struct perch_error *keep_sample(struct stage *stage, const struct record *record,
				       struct thread *thread)
{
	const struct sample *sample = &record->sample;
	const struct attr *attr = &record->event->attr;
	struct cut_state *cut = stage->state;

	cut->kept++;
	if (callchain_is_deferred(&sample->callchain))
		NEED(map_entry(&cut->awaited_cookies, (uint32_t)sample->tid))->number =
			sample->callchain.items[sample->callchain.count - 1];
	if (!totals_apply_to(attr))
		return stage_pass_one(stage, record);
	struct record restated = *record;

	TRY(totals_restate(&cut->totals, stage->stream->input, &restated,
			   deltas_are_per_thread(attr) ? thread : NULL));
	return stage_pass_changed(stage, &restated);
}

/* Keeps each part of the wait that is in the chosen times. */
static struct perch_error *keep_wait(struct stage *stage, const struct record *record)
{
	const struct sample *wait = &record->sample;
	struct cut_state *cut = stage->state;
	struct time_parts parts = { .times = &cut->filter.times,
				    .start = wait_start(wait->time, wait->period),
				    .end = wait->time };
	struct record part = *record;
	struct sample *fields = &part.sample;

	cut->undated += wait_is_undated(wait);
	while (!wait_is_undated(wait) && time_parts_next(&parts, &fields->time, &fields->period)) {
		bool admitted;

		TRY(admit(cut, fields, &admitted));
		cut->kept += admitted;
		if (admitted)
			TRY(stage_pass_changed(stage, &part));
	}
	return NULL;
}

static bool is_awaited(const struct cut_state *cut, const struct record *record)
{
	const struct map_entry *entry =
		map_find(&cut->awaited_cookies, (uint32_t)record->sample.tid);

	return entry && entry->number == record->deferred.cookie;
}

static struct perch_error *pass_omission(struct stage *stage, const struct record *record,
					 enum omission omission, uint64_t time)
{
	struct record mark = *record;

	omission_store(omission, &mark);
	mark.sample.time = time;
	return stage_pass_changed(stage, &mark);
}

/* A placeholder is dated at an exit or a throttling, and is kept if that task is. */
static struct perch_error *cut_placeholder(struct stage *stage, const struct record *record)
{
	struct cut_state *cut = stage->state;
	bool is_named;

	if (!filter_admits_moment(&cut->filter, &record->sample))
		return NULL;
	TRY(admit_thread(cut, PLACEHOLDER_PID, PLACEHOLDER_PID, &is_named));
	if (is_named || !cut->drops_ended_task) {
		cut->kept++;
		return stage_pass_one(stage, record);
	}
	if (cut->has_dropped_placeholder)
		return NULL;
	cut->has_dropped_placeholder = true;
	return pass_omission(stage, record, OMISSION_PLACEHOLDERS, record->sample.time);
}

/* Tells which threads run at @time, by repeating the last switch of each. */
static struct perch_error *restate_switches(struct stage *stage, const struct record *record,
					    uint64_t time)
{
	struct cut_state *cut = stage->state;

	vec_for_each(entry, &cut->dropped_switches.entries) {
		struct record made = { .type = PERF_RECORD_SWITCH,
				       .misc = entry->number >> 32,
				       .event = record->event };

		made.sample = record->sample;
		made.sample.pid = (int32_t)entry->number;
		made.sample.tid = (int32_t)entry->key;
		made.sample.time = time;
		TRY(stage_pass_changed(stage, &made));
	}
	map_release(&cut->dropped_switches);
	return NULL;
}

/* Latency counts the time between switches, so it must know which times were left out. */
static struct perch_error *pass_edges(struct stage *stage, const struct record *record)
{
	struct cut_state *cut = stage->state;
	const __auto_type ranges = &cut->filter.times.ranges;
	uint64_t time = record->sample.time;

	if (!cut->has_begun) {
		cut->has_begun = true;
		if (!recording_has_switches(stage->stream->input))
			cut->edges_passed = SIZE_MAX;
		else if (time >= ranges->items[0].first)
			cut->edges_passed = 1;
		else
			TRY(pass_omission(stage, record, OMISSION_TIME_BEGINS, time));
	}
	for (; cut->edges_passed < 2 * ranges->count; cut->edges_passed++) {
		const struct time_range *range = &ranges->items[cut->edges_passed / 2];
		bool is_within = cut->edges_passed % 2;

		if (is_within ? time <= range->last : time < range->first)
			break;
		if (is_within) {
			TRY(pass_omission(stage, record, OMISSION_TIME_BEGINS,
					  MIN(range->end, range->last + 1)));
			continue;
		}
		TRY(restate_switches(stage, record, range->first));
		TRY(pass_omission(stage, record, OMISSION_TIME_ENDS, range->first));
	}
	return NULL;
}

static struct perch_error *admit_switch(struct cut_state *cut, const struct record *record,
					bool *admitted)
{
	const struct sample *sample = &record->sample;

	TRY(admit_thread(cut, sample->pid, sample->tid, admitted));
	if (*admitted && sample->tid > 0 && !time_ranges_admit(&cut->filter.times, sample->time) &&
	    !cut->filter.cpus.count)
		NEED(map_entry(&cut->dropped_switches, sample->tid))->number =
			(uint64_t)record->misc << 32 | (uint32_t)sample->pid;
	*admitted &= filter_admits_moment(&cut->filter, sample);
	return NULL;
}

/* For an exit or a throttling, while the task still has its name. */
static struct perch_error *meet_end(struct cut_state *cut, const struct record *record)
{
	bool is_exit = record->type == PERF_RECORD_EXIT, admitted;
	int32_t tid = is_exit ? record->task.tid : record->sample.tid;
	struct map_entry *last_switch = map_find(&cut->dropped_switches, tid);

	if (is_exit && last_switch)
		map_remove(&cut->dropped_switches, last_switch);
	TRY(admit_thread(cut, is_exit ? record->task.pid : record->sample.pid, tid, &admitted));
	cut->drops_ended_task = !admitted;
	return NULL;
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	struct cut_state *cut = stage->state;
	struct thread *thread = NULL;
	bool admitted = true;

	if (cut->filter.times.ranges.count && record->event && record->sample.time &&
	    record->type < PERF_RECORD_TOOL_FIRST)
		TRY(pass_edges(stage, record));
	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_THROTTLE)
		TRY(meet_end(cut, record));
	TRY(totals_follow(&cut->totals, stage->stream->input, record, &thread));
	cut->may_go_back |= record->event && record->sample.time > cut->first_range_end;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (record->event && record->event->is_wait && cut->filter.times.ranges.count)
			return keep_wait(stage, record);
		if (record->event && record->sample.pid == PLACEHOLDER_PID)
			return cut_placeholder(stage, record);
		TRY(admit(cut, &record->sample, &admitted));
		return admitted && record->event ? keep_sample(stage, record, thread) : NULL;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		TRY(admit_switch(cut, record, &admitted));
		break;
	case PERF_RECORD_FINISHED_ROUND:
		admitted = !cut->may_go_back;
		break;
	case PERF_RECORD_CALLCHAIN_DEFERRED:
		admitted = is_awaited(cut, record);
		break;
	case PERF_RECORD_READ: /* a total of the thread's whole life */
		TRY(admit_thread(cut, record->read.pid, record->read.tid, &admitted));
		admitted &= !cuts_moments(&rewrite_options_of(stage)->cut);
		break;
	case PERF_RECORD_AUXTRACE:
	case PERF_RECORD_STAT:
		return error_new(NULL, "cannot cut a recording that has %s records, only samples",
				 record_type_name(record->type));
	default:
		break;
	}
	return admitted ? stage_pass_one(stage, record) : NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	const struct cut_state *cut = stage->state;

	if (cut->undated)
		wait_warn_of_undated(stage->stream->notes);
	if (!cut->kept)
		note(stage->stream->notes, NOTE_WARNING, "no sample is left after the cut");
	return NULL;
}

static void release(struct stage *stage)
{
	struct cut_state *cut = stage->state;

	filter_release(&cut->filter);
	totals_release(&cut->totals);
	map_release(&cut->awaited_cookies);
	map_release(&cut->dropped_switches);
}

const struct stage_type cut_stage = {
	.state_size = sizeof(struct cut_state),
	.start = start,
	.feed = stage_feed_each,
	.take = take,
	.finish = finish,
	.release = release,
};
