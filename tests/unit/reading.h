/* A reader's records one at a time. */
#pragma once

#include "data/reader.h"
#include "unit.h"

/* @rest is what is left of the last batch, and starts empty. NULL at the end. */
static inline const struct record *next_record(struct reader *reader, struct batch *rest)
{
	if (!rest->count) {
		assert_ok(reader_next(reader, rest));
		assert_true(rest->count <= (batch_has_samples(*rest) ? BATCH_LIMIT : 1));
		batch_for_each(record, *rest)
			assert_int_equal(record->type, rest->records->type);
	}
	if (!rest->count)
		return NULL;
	rest->count--;
	return rest->records++;
}
