/*
 * data/order.h: puts records in time order, by merging the sorted runs that they come in.
 *
 * A round is one pass of the recorder over all its buffers. Whatever happened before one pass ended
 * is in the file by the end of the next, so there all up to that time can go:
 *
 *	round 1:  1 2 5 | 3 4		nothing goes
 *	round 2:  8 9   | 4 6 7		1 2 3 4 4 5 go
 *
 * Records of equal time keep the order of the file.
 */
#pragma once

#include "data/batch.h"
#include "data/walk.h"

enum {
	ORDER_BATCH = 256,
	/* With more than either waiting, the oldest records go without waiting for a round. */
	ORDER_MAX_BLOCKS = (1 << 30) / sizeof(struct block),
	ORDER_MAX_RUNS = 1000000,
};

struct run_head {
	uint64_t time; /* of its first record */
	struct sorted_run *run;
};

/* Set locator and pool, and zero the rest. */
struct order {
	const struct locator *locator;
	struct block_pool *pool;

	VEC(struct run_head) heap;
	uint64_t runs_made;
	size_t block_count;				   /* that the runs are in */
	uint64_t last_added, newest, newest_of_last_round; /* times */
	uint64_t safe_until;
	uint64_t last_given;
	uint64_t late; /* how many records came after newer ones had gone */
	size_t batch_size, batch_given;
	struct stored_record batch[ORDER_BATCH];
	struct sorted_run *spent; /* a list of those whose last records are in the batch */
};

/* Takes in the leading records of @window that have a time, and tells their @size. */
MUST_USE struct perch_error *order_add(struct order *order, const struct window *window,
				       size_t *size);
void order_end_round(struct order *order);
/* Nothing more will come, so all can go. */
void order_end(struct order *order);
void order_release(struct order *order);

/* Refills the batch; false if no record can go. */
bool order_merge(struct order *order);

/*
 * The oldest record, if it can go, or else NULL. Add to batch_given to move on. The block of a
 * record that was given may be reused once the batch has been refilled.
 */
static inline const struct stored_record *order_peek(struct order *order)
{
	if (unlikely(order->batch_given == order->batch_size) && !order_merge(order))
		return NULL;
	return &order->batch[order->batch_given];
}
