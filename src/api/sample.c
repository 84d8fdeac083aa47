/* api/sample.c: hands a sample to the caller, and names its stack on request. */
#include "api/sample.h"

struct perch_error *public_sample_show(struct perch_sample *sample,
				       const struct resolved_sample *found)
{
	sample->found = found;
	sample->is_dropped = sample->has_stack = false;
	return sample->callback(sample->context, sample);
}

static struct perch_error *add(void *sample, const struct resolved_batch *batch)
{
	resolved_for_each(found, batch)
		TRY(public_sample_show(sample, found));
	return NULL;
}

struct analysis public_sample_analysis(struct perch_sample *sample)
{
	static const struct analysis_type type = { .add = add };

	return (struct analysis){ .type = &type, .state = sample };
}

struct perch_error *public_sample_open(struct perch_sample *sample, struct stream *stream,
				       const char *symfs)
{
	TRY(stream_open_machine(stream,
				(struct machine_options){ .callchains = CALLCHAIN_MARKED,
							  .naming.symfs = symfs,
							  .shows_lines = sample->with_lines }));
	sample->machine = stream->machine;
	return NULL;
}

void public_sample_release(struct perch_sample *sample)
{
	for (size_t i = 0; i < SAMPLE_DATA_FIELDS; i++)
		bytes_release(&sample->new_data[i]);
	vec_release(&sample->shown);
	vec_release(&sample->stack);
	arena_release(&sample->arena);
}

const char *perch_sample_event(const struct perch_sample *sample)
{
	return sample->found->event->name;
}

const char *perch_sample_thread_name(const struct perch_sample *sample)
{
	return sample->found->task->comm;
}

static struct perch_frame outermost_of(const struct frame *frame)
{
	return (struct perch_frame){
		.size = sizeof(struct perch_frame),
		.function = symbol_exact_name(frame->symbol),
		.object = frame->dso ? frame->dso->long_name : NULL,
		.offset = frame->offset,
		.flags = frame->marks_cut	     ? PERCH_FRAME_CUT
			 : frame_is_in_kernel(frame) ? PERCH_FRAME_KERNEL
						     : 0,
	};
}

static struct perch_error *show_frame(struct perch_sample *sample, frame_id id,
				      struct shown_frame *shown)
{
	TRY(machine_name_frame(sample->machine, id,
			       sample->with_lines ? FRAME_SOURCE : FRAME_SYMBOL));
	const struct frame *frame = machine_frame(sample->machine, id);
	size_t count = MAX(frame->source.count, 1);
	struct perch_frame *frames = NEED(arena_new(&sample->arena, struct perch_frame, count));

	for (size_t i = 0; i < count; i++)
		frames[i] = outermost_of(frame);
	for (size_t i = 0; i < frame->source.count; i++) {
		const struct source_location *location = &frame->source.items[i];

		frames[i].file = location->file;
		frames[i].line = location->line;
		if (i + 1 < count) {
			frames[i].function = location_exact_function(location);
			frames[i].flags |= PERCH_FRAME_INLINED;
		}
	}
	*shown = (struct shown_frame){ frames, count };
	return NULL;
}

static struct perch_error *add_frame(struct perch_sample *sample, frame_id id)
{
	TRY(vec_cover(&sample->shown, id));
	struct shown_frame *shown = &sample->shown.items[id];

	if (unlikely(!shown->first))
		TRY(show_frame(sample, id, shown));
	for (size_t i = 0; i < shown->count; i++)
		TRY(vec_push(&sample->stack, &shown->first[i]));
	return NULL;
}

static struct perch_error *build_stack(struct perch_sample *sample)
{
	const struct resolved_sample *found = sample->found;

	sample->stack.count = 0;
	if (!found->depth && found->record->event->attr.sample_type & PERF_SAMPLE_IP)
		return add_frame(sample, found->leaf);
	for (size_t i = 0; i < found->depth; i++)
		TRY(add_frame(sample, found->frames[i]));
	return NULL;
}

struct perch_error *perch_sample_stack(struct perch_sample *sample,
				       const struct perch_frame *const **frames, size_t *depth)
{
	if (!sample->has_stack)
		TRY(build_stack(sample));
	sample->has_stack = true;
	*frames = sample->stack.items;
	*depth = sample->stack.count;
	return NULL;
}
