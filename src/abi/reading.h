/* abi/reading.h: the values of a counter or a group, in every read_format. */
#pragma once

#include "abi/kernel.h"
#include "abi/words.h"

/* What read(2) gives, and PERF_SAMPLE_READ. */
struct reading {
	uint64_t format; /* the attr's read_format */
	uint64_t enabled_ns, running_ns;
	size_t count; /* of counters: 1 without PERF_FORMAT_GROUP */
	/* Read them with reading_value(). Without PERF_FORMAT_GROUP, the times are among them. */
	struct words values;
};

struct reading_value {
	uint64_t value, id, lost; /* 0 where the format has none */
};

/* In bytes, for a group of @members. */
size_t reading_size(uint64_t format, size_t members);
void reading_parse(struct cursor *c, uint64_t format, struct reading *reading);
void reading_emit(struct bytes *out, const struct reading *reading);
struct reading_value reading_value(const struct reading *reading, size_t i);
