#include "stream/stages/unwind.h"

#include "base/text.h"
#include "machine/callchain.h"
#include "machine/lanes.h"

enum {
	/* Workers would take CPUs from what is being sampled, so they help only with a backlog. */
	BACKLOG = 8 * BATCH_LIMIT
};

struct unwinding_stage {
	struct pool *workers;
	size_t samples_since_idle;
};

bool unwind_has_work(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (callchain_can_unwind(&(*event)->attr))
			return true;
	return false;
}

static struct perch_error *start(struct stage *stage)
{
	const struct unwind_options *options = stage->context;

	vec_for_each(event, &stage->stream->output.events)
		if (!options->keeps_copies && callchain_can_unwind(&(*event)->attr))
			callchain_mark_unwound(&(*event)->attr, options->keeps_registers);
	return NULL;
}

static struct perch_error *pass_unwound(struct stage *stage, struct record sample,
					struct unwound unwound)
{
	const struct unwind_options *options = stage->context;

	if (callchain_can_unwind(&sample.event->attr)) {
		sample.sample.callchain = unwound.callchain;
		sample.sample.user_stack = (struct user_stack){};
		if (!options->keeps_registers)
			sample.sample.user_registers = (struct registers){};
	}
	sample.event = stage->stream->output.events.items[sample.event->index];
	sample.sample.runtime_stack = unwound.runtime_stack;
	return stage_pass_changed(stage, &sample);
}

static struct perch_error *unwind_sample(struct stage *stage, const struct record *sample)
{
	struct unwound unwound;

	TRY(machine_unwind(stage->stream->machine, sample, &unwound));
	return pass_unwound(stage, *sample, unwound);
}

static bool will_change(const struct stage *stage, const struct record *sample)
{
	const struct unwind_options *options = stage->context;

	if (callchain_can_unwind(&sample->event->attr))
		return !options->keeps_copies;
	return stage->stream->runtimes && machine_has_runtime(stage->stream->machine, sample);
}

static bool is_for_workers(struct unwinding_stage *state, struct batch batch)
{
	batch_for_each(record, batch)
		if (!callchain_can_unwind(&record->event->attr))
			return false;
	state->samples_since_idle += batch.count;
	return state->samples_since_idle > BACKLOG && batch.count > BATCH_LIMIT / 4;
}

static struct perch_error *unwind_on_workers(struct stage *stage, struct batch batch)
{
	struct pool **workers = &((struct unwinding_stage *)stage->state)->workers;
	struct unwound results[BATCH_LIMIT];

	if (!*workers)
		TRY(pool_new(workers));
	TRY(machine_unwind_batch(stage->stream->machine, *workers, batch, results));
	for (size_t i = 0; i < batch.count; i++)
		TRY(pass_unwound(stage, batch.records[i], results[i]));
	return NULL;
}

static struct perch_error *feed_machine(struct stage *stage, struct batch batch)
{
	if (!batch.count)
		return NULL;
	TRY(machine_feed(stage->stream->machine, batch, NULL));
	return stage_pass(stage, batch);
}

static bool is_heap_map(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP2 && !record_maps_code(record->type, record->misc) &&
	       text_equals(record->mmap.path, "//anon");
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct unwind_options *options = stage->context;
	const struct recorded_event *event = batch.records->event;

	if (options->drops_heap_maps && is_heap_map(batch.records))
		return machine_feed(stage->stream->machine, batch, NULL);
	if (!batch_has_samples(batch))
		return feed_machine(stage, batch);
	/* A sample of an output event comes from off_cpu_stage, which has unwound it already. */
	if (event != stage->stream->input->events.items[event->index])
		return stage_pass(stage, batch);
	if (!options->keeps_copies && is_for_workers(stage->state, batch))
		return unwind_on_workers(stage, batch);

	struct batch same = { .records = batch.records }; /* a run of those that do not change */

	batch_for_each(record, batch) {
		if (!will_change(stage, record)) {
			same.count++;
			continue;
		}
		TRY(feed_machine(stage, same));
		TRY(unwind_sample(stage, record));
		same = (struct batch){ .records = record + 1 };
	}
	return feed_machine(stage, same);
}

static struct perch_error *idle(struct stage *stage)
{
	((struct unwinding_stage *)stage->state)->samples_since_idle = 0;
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	return machine_finish(stage->stream->machine, NULL);
}

static void release(struct stage *stage)
{
	pool_release(&((struct unwinding_stage *)stage->state)->workers);
}

const struct stage_type unwind_stage = {
	.state_size = sizeof(struct unwinding_stage),
	.start = start,
	.feed = feed,
	.idle = idle,
	.finish = finish,
	.release = release,
};
