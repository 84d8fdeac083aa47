/* The hand-off between threads keeps order, bounds what waits, and loses no error or buffer. */
#include "base/queue.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "unit.h"

struct parcel {
	uint64_t *number; /* on the heap, as a buffer would be */
};

struct consumer {
	_Atomic uint64_t count;
	uint64_t fails_at; /* a number; 0 for never */
	sem_t *gate;	   /* each parcel waits for it; or NULL */
	size_t allocated, freed;
};

/* Expects 1, 2, 3... */
static struct perch_error *consume(void *context, void *item)
{
	struct consumer *consumer = context;
	uint64_t *number = ((struct parcel *)item)->number;

	if (consumer->gate)
		sem_wait(consumer->gate);
	if (*number != ++consumer->count)
		return error_new(NULL, "out of order");
	if (*number == consumer->fails_at)
		return error_with_code(ENOSPC, error_new(NULL, "full"));
	return NULL;
}

static void release(void *context, void *item)
{
	struct consumer *consumer = context;
	struct parcel *parcel = item;

	consumer->freed += parcel->number != NULL;
	free(TAKE(parcel->number));
}

static struct queue queue_for(struct consumer *consumer, uint64_t max_weight)
{
	return (struct queue){ .item_size = sizeof(struct parcel),
			       .consume = consume,
			       .release = release,
			       .context = consumer,
			       .max_weight = max_weight };
}

static struct perch_error *push(struct queue *queue, struct parcel *parcel, uint64_t number)
{
	struct consumer *consumer = queue->context;

	if (!parcel->number) {
		parcel->number = NEED(malloc(sizeof(*parcel->number)));
		consumer->allocated++;
	}
	*parcel->number = number;
	return queue_push(queue, parcel, 1);
}

static void assert_all_freed(struct queue *queue, struct parcel *parcel)
{
	struct consumer *consumer = queue->context;

	queue_release(queue);
	release(consumer, parcel);
	assert_int_equal(consumer->freed, consumer->allocated);
}

static void assert_full(struct perch_error *error)
{
	assert_non_null(error);
	assert_string_equal(error->message, "full");
	assert_int_equal(error->os_code, ENOSPC);
	error_free(error);
}

TEST(items_arrive_in_order_across_flushes_and_no_more_wait_than_the_bound)
{
	struct consumer consumer = {};
	struct queue queue = queue_for(&consumer, 10);
	struct parcel parcel = {};

	assert_ok(queue_flush(&queue));
	for (uint64_t number = 1; number <= 5000; number++) {
		assert_ok(push(&queue, &parcel, number));
		assert_in_range(number - consumer.count, 0, 10 + 1);
		if (number % 1000 == 0) {
			assert_ok(queue_flush(&queue));
			assert_int_equal(consumer.count, number);
		}
	}
	assert_all_freed(&queue, &parcel);
}

TEST(with_a_bound_of_zero_two_buffers_take_turns)
{
	struct consumer consumer = {};
	struct queue queue = queue_for(&consumer, 0);
	struct parcel parcel = {};

	for (uint64_t number = 1; number <= 100; number++)
		assert_ok(push(&queue, &parcel, number));
	assert_int_equal(consumer.allocated, 2);
	assert_all_freed(&queue, &parcel);
}

TEST(a_stalled_consumer_does_not_block_below_the_bound_and_the_pile_is_freed_after)
{
	sem_t gate;
	struct consumer consumer = { .gate = &gate };
	struct queue queue = queue_for(&consumer, 1000);
	struct parcel parcel = {};

	sem_init(&gate, 0, 0);
	for (uint64_t number = 1; number <= 1000; number++)
		assert_ok(push(&queue, &parcel, number));
	assert_int_equal(consumer.count, 0);
	for (int i = 0; i < 1000; i++)
		sem_post(&gate);
	assert_ok(queue_flush(&queue));
	assert_int_equal(consumer.count, 1000);
	assert_in_range(consumer.allocated - consumer.freed, 1, 10);
	assert_all_freed(&queue, &parcel);
}

TEST(an_error_stops_the_consumer_and_comes_back_from_every_later_call)
{
	struct consumer consumer = { .fails_at = 7 };
	struct queue queue = queue_for(&consumer, 3);
	struct parcel parcel = {};
	struct perch_error *error = NULL;

	for (uint64_t number = 1; !error && number <= 7 + 3 + 1; number++)
		error = push(&queue, &parcel, number);
	assert_full(error);
	assert_full(queue_flush(&queue));
	assert_full(push(&queue, &parcel, 99));
	assert_true(parcel.number && *parcel.number == 99);
	assert_int_equal(consumer.count, 7);
	assert_all_freed(&queue, &parcel);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			items_arrive_in_order_across_flushes_and_no_more_wait_than_the_bound),
		cmocka_unit_test(with_a_bound_of_zero_two_buffers_take_turns),
		cmocka_unit_test(
			a_stalled_consumer_does_not_block_below_the_bound_and_the_pile_is_freed_after),
		cmocka_unit_test(an_error_stops_the_consumer_and_comes_back_from_every_later_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
