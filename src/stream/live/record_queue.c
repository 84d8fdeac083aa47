#include "stream/live/record_queue.h"

#include "base/queue.h"
#include "data/order.h"
#include "stream/live/live_record.h"
#include "stream/live/mapped_file.h"

enum {
	/* Bytes. With more queued, the draining waits, and the kernel counts what it must drop. */
	QUEUE_LIMIT = 256 << 20,
	KEPT_CAPACITY = 8 << 20 /* a buffer that a burst made larger is given back */
};

/* The queue's item: the records of one pass over the rings. */
struct record_chunk {
	struct bytes records;
	bool ends_round, is_last;
};

/* Parses records into batches for one list of stages. */
struct batcher {
	struct stage *stages;
	const struct locator *locator;
	struct batch_buffer buffer;
};

struct record_queue {
	struct stream *stream;
	struct locator locator;
	struct mapped_files files;
	struct queue chunks;

	/* The draining thread's. */
	struct batcher early;
	struct record_chunk filling;
	bool copies_stacks;

	/* The second thread's. */
	struct batcher ordered;
	struct block_pool pool;
	struct feed feed;
	struct order order;
};

static struct perch_error *feed_batch(struct batcher *batcher)
{
	struct batch batch = { batcher->buffer.records, batcher->buffer.count };

	batcher->buffer.count = 0;
	return stages_feed(batcher->stages, batch);
}

/* @bytes must last until feed_batch(). */
static struct perch_error *add_to_batch(struct batcher *batcher, struct span bytes)
{
	struct batch_buffer *buffer = &batcher->buffer;

	if (likely(batch_add_sample(buffer, batcher->locator, bytes, 0)))
		return buffer->count == BATCH_LIMIT ? feed_batch(batcher) : NULL;

	struct live_record live = { record_header_at(bytes.data, false), bytes };
	struct record record = {};

	TRY(feed_batch(batcher));
	record.event = live_record_parse(batcher->locator, &live, &record);
	if (!record.event)
		return error_new(NULL, "cannot make sense of a record of type %u from the kernel",
				 live.header.type);
	return stages_feed(batcher->stages, batch_of(&record));
}

static struct perch_error *end_pass(struct stage *stages, bool ends_round)
{
	static const struct perf_event_header header = { .type = PERF_RECORD_FINISHED_ROUND,
							 .size = sizeof(header) };
	static const struct record round = { .type = PERF_RECORD_FINISHED_ROUND,
					     .bytes = { (const uint8_t *)&header,
							sizeof(header) } };

	if (ends_round)
		TRY(stages_feed(stages, batch_of(&round)));
	return stages_idle(stages);
}

/* Done on arrival: ordering takes two rounds, in which a file may be overwritten. */
static struct perch_error *adopt_files(struct record_queue *queue, struct span records)
{
	struct machine *machine = queue->stream->machine;
	struct record record;

	for (struct live_record live; machine && live_record_next(&records, &live);) {
		if (!record_maps_user_code(live.header.type, live.header.misc) ||
		    !live_record_parse(&queue->locator, &live, &record))
			continue;
		AUTO(fd_release) int fd = mapped_files_take(&queue->files, &record.mmap);

		if (fd >= 0)
			TRY(machine_adopt_file(machine, &record, fd));
	}
	return NULL;
}

/* Hands what has been copied into the feed to the order. All of it has a time. */
static struct perch_error *order_copied(struct record_queue *queue)
{
	struct feed *feed = &queue->feed;
	struct window window = { .block = feed->block, .pos = feed->pos, .end = feed->end };
	size_t size;

	feed->pos = feed->end;
	return window.pos == window.end ? NULL : order_add(&queue->order, &window, &size);
}

/* Copies them into the blocks that a file's records are ordered in. Those with no time go first. */
static struct perch_error *order_records(struct record_queue *queue, struct span records)
{
	struct feed *feed = &queue->feed;

	for (struct live_record live; live_record_next(&records, &live);) {
		if (!locator_time(&queue->locator, live.header.type, live.bytes)) {
			TRY(add_to_batch(&queue->ordered, live.bytes));
			continue;
		}
		if (feed_room(feed) < live.bytes.size) {
			TRY(order_copied(queue));
			feed_continue_in(feed, &queue->pool, NEED(block_take(&queue->pool)), 0);
		}
		feed->end = mempcpy(feed->end, live.bytes.data, live.bytes.size);
	}
	return order_copied(queue);
}

static void empty_order(struct record_queue *queue)
{
	order_release(&queue->order);
	queue->order = (struct order){ .locator = &queue->locator, .pool = &queue->pool };
}

