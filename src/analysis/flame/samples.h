/*
 * analysis/flame/samples.h: a flame graph's samples, each with its stack, in a few bytes apiece.
 *
 * The slices of the timeline are known only after the last sample, so each keeps its exact time. A
 * sample is stored as these numbers:
 *
 *	(its series + 1) * 2, plus 1 unless it has the weight of the series' origin
 *	its time, less that of the origin
 *	with that 1: its weight
 *
 * A run is the samples of one stack, one after another, and then a 0.
 *
 * A number of N bytes, up to 8, is little-endian: N - 1 zero bits, a one, and 7 * N bits of value.
 * A longer one is a zero byte and then all 64 bits. Unlike LEB128, that takes no branch for a byte.
 */
#pragma once

#include <endian.h>

#include "machine/stacks.h"

/* Of a series' first sample, against which the others are stored. If summed, the time is 0. */
struct flame_origin {
	uint64_t weight, time;
};

/* The samples of one event in one thread. */
struct flame_series {
	uint32_t event, thread;
	bool side;  /* set for the base of a comparison, or else for time off the CPU */
	bool lasts; /* each sample stands for the nanoseconds that end at its time */
	struct flame_origin origin;
	uint64_t sample_count;
};

/* In a summed graph, all of a series' samples that have one stack. */
struct flame_sample {
	uint32_t series;
	stack_id stack; /* in its shard. A run does not keep it. */
	uint64_t weight;
	union {
		uint64_t time;
		uint64_t count; /* if summed */
	};
};

struct flame_stack_run {
	size_t start; /* in the shard's runs */
	double share; /* the sum of its weights, each times the scale of its series */
};

typedef VEC(struct flame_stack_run) flame_stack_runs;

/* The stacks whose hash is in one range, and their samples. A zeroed one is empty. */
struct flame_shard {
	_Alignas(64) struct stacks stacks;
	VEC(uint8_t) log;	       /* for each sample in turn, its stack and then the sample */
	VEC(struct flame_sample) sums; /* in place of the log, if the graph is summed */
	struct map sum_positions;      /* by series and stack */
	uint8_t *runs;
	flame_stack_runs kept_runs; /* by stack, while a second tree is yet to grow */
};

MUST_USE struct perch_error *flame_shard_log(struct flame_shard *shard,
					     const struct flame_sample *sample,
					     struct flame_origin origin);
MUST_USE struct perch_error *flame_shard_sum(struct flame_shard *shard,
					     const struct flame_sample *sample);

/*
 * Replaces the log or the sums with runs. @order has each of the shard's @count stacks once, in the
 * order that the runs are to have. Fills @of_stack, which is zeroed.
 */
MUST_USE struct perch_error *flame_shard_group(struct flame_shard *shard, const stack_id *order,
					       size_t count, const struct flame_series *all_series,
					       const double *scales,
					       struct flame_stack_run *of_stack);
void flame_shard_release(struct flame_shard *shard);

/* The bytes are perch's own, and eight more follow the last, so this needs no cursor. */
static inline uint64_t flame_take_number(const uint8_t **next)
{
	uint64_t word;

	if (unlikely(!**next)) {
		memcpy(&word, *next + 1, sizeof(word));
		*next += 1 + sizeof(word);
		return word;
	}
	memcpy(&word, *next, sizeof(word));
	word = le64toh(word);
	unsigned size = __builtin_ctzll(word) + 1;

	*next += size;
	return word << (64 - 8 * size) >> (64 - 7 * size);
}

/* Reads the sample at *@next, and moves past it. False at the end of a run. */
static inline bool flame_take_sample(const uint8_t **next, const struct flame_series *all_series,
				     struct flame_sample *sample)
{
	uint64_t head = flame_take_number(next);

	if (!head)
		return false;
	sample->series = head / 2 - 1;
	sample->time = all_series[sample->series].origin.time + flame_take_number(next);
	sample->weight =
		head & 1 ? flame_take_number(next) : all_series[sample->series].origin.weight;
	return true;
}
