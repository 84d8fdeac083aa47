#include "stream/stages/define_stacks.h"

#include "base/clock.h"
#include "machine/runtime_records.h"

/* A record for each new stack would be mostly header, so what follows one waits a little for more.
 */
static const uint64_t longest_hold_ns = 40 * NS_PER_MS;
static const size_t most_held_bytes = 1 << 20;

struct stack_definer {
	struct runtime_writer writer;
	struct bytes definitions, held; /* whole records */
	VEC(const struct recorded_event *) held_events;
	uint64_t hold_end_ns;
};

/* @events has one for each record, or is NULL for a tool's. */
static struct perch_error *pass_all(struct stage *stage, struct bytes *records,
				    const struct recorded_event **events)
{
	struct record record = {};

	TRY(bytes_check(records));
	for (size_t at = 0; at < records->size; at += record.bytes.size) {
		struct span bytes = { records->data + at,
				      record_header_at(records->data + at, false).size };

		record.event = events ? *events++ : NULL;
		if (!record_parse(bytes, false, record.event ? &record.event->attr : NULL, &record))
			return error_new(NULL, "cannot make sense of a record of our own");
		TRY(stage_pass_one(stage, &record));
	}
	records->size = 0;
	return NULL;
}

static struct perch_error *flush(struct stage *stage)
{
	struct stack_definer *definer = stage->state;

	definer->held_events.count = definer->hold_end_ns = 0;
	TRY(runtime_writer_flush(&definer->writer, &definer->definitions));
	TRY(pass_all(stage, &definer->definitions, NULL));
	return pass_all(stage, &definer->held, definer->held_events.items);
}

static struct perch_error *renumber(struct stage *stage, struct record sample)
{
	struct stack_definer *definer = stage->state;

	TRY(runtime_writer_define(&definer->writer, machine_runtime_stacks(stage->stream->machine),
				  sample.sample.runtime_stack, &definer->definitions,
				  &sample.sample.runtime_stack));
	if (!definer->hold_end_ns && !definer->writer.value.size)
		return stage_pass_changed(stage, &sample);
	definer->hold_end_ns = definer->hold_end_ns ?: clock_ns(CLOCK_MONOTONIC) + longest_hold_ns;
	record_emit(&definer->held, &sample.event->attr, &sample);
	return vec_push(&definer->held_events, sample.event);
}

/* The stages before this one pass a sample that they have changed in a batch of its own. */
static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	struct stack_definer *definer = stage->state;

	if (definer->held.size > most_held_bytes)
		TRY(flush(stage));
	if (batch_has_samples(batch) && batch.records->sample.runtime_stack)
		return renumber(stage, *batch.records);
	if (!definer->hold_end_ns)
		return stage_pass(stage, batch);
	batch_for_each(record, batch) {
		bytes_put(&definer->held, record->bytes.data, record->bytes.size);
		TRY(vec_push(&definer->held_events, record->event));
	}
	return NULL;
}

static struct perch_error *idle(struct stage *stage)
{
	uint64_t end_ns = ((struct stack_definer *)stage->state)->hold_end_ns;

	return end_ns && clock_ns(CLOCK_MONOTONIC) >= end_ns ? flush(stage) : NULL;
}

/* The next part starts from nothing. */
static struct perch_error *finish(struct stage *stage)
{
	TRY(flush(stage));
	runtime_writer_release(&((struct stack_definer *)stage->state)->writer);
	return NULL;
}

static void release(struct stage *stage)
{
	struct stack_definer *definer = stage->state;

	runtime_writer_release(&definer->writer);
	bytes_release(&definer->definitions);
	bytes_release(&definer->held);
	vec_release(&definer->held_events);
}

const struct stage_type define_stacks_stage = {
	.state_size = sizeof(struct stack_definer),
	.feed = feed,
	.idle = idle,
	.finish = finish,
	.release = release,
};
