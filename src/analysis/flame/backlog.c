#include "analysis/flame/backlog.h"

static struct perch_error *sum_sample(struct flame_backlog *backlog, struct flame_sample sample)
{
	size_t position =
		NEED(map_entry(&backlog->sums, (uint64_t)sample.series << 32 | sample.node)) -
		backlog->sums.entries.items;

	if (position == backlog->samples.count)
		TRY(vec_push(&backlog->samples, (struct flame_sample){ .node = sample.node,
								       .series = sample.series }));
	backlog->samples.items[position].weight += sample.weight;
	backlog->samples.items[position].count++;
	return NULL;
}

static struct perch_error *number_stacks(void *context)
{
	struct flame_backlog *backlog = context;
	const flame_samples *samples = &backlog->handed_over.samples;
	const frame_id *frames = backlog->handed_over.frames.items;

	for (size_t first = 0; first < samples->count; first += STACKS_BATCH) {
		size_t count = MIN(samples->count - first, STACKS_BATCH);
		struct stack stacks[STACKS_BATCH];
		uint32_t ids[STACKS_BATCH];

		for (size_t i = 0; i < count; frames += stacks[i++].depth)
			stacks[i] = (struct stack){ frames, samples->items[first + i].node };
		TRY(flame_chains_add(&backlog->chains, stacks, count, ids));
		for (size_t i = 0; i < count; i++) {
			struct flame_sample sample = samples->items[first + i];

			sample.node = ids[i];
			TRY(backlog->is_summed ? sum_sample(backlog, sample)
					       : vec_push(&backlog->samples, sample));
		}
	}
	return NULL;
}

static struct perch_error *swap_batches(struct flame_backlog *backlog)
{
	TRY(job_wait(&backlog->job));
	struct flame_batch done = backlog->handed_over;

	done.samples.count = done.frames.count = 0;
	backlog->handed_over = backlog->filling;
	backlog->filling = done;
	return NULL;
}

struct perch_error *flame_backlog_hand_over(struct flame_backlog *backlog)
{
	TRY(swap_batches(backlog));
	return job_start(&backlog->job, number_stacks, backlog);
}

struct perch_error *flame_backlog_finish(struct flame_backlog *backlog)
{
	TRY(swap_batches(backlog));
	return number_stacks(backlog);
}

static void batch_release(struct flame_batch *batch)
{
	vec_release(&batch->samples);
	vec_release(&batch->frames);
}

void flame_backlog_release(struct flame_backlog *backlog)
{
	error_free(job_wait(&backlog->job));
	batch_release(&backlog->filling);
	batch_release(&backlog->handed_over);
	vec_release(&backlog->samples);
	map_release(&backlog->sums);
	flame_chains_release(&backlog->chains);
}
