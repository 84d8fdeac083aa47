/* stream/live/ordered.h: a live session's records, parsed and in time order, like a file's. */
#pragma once

#include "data/order.h"
#include "data/reader.h"

/* Set the first two, zero the rest, and call ordered_open(). It must not move after that. */
struct ordered {
	struct perch_error *(*take)(void *context, const struct record *record);
	void *context;

	struct locator locator;
	struct block_pool pool;
	struct feed feed;
	struct order order;
};

MUST_USE struct perch_error *ordered_open(struct ordered *ordered,
					  const struct recording *recording);
/* Copies @records. Those with no time are given out at once. */
MUST_USE struct perch_error *ordered_add(struct ordered *ordered, struct span records);
/* Gives out the records that nothing still to come can precede. */
MUST_USE struct perch_error *ordered_end_round(struct ordered *ordered);
/* Gives out all that wait. More may be added afterwards. */
MUST_USE struct perch_error *ordered_flush(struct ordered *ordered);
void ordered_release(struct ordered *ordered);
