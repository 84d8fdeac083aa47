/*
 * abi/plain_sample.h: parses the usual sample in a few dozen instructions. That is one in the
 * host's byte order with nothing but numbers, a call chain and a payload.
 */
#pragma once

#include "abi/wire.h"

#define PLAIN_BIT(bit, kind, member) PERF_SAMPLE_##bit |
#define PLAIN_SIZE(bit, kind, member) (type & PERF_SAMPLE_##bit ? sizeof(any->member) : 0) +
#define PLAIN_GET(bit, kind, member) \
	if (type & PERF_SAMPLE_##bit) { \
		memcpy(&sample->member, next, sizeof(sample->member)); \
		next += sizeof(sample->member); \
	}

/* The bytes that the numbers of a sample_type take; 0 if its samples are not plain. */
static inline size_t plain_sample_numbers(uint64_t type)
{
	const struct sample *any;

	if (type & ~(uint64_t)(SAMPLE_NUMBERS(PLAIN_BIT) PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW))
		return 0;
	return SAMPLE_NUMBERS(PLAIN_SIZE) 0;
}

/* As sample_parse_again(). False unless the fields fill @c exactly. */
static ALWAYS_INLINE bool plain_sample_parse(struct cursor c, uint64_t type, size_t numbers,
					     struct sample *sample)
{
	const uint8_t *next = cursor_take(&c, numbers, 1);

	if (c.overrun)
		return false;
	SAMPLE_NUMBERS(PLAIN_GET)
	if (type & PERF_SAMPLE_CALLCHAIN)
		get_callchain(&c, NULL, &sample->callchain);
	if (type & PERF_SAMPLE_RAW)
		get_raw(&c, NULL, &sample->raw);
	sample->rest = cursor_rest(&c);
	return !c.overrun && !sample->rest.size;
}
