/*
 * data/record_index.h: where a block's records are, with what it takes to put them in time order.
 *
 * Each record says only where the next one starts, so a worker that reads a block ahead has to
 * guess where the first is. The guess is used only if the reader, which knows, then arrives there.
 */
#pragma once

#include "abi/record.h"
#include "base/vec.h"

/* The byte offsets of two fields in the samples of all events; 0 for both if they differ. */
struct index_layout {
	int tid, time;
	bool swap; /* the offsets are then 0 */
};

struct record_outline {
	int32_t pid, tid;
	uint32_t at; /* its offset from the index's base */
	uint16_t size;
	uint8_t mode;	   /* see outline_is_sample() and outline_cpumode() */
	uint8_t followers; /* so many of the next records are known to be samples in time order */
};

enum {
	OUTLINE_SAMPLE = PERF_RECORD_MISC_CPUMODE_MASK + 1
};

/* One that has the layout's fields. Of any other record, only @at and @size are set. */
static inline bool outline_is_sample(const struct record_outline *outline)
{
	return outline->mode;
}

static inline unsigned outline_cpumode(const struct record_outline *outline)
{
	return outline->mode & PERF_RECORD_MISC_CPUMODE_MASK;
}

struct indexed_record {
	uint64_t time;
	struct record_outline outline;
};

/* Set the base, and zero the rest. The records from @next on lie side by side. */
struct record_index {
	const uint8_t *base;
	VEC(struct indexed_record) records;
	size_t next;
};

/* Fills an empty index from @bytes, which may start and end inside a record. */
MUST_USE struct perch_error *record_index_guess(struct record_index *index,
						struct index_layout layout, struct span bytes);
/* Makes @index->next the first record of @bytes, which is whole, and comes after the last @next. */
MUST_USE struct perch_error *record_index_seek(struct record_index *index,
					       struct index_layout layout, struct span bytes);
