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

struct indexed_record {
	uint64_t time;
	int32_t pid, tid;
	uint32_t at; /* its offset from the index's base */
	uint16_t size;
	uint8_t cpumode : 3;
	bool is_sample : 1; /* and has the layout's fields; if not, only @at and @size are set */
	uint8_t followers; /* at least so many of the next records are samples that continue its run
			    */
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
