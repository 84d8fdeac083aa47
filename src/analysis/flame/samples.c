#include "analysis/flame/samples.h"

enum {
	FRAMES_IN_A_CHUNK = 256 << 10
};

/* If they are summed, @sample has a count in place of a time. */
static struct perch_error *store(struct flame_samples *samples, struct flame_sample sample)
{
	if (!samples->is_summed)
		return vec_push(&samples->all, sample);

	size_t position =
		NEED(map_entry(&samples->sums, (uint64_t)sample.series << 32 | sample.node)) -
		samples->sums.entries.items;

	if (position == samples->all.count)
		return vec_push(&samples->all, sample);
	samples->all.items[position].weight += sample.weight;
	samples->all.items[position].count += sample.count;
	return NULL;
}

static struct perch_error *intern_chunk(void *context, void *item)
{
	struct flame_samples *samples = context;
	struct flame_chunk *chunk = item;
	const frame_id *frames = chunk->frames.items;

	for (size_t first = 0; first < chunk->samples.count; first += BATCH_LIMIT) {
		size_t count = MIN(chunk->samples.count - first, BATCH_LIMIT);
		struct flame_sample *batch = chunk->samples.items + first;
		struct stack lists[BATCH_LIMIT];
		stack_id ids[BATCH_LIMIT];

		for (size_t i = 0; i < count; frames += lists[i++].depth)
			lists[i] = (struct stack){ frames, batch[i].node };
		TRY(stacks_intern(&samples->stacks, lists, count, ids));
		for (size_t i = 0; i < count; i++) {
			struct flame_sample sample = batch[i];

			sample.node = ids[i];
			TRY(store(samples, sample));
		}
	}
	chunk->samples.count = chunk->frames.count = 0;
	return NULL;
}

static void release_chunk(void *context UNUSED, void *item)
{
	struct flame_chunk *chunk = item;

	vec_release(&chunk->samples);
	vec_release(&chunk->frames);
}

void flame_samples_init(struct flame_samples *samples, bool is_summed)
{
	samples->is_summed = is_summed;
	samples->stacks.is_tree = true;
	samples->queue = (struct queue){ .item_size = sizeof(struct flame_chunk),
					 .consume = intern_chunk,
					 .release = release_chunk,
					 .context = samples };
}

struct perch_error *flame_samples_add(struct flame_samples *samples, struct flame_sample taken,
				      const struct resolved_sample *sample)
{
	struct flame_chunk *chunk = &samples->filling;

	if (unlikely(chunk->frames.count >= FRAMES_IN_A_CHUNK))
		TRY(queue_push(&samples->queue, chunk, 1));
	TRY(vec_reserve(&chunk->frames, chunk->frames.count + sample->depth + 1));
	frame_id *end = mempcpy(chunk->frames.items + chunk->frames.count, sample->frames,
				sample->depth * sizeof(frame_id));

	*end = sample->task->comm_number | (sample->lacks_callers ? FLAME_LACKS_CALLERS : 0);
	taken.node = sample->depth + 1;
	chunk->frames.count += taken.node;
	if (samples->is_summed)
		taken.count = 1;
	return vec_push(&chunk->samples, taken);
}

struct perch_error *flame_samples_settle(struct flame_samples *samples)
{
	TRY(queue_flush(&samples->queue));
	return intern_chunk(samples, &samples->filling);
}

void flame_samples_release(struct flame_samples *samples)
{
	queue_release(&samples->queue);
	release_chunk(NULL, &samples->filling);
	vec_release(&samples->all);
	map_release(&samples->sums);
	stacks_release(&samples->stacks);
}
