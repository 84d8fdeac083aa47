#include "machine/preload.h"

#include "machine/frame_names.h"

enum {
	FRAMES_WORTH_A_THREAD = 256
};

static struct perch_error *look_up(void *context)
{
	struct frames *copies = context;

	return frames_look_up(copies, NULL, copies->all.count, FRAME_SOURCE);
}

static struct perch_error *take_answers(struct preload *preload, struct frames *frames)
{
	TRY(job_wait(&preload->job));
	vec_for_each(copy, &preload->copies.all) {
		if (copy->dso)
			frames->all.items[preload->first] = *copy;
		preload->first++;
	}
	preload->copies.all.count = 0;
	return NULL;
}

struct perch_error *preload_more(struct preload *preload, struct frames *frames)
{
	if (job_is_busy(&preload->job))
		return NULL;
	TRY(take_answers(preload, frames));
	if (preload->first && frames->all.count - preload->first < FRAMES_WORTH_A_THREAD)
		return NULL;
	for (size_t id = preload->first; id < frames->all.count; id++) {
		const struct frame *frame = &frames->all.items[id];
		bool is_in_file = frame->dso && frame->dso->key.kind == DSO_FILE;

		TRY(vec_push(&preload->copies.all, is_in_file ? *frame : (struct frame){}));
	}
	AUTO(error_release)
	struct perch_error *no_thread = job_start(&preload->job, look_up, &preload->copies);

	return no_thread ? look_up(&preload->copies) : NULL;
}

struct perch_error *preload_finish(struct preload *preload, struct frames *frames)
{
	return take_answers(preload, frames);
}

void preload_release(struct preload *preload)
{
	error_free(job_wait(&preload->job));
	vec_release(&preload->copies.all);
}
