/*
 * base/queue.h: hands items from one producer to a consumer thread, in order.
 *
 * An item is a small struct that owns buffers, such as struct bytes; a zeroed one owns nothing.
 * Consumed items go back to the producer, so buffers are reused and their contents never copied.
 *
 * Only one thread at a time may call these functions. The first queue_push() starts the consumer.
 * Once consume() has failed it is not called again, and from some later call on, at the latest
 * from queue_flush(), every call returns its error.
 */
#pragma once

#include "base/error.h"

/* Initialize it by name, leaving out .state. A zeroed one can be flushed and released. */
struct queue {
	size_t item_size;
	/* Runs on the consumer thread. It should leave @item ready to be filled again. */
	struct perch_error *(*consume)(void *context, void *item);
	/* Frees what @item owns, on the producer's thread. */
	void (*release)(void *context, void *item);
	void *context;
	/*
	 * queue_push() first waits while the unconsumed items weigh more than this. With 0, the
	 * producer fills one item while the consumer works on another.
	 */
	uint64_t max_weight;
	struct queue_state *state;
};

/*
 * Moves *@item, which weighs @weight in the unit of max_weight, into the queue. Leaves in its place
 * an item as consume() left it, or else a zeroed one. On an error, *@item is untouched.
 */
MUST_USE struct perch_error *queue_push(struct queue *queue, void *item, uint64_t weight);
/* Waits until all items are consumed. The consumer is then idle until the next queue_push(). */
MUST_USE struct perch_error *queue_flush(struct queue *queue);
/* Waits for the call of consume() that is under way, drops the other items, and ends the thread. */
void queue_release(struct queue *queue);
