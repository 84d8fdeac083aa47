#include "profile/preload.h"

static struct perch_error *look_up(void *context)
{
	const struct preload *preload = context;
	struct source_places unused;

	vec_for_each(frame, &preload->wanted)
		TRY(object_source(frame->object, frame->offset, &unused));
	return NULL;
}

struct perch_error *preload_more(struct preload *preload, const struct profile *profile)
{
	if (job_is_busy(&preload->job))
		return NULL;
	TRY(job_wait(&preload->job));
	preload->wanted.count = 0;
	while (preload->frames_seen < profile_frame_count(profile)) {
		const struct frame *frame = profile_frame(profile, preload->frames_seen++);

		if (!frame->object || frame->object->key.kind != OBJECT_FILE || frame->is_return ||
		    map_find(&preload->objects_seen, frame->object->number))
			continue;
		NEED(map_entry(&preload->objects_seen, frame->object->number));
		TRY(vec_push(&preload->wanted, *frame));
	}
	return preload->wanted.count ? job_start(&preload->job, look_up, preload) : NULL;
}

void preload_release(struct preload *preload)
{
	error_free(job_wait(&preload->job));
	map_release(&preload->objects_seen);
	vec_release(&preload->wanted);
}
