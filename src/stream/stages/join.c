/*
 * The step that joins deferred user frames to their samples' call chains.
 *
 * A sample goes out when its frames come, after newer records. Readers sort by time between
 * rounds, so no round ends while a sample waits.
 */
#include <inttypes.h>

#include "machine/deferred.h"
#include "stream/stage.h"

struct join {
	struct deferred deferred;
	size_t waiting_count;
	uint64_t unjoined;
	VEC(uint64_t) chain;
};

static bool is_wanted(const struct rewrite_options *options)
{
	return options->for_old_readers || options->editor.edit;
}

static struct perch_error *pass_joined(struct step *step, struct record *record, struct words late)
{
	struct words *chain = &record->sample.callchain;
	size_t room = (RECORD_MAX_SIZE - record->bytes.size) / sizeof(uint64_t);
	struct join *join = step->state;

	join->chain.count = 0;
	for (size_t i = 0; i + 2 < chain->count; i++)
		TRY(vec_push(&join->chain, chain->items[i]));
	if (late.count && late.items[0] != PERF_CONTEXT_USER)
		TRY(vec_push(&join->chain, PERF_CONTEXT_USER));
	for (size_t i = 0; i < MIN(late.count, room); i++)
		TRY(vec_push(&join->chain, late.items[i]));
	*chain = (struct words){ .items = join->chain.items, .count = join->chain.count };
	return step_pass_changed(step, record);
}

/* @late is NULL if no frames will come. */
static struct perch_error *stop_waiting(struct step *step, waiting_samples *waiting,
					const struct record_deferred *late)
{
	struct join *join = step->state;

	if (!waiting)
		return NULL;
	vec_for_each(held, waiting) {
		bool matches = late && late->cookie == held->cookie;

		join->unjoined += !matches;
		TRY(pass_joined(step, &held->record, matches ? late->callchain : (struct words){}));
	}
	join->waiting_count -= waiting->count;
	waiting_samples_clear(waiting);
	return NULL;
}

static struct perch_error *hold(struct step *step, const struct record *record)
{
	struct join *join = step->state;
	waiting_samples *waiting = deferred_of(&join->deferred, record->sample.tid);

	if (waiting && waiting->count == DEFERRED_LIMIT)
		TRY(stop_waiting(step, waiting, NULL));
	join->waiting_count++;
	return deferred_hold(&join->deferred, record, NULL, &(struct delta){}, 0);
}

static struct perch_error *feed(struct step *step, const struct record *record)
{
	struct join *join = step->state;

	if (record->type == PERF_RECORD_SAMPLE && callchain_is_deferred(&record->sample.callchain))
		return hold(step, record);
	if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		return stop_waiting(step, deferred_of(&join->deferred, record->sample.tid),
				    &record->deferred);
	if (record->type == PERF_RECORD_EXIT)
		TRY(stop_waiting(step, deferred_of(&join->deferred, record->task.tid), NULL));
	if (record->type == PERF_RECORD_FINISHED_ROUND && join->waiting_count)
		return NULL;
	return step_pass(step, record);
}

static struct perch_error *finish(struct step *step)
{
	struct join *join = step->state;

	vec_for_each(entry, &join->deferred.by_tid.entries)
		TRY(stop_waiting(step, entry->pointer, NULL));
	if (join->unjoined)
		note(step->options->notes, NOTE_INFO,
		     "%" PRIu64 " samples have no user frames, which were deferred and never came",
		     join->unjoined);
	return NULL;
}

static void release(struct step *step)
{
	struct join *join = step->state;

	deferred_release(&join->deferred);
	vec_release(&join->chain);
}

const struct step_type join_step = { .is_wanted = is_wanted,
				     .state_size = sizeof(struct join),
				     .start = NULL,
				     .feed = feed,
				     .finish = finish,
				     .release = release };
