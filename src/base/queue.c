/*
 * The items are in one list, which only the producer changes:
 *
 *   oldest -> consumed ... -> being consumed -> waiting ... -> unfilled
 *
 * Two semaphores count how far each thread has come, so there is no lock, and no system call
 * unless one thread has to wait for the other.
 */
#include "base/queue.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/pool.h"

enum {
	MAX_SPARES = 4 /* the buffers that piled up during a stall are freed after it */
};

struct queue_node {
	struct queue_node *next;
	uint64_t weight;
	struct perch_error *error; /* consume()'s */
	max_align_t item[];
};

struct queue_state {
	struct queue_node *oldest, *unfilled, *spares;
	size_t spare_count;
	uint64_t weight;	   /* from oldest to unfilled */
	struct perch_error *error; /* the consumer's, once the producer has seen it */

	struct job consumer;
	struct perch_error *(*consume)(void *context, void *item);
	void *context;
	struct queue_node *next_to_consume;
	sem_t pushed, consumed;
	atomic_bool must_stop;
};

static struct perch_error *consume_items(void *context)
{
	struct queue_state *state = context;

	for (bool has_failed = false; !has_failed;) {
		struct queue_node *node = state->next_to_consume;

		TEMP_FAILURE_RETRY(sem_wait(&state->pushed));
		if (state->must_stop)
			break;
		state->next_to_consume = node->next;
		node->error = state->consume(state->context, node->item);
		has_failed = node->error;
		sem_post(&state->consumed);
	}
	return NULL;
}

static struct queue_node *node_new(const struct queue *queue)
{
	return calloc(1, sizeof(struct queue_node) + queue->item_size);
}

static void nodes_free(const struct queue *queue, struct queue_node *node)
{
	for (struct queue_node *next; node; node = next) {
		next = node->next;
		queue->release(queue->context, node->item);
		error_free(node->error);
		free(node);
	}
}

static struct perch_error *start(struct queue *queue)
{
	AUTO(memory_release) struct queue_node *first = NEED(node_new(queue));
	AUTO(memory_release) struct queue_state *state = NEED(malloc(sizeof(*state)));

	*state = (struct queue_state){ .oldest = first,
				       .unfilled = first,
				       .next_to_consume = first,
				       .consume = queue->consume,
				       .context = queue->context };
	sem_init(&state->pushed, 0, 0);
	sem_init(&state->consumed, 0, 0);
	TRY(job_start(&state->consumer, consume_items, state));
	first = NULL;
	queue->state = TAKE(state);
	return NULL;
}

/* Makes a spare of the oldest node, which has been consumed. */
static void recycle_oldest(const struct queue *queue)
{
	struct queue_state *state = queue->state;
	struct queue_node *node = state->oldest;

	state->oldest = TAKE(node->next);
	state->weight -= node->weight;
	state->error = TAKE(node->error);
	if (state->spare_count == MAX_SPARES) {
		nodes_free(queue, node);
		return;
	}
	node->next = state->spares;
	state->spares = node;
	state->spare_count++;
}

/* Recycles what has been consumed, and waits for more: for all, or until there is room. */
static struct perch_error *recycle(const struct queue *queue, bool waits_for_all)
{
	struct queue_state *state = queue->state;

	while (!state->error && state->oldest != state->unfilled) {
		if (waits_for_all || state->weight > queue->max_weight)
			TEMP_FAILURE_RETRY(sem_wait(&state->consumed));
		else if (sem_trywait(&state->consumed) < 0)
			break;
		recycle_oldest(queue);
	}
	return error_copy(state->error);
}

struct perch_error *queue_push(struct queue *queue, void *item, uint64_t weight)
{
	if (!queue->state)
		TRY(start(queue));
	TRY(recycle(queue, false));

	struct queue_state *state = queue->state;
	struct queue_node *node = state->unfilled, *spare = state->spares ?: NEED(node_new(queue));

	if (state->spares) {
		state->spares = TAKE(spare->next);
		state->spare_count--;
	}
	memcpy(node->item, item, queue->item_size);
	memcpy(item, spare->item, queue->item_size);
	memset(spare->item, 0, queue->item_size);
	node->weight = weight;
	node->next = state->unfilled = spare;
	state->weight += weight;
	sem_post(&state->pushed);
	return NULL;
}

struct perch_error *queue_flush(struct queue *queue)
{
	return queue->state ? recycle(queue, true) : NULL;
}

void queue_release(struct queue *queue)
{
	AUTO(memory_release) struct queue_state *state = TAKE(queue->state);

	if (!state)
		return;
	state->must_stop = true;
	sem_post(&state->pushed);
	error_free(job_wait(&state->consumer));
	nodes_free(queue, state->oldest);
	nodes_free(queue, state->spares);
	error_free(state->error);
	sem_destroy(&state->pushed);
	sem_destroy(&state->consumed);
}
