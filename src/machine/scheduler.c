#include "machine/scheduler.h"

#include "machine/placeholder.h"

enum scheduler_state {
	STATE_UNSEEN,
	STATE_RUNNING,
	STATE_STOPPED,
	STATE_EXITED /* it may still be switched in, and then out under no tid */
};

/* Brings the idle and cut times up to @time. Records that were made up from /proc have none. */
static struct perch_error *pass_time(struct scheduler *scheduler, uint64_t time)
{
	__auto_type idle =
		scheduler->cut_depth > 0 ? &scheduler->cut.ranges : &scheduler->idle.ranges;
	uint64_t before = scheduler->last_time;

	if (time <= before)
		return NULL;
	scheduler->first_time = scheduler->first_time ?: time;
	scheduler->last_time = time;
	if (!before || (scheduler->running && scheduler->cut_depth <= 0))
		return NULL;
	if (idle->count && idle->items[idle->count - 1].end == before)
		before = idle->items[--idle->count].first;
	return vec_push(idle, (struct time_range){ .first = before, .last = time, .end = time });
}

static void set_state(struct scheduler *scheduler, struct map_entry *thread,
		      enum scheduler_state state)
{
	scheduler->running += (state == STATE_RUNNING) - (thread->number == STATE_RUNNING);
	thread->number = state;
}

/* A thread that runs, and was neither forked nor switched in, has run since the recording began. */
static struct perch_error *meet_running(struct scheduler *scheduler, int32_t tid,
					enum scheduler_state next)
{
	if (tid <= 0) /* idle, or unknown */
		return NULL;
	struct map_entry *thread = NEED(map_entry(&scheduler->states, tid));

	if (thread->number == STATE_UNSEEN)
		scheduler->idle.ranges.count = 0;
	if (thread->number != STATE_EXITED)
		set_state(scheduler, thread, next);
	return NULL;
}

static struct perch_error *switch_in(struct scheduler *scheduler, int32_t tid)
{
	struct map_entry *thread = NEED(map_entry(&scheduler->states, tid));

	if (tid > 0 && thread->number != STATE_EXITED)
		set_state(scheduler, thread, STATE_RUNNING);
	return NULL;
}

struct perch_error *scheduler_take(struct scheduler *scheduler, const struct record *record)
{
	if (!record->event || !record->sample.time || record->type == PERF_RECORD_LOST_SAMPLES)
		return NULL;
	TRY(pass_time(scheduler, record->sample.time));
	scheduler->cut_depth += (omission_of(record) == OMISSION_TIME_BEGINS) -
				(omission_of(record) == OMISSION_TIME_ENDS);
	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT
			       ? meet_running(scheduler, record->sample.tid, STATE_STOPPED)
			       : switch_in(scheduler, record->sample.tid);
	case PERF_RECORD_FORK:
		set_state(scheduler, NEED(map_entry(&scheduler->states, record->task.tid)),
			  STATE_STOPPED);
		return NULL;
	case PERF_RECORD_COMM:
		/* A thread that execs takes the tid of its leader, which has exited. */
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			set_state(scheduler, NEED(map_entry(&scheduler->states, record->comm.tid)),
				  STATE_RUNNING);
		return NULL;
	case PERF_RECORD_EXIT:
		return meet_running(scheduler, record->task.tid, STATE_EXITED);
	default:
		return NULL;
	}
}

struct perch_error *scheduler_parallelism(struct scheduler *scheduler,
					  struct resolved_sample *sample)
{
	sample->parallelism = 0;
	if (sample->event->is_wait)
		return NULL;
	TRY(pass_time(scheduler, sample->record->sample.time));
	if (!map_find(&scheduler->states, sample->task->tid))
		TRY(meet_running(scheduler, sample->task->tid, STATE_RUNNING));
	sample->parallelism = sample->task->tid ? MAX(scheduler->running, 1) : 0;
	return NULL;
}

void scheduler_release(struct scheduler *scheduler)
{
	map_release(&scheduler->states);
	time_ranges_release(&scheduler->idle);
	time_ranges_release(&scheduler->cut);
}
