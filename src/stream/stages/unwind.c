#include "stream/stages/unwind.h"

#include "machine/callchain.h"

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

static struct perch_error *unwind_sample(struct stage *stage, struct record sample)
{
	const struct unwind_options *options = stage->context;

	TRY(machine_unwind(stage->stream->machine, &sample, &sample.sample.callchain));
	sample.event = stage->stream->output.events.items[sample.event->index];
	sample.sample.user_stack = (struct user_stack){};
	if (!options->keeps_registers)
		sample.sample.user_registers = (struct registers){};
	return stage_pass_changed(stage, &sample);
}

static struct perch_error *feed_machine(struct stage *stage, struct batch batch)
{
	TRY(machine_feed(stage->stream->machine, batch, NULL));
	return stage_pass(stage, batch);
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct unwind_options *options = stage->context;
	const struct recorded_event *event = batch.records->event;

	if (!batch_has_samples(batch))
		return feed_machine(stage, batch);
	/* A sample of an output event comes from off_cpu_stage, which has unwound it already. */
	if (event != stage->stream->input->events.items[event->index])
		return stage_pass(stage, batch);
	if (options->keeps_copies)
		return feed_machine(stage, batch);
	batch_for_each(record, batch)
		TRY(callchain_can_unwind(&record->event->attr)
			    ? unwind_sample(stage, *record)
			    : feed_machine(stage, batch_of(record)));
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	return machine_finish(stage->stream->machine, NULL);
}

const struct stage_type unwind_stage = { .start = start, .feed = feed, .finish = finish };
