#include "profile/parallelism.h"

enum state {
	STATE_UNSEEN,
	STATE_RUNNING,
	STATE_STOPPED
};

static struct perch_error *set_state(struct parallelism *parallelism, int32_t tid, enum state state)
{
	if (tid <= 0) /* idle, or unknown */
		return NULL;
	struct map_entry *entry = NEED(map_entry(&parallelism->states, tid));

	parallelism->running += (state == STATE_RUNNING) - (entry->number == STATE_RUNNING);
	entry->number = state;
	return NULL;
}

struct perch_error *parallelism_take_record(struct parallelism *parallelism,
					    const struct item *item)
{
	const struct record *record = &item->record;

	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return set_state(parallelism, record->sample.tid,
				 record->misc & PERF_RECORD_MISC_SWITCH_OUT ? STATE_STOPPED
									    : STATE_RUNNING);
	case PERF_RECORD_EXIT:
		return set_state(parallelism, record->task.tid, STATE_STOPPED);
	default:
		return NULL;
	}
}

struct perch_error *parallelism_at(struct parallelism *parallelism,
				   const struct profile_sample *sample, uint64_t *level)
{
	/* A thread that was running when the recording began has not been switched in. */
	if (!map_find(&parallelism->states, sample->task->tid))
		TRY(set_state(parallelism, sample->task->tid, STATE_RUNNING));
	*level = MAX(parallelism->running, 1);
	return NULL;
}

void parallelism_release(struct parallelism *parallelism)
{
	map_release(&parallelism->states);
}
