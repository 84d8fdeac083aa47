/*
 * stream/stages/join.c: joins deferred user frames to their samples' call chains.
 *
 * A sample goes out when its frames come, after newer records. Readers sort by time between rounds,
 * so no round ends while a sample waits.
 */
#include <inttypes.h>

#include "machine/deferred.h"
#include "stream/stages/rewriting.h"

struct join {
	struct deferred deferred;
	size_t waiting_count;
	uint64_t unjoined;
	VEC(uint64_t) callchain;
};

static struct perch_error *pass_joined(struct stage *stage, struct record *record,
				       struct words late)
{
	struct words *callchain = &record->sample.callchain;
	size_t room = (RECORD_MAX_SIZE - record->bytes.size) / sizeof(uint64_t);
	struct join *join = stage->state;

	join->callchain.count = 0;
	for (size_t i = 0; i + 2 < callchain->count; i++)
		TRY(vec_push(&join->callchain, callchain->items[i]));
	if (late.count && late.items[0] != PERF_CONTEXT_USER)
		TRY(vec_push(&join->callchain, PERF_CONTEXT_USER));
	for (size_t i = 0; i < MIN(late.count, room); i++)
		TRY(vec_push(&join->callchain, late.items[i]));
	*callchain =
		(struct words){ .items = join->callchain.items, .count = join->callchain.count };
	return stage_pass_changed(stage, record);
}

/* @late is NULL if no frames will come. */
static struct perch_error *stop_waiting(struct stage *stage, waiting_samples *waiting,
					const struct record_deferred *late)
{
	struct join *join = stage->state;

	if (!waiting)
		return NULL;
	vec_for_each(held, waiting) {
		bool matches = late && late->cookie == held->cookie;

		join->unjoined += !matches;
		TRY(pass_joined(stage, &held->record,
				matches ? late->callchain : (struct words){}));
	}
	join->waiting_count -= waiting->count;
	waiting_samples_clear(waiting);
	return NULL;
}

static struct perch_error *hold(struct stage *stage, const struct record *record)
{
	struct join *join = stage->state;
	waiting_samples *waiting = deferred_of(&join->deferred, record->sample.tid);

	if (waiting && waiting->count == DEFERRED_LIMIT)
		TRY(stop_waiting(stage, waiting, NULL));
	join->waiting_count++;
	return deferred_hold(&join->deferred, record, NULL, &(struct delta){}, 0);
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	struct join *join = stage->state;

	if (record->type == PERF_RECORD_SAMPLE && callchain_is_deferred(&record->sample.callchain))
		return hold(stage, record);
	if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return stop_waiting(stage, deferred_of(&join->deferred, record->sample.tid),
				    &record->deferred);
	if (record->type == PERF_RECORD_EXIT)
		TRY(stop_waiting(stage, deferred_of(&join->deferred, record->task.tid), NULL));
	if (record->type == PERF_RECORD_FINISHED_ROUND && join->waiting_count)
		return NULL;
	return stage_pass_one(stage, record);
}

static struct perch_error *finish(struct stage *stage)
{
	struct join *join = stage->state;

	vec_for_each(entry, &join->deferred.by_tid.entries)
		TRY(stop_waiting(stage, entry->pointer, NULL));
	if (join->unjoined)
		note(stage->stream->notes, NOTE_INFO,
		     "%" PRIu64 " samples have no user frames, which were deferred and never came",
		     join->unjoined);
	return NULL;
}

static void release(struct stage *stage)
{
	struct join *join = stage->state;

	deferred_release(&join->deferred);
	vec_release(&join->callchain);
}

const struct stage_type join_stage = {
	.state_size = sizeof(struct join),
	.feed = stage_feed_each,
	.take = take,
	.finish = finish,
	.release = release,
};
