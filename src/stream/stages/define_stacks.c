#include "stream/stages/define_stacks.h"

#include "machine/runtime_records.h"

static void forget(struct stage *stage)
{
	runtime_writer_release(stage->state);
}

static struct perch_error *start(struct stage *stage)
{
	forget(stage);
	return NULL;
}

static struct perch_error *pass_defined(struct stage *stage, struct record sample)
{
	struct record definition = {};

	stage->scratch.size = 0;
	TRY(runtime_writer_define(stage->state, machine_runtime_stacks(stage->stream->machine),
				  sample.sample.runtime_stack, &stage->scratch,
				  &sample.sample.runtime_stack));
	for (size_t at = 0; at < stage->scratch.size; at += definition.bytes.size) {
		const uint8_t *next = stage->scratch.data + at;

		if (record_parse((struct span){ next, record_header_at(next, false).size }, false,
				 NULL, &definition))
			TRY(stage_pass_one(stage, &definition));
	}
	return stage_pass_changed(stage, &sample);
}

/* The stages before this one pass a sample that they have changed in a batch of its own. */
static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	return batch_has_samples(batch) && batch.records->sample.runtime_stack
		       ? pass_defined(stage, *batch.records)
		       : stage_pass(stage, batch);
}

const struct stage_type define_stacks_stage = {
	.state_size = sizeof(struct runtime_writer),
	.start = start,
	.feed = feed,
	.release = forget,
};
