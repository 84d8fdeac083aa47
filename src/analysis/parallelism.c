#include "analysis/parallelism.h"

#include "machine/placeholder.h"

enum state {
	STATE_UNSEEN,
	STATE_RUNNING,
	STATE_STOPPED,
	STATE_EXITED /* it may still be switched in, and then out under no tid */
};

/* Brings the idle and cut times up to @time. Records that were made up from /proc have none. */
static struct perch_error *pass_time(struct parallelism *parallelism, uint64_t time)
{
	__auto_type idle =
		parallelism->cut_depth > 0 ? &parallelism->cut.ranges : &parallelism->idle.ranges;
	uint64_t before = parallelism->last_time;

	if (time <= before)
		return NULL;
	parallelism->first_time = parallelism->first_time ?: time;
	parallelism->last_time = time;
	if (!before || (parallelism->running && parallelism->cut_depth <= 0))
		return NULL;
	if (idle->count && idle->items[idle->count - 1].end == before)
		before = idle->items[--idle->count].first;
	return vec_push(idle, (struct time_range){ .first = before, .last = time, .end = time });
}

static void set_state(struct parallelism *parallelism, struct map_entry *thread, enum state state)
{
	parallelism->running += (state == STATE_RUNNING) - (thread->number == STATE_RUNNING);
	thread->number = state;
}

/* A thread that runs, and was neither forked nor switched in, has run since the recording began. */
static struct perch_error *meet_running(struct parallelism *parallelism, int32_t tid,
					enum state next)
{
	if (tid <= 0) /* idle, or unknown */
		return NULL;
	struct map_entry *thread = NEED(map_entry(&parallelism->states, tid));

	if (thread->number == STATE_UNSEEN)
		parallelism->idle.ranges.count = 0;
	if (thread->number != STATE_EXITED)
		set_state(parallelism, thread, next);
	return NULL;
}

static struct perch_error *switch_in(struct parallelism *parallelism, int32_t tid)
{
	struct map_entry *thread = NEED(map_entry(&parallelism->states, tid));

	if (tid > 0 && thread->number != STATE_EXITED)
		set_state(parallelism, thread, STATE_RUNNING);
	return NULL;
}

struct perch_error *parallelism_take_record(struct parallelism *parallelism,
					    const struct record *record)
{
	if (!record->event || !record->sample.time || record->type == PERF_RECORD_LOST_SAMPLES)
		return NULL;
	TRY(pass_time(parallelism, record->sample.time));
	parallelism->cut_depth += (omission_of(record) == OMISSION_TIME_BEGINS) -
				  (omission_of(record) == OMISSION_TIME_ENDS);
	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT
			       ? meet_running(parallelism, record->sample.tid, STATE_STOPPED)
			       : switch_in(parallelism, record->sample.tid);
	case PERF_RECORD_FORK:
		set_state(parallelism, NEED(map_entry(&parallelism->states, record->task.tid)),
			  STATE_STOPPED);
		return NULL;
	case PERF_RECORD_COMM: /* a thread that execs takes the tid of its leader, which has exited
				*/
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			set_state(parallelism,
				  NEED(map_entry(&parallelism->states, record->comm.tid)),
				  STATE_RUNNING);
		return NULL;
	case PERF_RECORD_EXIT:
		return meet_running(parallelism, record->task.tid, STATE_EXITED);
	default:
		return NULL;
	}
}

struct perch_error *parallelism_at(struct parallelism *parallelism,
				   const struct resolved_sample *sample, uint64_t *level)
{
	*level = 0;
	if (sample->event->is_wait)
		return NULL;
	TRY(pass_time(parallelism, sample->record->sample.time));
	if (!map_find(&parallelism->states, sample->task->tid))
		TRY(meet_running(parallelism, sample->task->tid, STATE_RUNNING));
	*level = sample->task->tid ? MAX(parallelism->running, 1) : 0;
	return NULL;
}

void parallelism_release(struct parallelism *parallelism)
{
	map_release(&parallelism->states);
	time_ranges_release(&parallelism->idle);
	time_ranges_release(&parallelism->cut);
}
