#include "analysis/flame/samples.h"

#include "base/memory.h"

enum {
	LONGEST_NUMBER = 9,
	END_OF_RUN = 1, /* the number 0 */
};

static inline uint8_t *put_number(uint8_t *next, uint64_t number)
{
	unsigned size = (63 - __builtin_clzll(number | 1)) / 7 + 1;

	if (unlikely(size > sizeof(number))) {
		*next++ = 0;
		return mempcpy(next, &number, sizeof(number));
	}
	uint64_t word = htole64((number * 2 + 1) << (size - 1));

	memcpy(next, &word, sizeof(word));
	return next + size;
}

struct perch_error *flame_shard_log(struct flame_shard *shard, const struct flame_sample *sample,
				    struct flame_origin origin)
{
	bool has_weight = sample->weight != origin.weight;

	TRY(vec_reserve(&shard->log, shard->log.count + 5UL * LONGEST_NUMBER));
	uint8_t *next = put_number(shard->log.items + shard->log.count, sample->stack);

	next = put_number(next, (sample->series + 1ULL) * 2 + has_weight);
	next = put_number(next, sample->time - origin.time);
	if (has_weight)
		next = put_number(next, sample->weight);
	shard->log.count = next - shard->log.items;
	return NULL;
}

struct perch_error *flame_shard_sum(struct flame_shard *shard, const struct flame_sample *sample)
{
	uint64_t key = (uint64_t)sample->series << 32 | sample->stack;
	size_t position =
		NEED(map_entry(&shard->sum_positions, key)) - shard->sum_positions.entries.items;

	if (position == shard->sums.count)
		TRY(vec_push(&shard->sums, (struct flame_sample){ .series = sample->series,
								  .stack = sample->stack }));
	shard->sums.items[position].weight += sample->weight;
	shard->sums.items[position].count++;
	return NULL;
}

/* Reads a sample of the log, and gives the bytes that a run keeps of it. */
static inline struct span take_logged(const uint8_t **next, const struct flame_series *all_series,
				      struct flame_sample *sample)
{
	*sample = (struct flame_sample){ .stack = flame_take_number(next) };
	const uint8_t *start = *next;

	flame_take_sample(next, all_series, sample);
	return (struct span){ start, *next - start };
}

static void release_samples(struct flame_shard *shard)
{
	vec_release(&shard->log);
	vec_release(&shard->sums);
}

/* A counting sort, which fills each run from its end. */
struct perch_error *flame_shard_group(struct flame_shard *shard, const stack_id *order,
				      size_t count, const struct flame_series *all_series,
				      const double *scales, struct flame_stack_run *of_stack)
{
	struct flame_sample sample;
	size_t size = 0;

	vec_for_each(sum, &shard->sums)
		TRY(flame_shard_log(shard, sum, all_series[sum->series].origin));
	const uint8_t *log = shard->log.items, *end = log ? log + shard->log.count : NULL;

	for (const uint8_t *next = log; next != end;) {
		size_t length = take_logged(&next, all_series, &sample).size;

		of_stack[sample.stack].start += length;
		of_stack[sample.stack].share += (double)sample.weight * scales[sample.series];
	}
	for (size_t i = 0; i < count; i++, size++)
		size = of_stack[order[i]].start += size;
	shard->runs = NEED(malloc(size + sizeof(uint64_t)));
	memory_populate(shard->runs, size);
	memset(shard->runs, END_OF_RUN, size + sizeof(uint64_t));
	for (const uint8_t *next = log; next != end;) {
		struct span bytes = take_logged(&next, all_series, &sample);

		of_stack[sample.stack].start -= bytes.size;
		memcpy(shard->runs + of_stack[sample.stack].start, bytes.data, bytes.size);
	}
	release_samples(shard);
	return NULL;
}

void flame_shard_release(struct flame_shard *shard)
{
	stacks_release(&shard->stacks);
	release_samples(shard);
	map_release(&shard->sum_positions);
	vec_release(&shard->kept_runs);
	free(TAKE(shard->runs));
}