static struct perch_error *deliver(struct record_queue *queue, struct record_chunk *chunk)
{
	if (queue->stream->runtimes)
		TRY(runtimes_begin_round(queue->stream->runtimes));
	TRY(adopt_files(queue, bytes_span(&chunk->records)));
	TRY(order_records(queue, bytes_span(&chunk->records)));
	if (chunk->is_last)
		order_end(&queue->order);
	else if (chunk->ends_round)
		order_end_round(&queue->order);
	for (const struct stored_record *next; (next = order_peek(&queue->order));
	     queue->order.batch_given++)
		TRY(add_to_batch(&queue->ordered, stored_bytes(next)));
	TRY(feed_batch(&queue->ordered));
	chunk->records.size = 0;
	if (chunk->records.capacity > KEPT_CAPACITY)
		bytes_release(&chunk->records);
	if (!chunk->is_last)
		return end_pass(queue->ordered.stages, chunk->ends_round);
	empty_order(queue);
	return NULL;
}

static struct perch_error *consume(void *context, void *chunk)
{
	struct record_queue *queue = context;
	pthread_mutex_t *lock = queue->stream->lock;

	if (lock)
		pthread_mutex_lock(lock);
	struct perch_error *error = deliver(queue, chunk);

	if (lock)
		pthread_mutex_unlock(lock);
	return error;
}

static void release_chunk(void *context UNUSED, void *chunk)
{
	bytes_release(&((struct record_chunk *)chunk)->records);
}

struct perch_error *record_queue_new(struct stream *stream, struct record_queue **made)
{
	struct record_queue *queue = *made = NEED(calloc(1, sizeof(*queue)));

	queue->stream = stream;
	queue->chunks = (struct queue){ .item_size = sizeof(struct record_chunk),
					.consume = consume,
					.release = release_chunk,
					.context = queue,
					.max_weight = QUEUE_LIMIT };
	queue->early.stages = stream->early_stages;
	queue->ordered.stages = stream->stages;
	queue->early.locator = queue->ordered.locator = &queue->locator;
	empty_order(queue);
	vec_for_each(event, &stream->input->events)
		queue->copies_stacks |= !!((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER);
	return locator_update(&queue->locator, stream->input);
}

void record_queue_free(struct record_queue *queue)
{
	if (!queue)
		return;
	error_free(queue_flush(&queue->chunks));
	queue_release(&queue->chunks);
	bytes_release(&queue->filling.records);
	order_release(&queue->order);
	block_drop(&queue->pool, queue->feed.block);
	block_pool_release(&queue->pool);
	mapped_files_release(&queue->files);
	vec_release(&queue->locator.times);
	free(queue);
}

/* Most of a copy of the stack is empty. A spare word still shows that it was large enough. */
static void put_trimmed(struct bytes *out, const struct recorded_event *event,
			struct record *record)
{
	struct user_stack *stack = &record->sample.user_stack;

	stack->copy.size = MIN(stack->copy.size, ROUND_UP(stack->used + 1, sizeof(uint64_t)));
	record_emit(out, &event->attr, record);
}

static struct perch_error *pack(struct record_queue *queue, const struct live_record *live)
{
	bool is_map = record_maps_user_code(live->header.type, live->header.misc);
	bool has_stack = queue->copies_stacks && live->header.type == PERF_RECORD_SAMPLE;
	struct record record;
	const struct recorded_event *event =
		is_map || has_stack ? live_record_parse(&queue->locator, live, &record) : NULL;

	if (event && has_stack)
		put_trimmed(&queue->filling.records, event, &record);
	else if (queue->copies_stacks)
		bytes_put(&queue->filling.records, live->bytes.data, live->bytes.size);
	return event && is_map ? mapped_files_hold(&queue->files, &record.mmap) : NULL;
}

struct perch_error *record_queue_add(struct record_queue *queue, struct span records)
{
	if (!queue->copies_stacks) /* so pack() has none to trim */
		bytes_put(&queue->filling.records, records.data, records.size);
	for (struct live_record live; live_record_next(&records, &live);) {
		TRY(pack(queue, &live));
		if (queue->early.stages)
			TRY(add_to_batch(&queue->early, live.bytes));
	}
	TRY(feed_batch(&queue->early));
	return bytes_check(&queue->filling.records);
}

static struct perch_error *send_chunk(struct record_queue *queue, bool ends_round, bool is_last)
{
	queue->filling.ends_round = ends_round;
	queue->filling.is_last = is_last;
	return queue_push(&queue->chunks, &queue->filling, queue->filling.records.size);
}

struct perch_error *record_queue_send(struct record_queue *queue, bool ends_round)
{
	TRY(end_pass(queue->early.stages, ends_round));
	return send_chunk(queue, ends_round, false);
}

struct perch_error *record_queue_flush(struct record_queue *queue)
{
	TRY(send_chunk(queue, false, true));
	return queue_flush(&queue->chunks);
}
