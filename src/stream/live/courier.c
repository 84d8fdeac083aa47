#include "stream/live/courier.h"

#include "base/queue.h"
#include "data/order.h"
#include "stream/live/live_record.h"
#include "stream/live/mapped_file.h"

enum {
	/* With more than this queued, the draining waits, and the kernel counts what it must drop.
	 */
	QUEUE_LIMIT = 256 << 20,
	KEPT_CAPACITY = 8 << 20 /* a buffer that a burst made larger is given back */
};

/* The queue's item: the records of one pass over the rings. */
struct parcel {
	struct bytes records;
	bool ends_round, is_last;
};

/* Parses records into batches for one list of stages. */
struct batcher {
	struct stage *stages;
	const struct locator *locator;
	struct batch_buffer buffer;
};

struct courier {
	struct stream *stream;
	struct locator locator;
	struct mapped_files files;
	struct queue queue;

	/* The draining thread's. */
	struct batcher early;
	struct parcel filling;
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

/* Records wait for two rounds to be put in order, by when a file may have been overwritten. */
static struct perch_error *adopt_files(struct courier *courier, struct span records)
{
	struct machine *machine = courier->stream->machine;
	struct record record;

	for (struct live_record live; machine && live_record_next(&records, &live);) {
		if (!record_maps_user_code(live.header.type, live.header.misc) ||
		    !live_record_parse(&courier->locator, &live, &record))
			continue;
		AUTO(fd_release) int fd = mapped_files_take(&courier->files, &record.mmap);

		if (fd >= 0)
			TRY(machine_adopt_file(machine, &record, fd));
	}
	return NULL;
}

/* Hands what has been copied into the feed to the order. All of it has a time. */
static struct perch_error *order_copied(struct courier *courier)
{
	struct feed *feed = &courier->feed;
	struct window window = { .block = feed->block, .pos = feed->pos, .end = feed->end };
	size_t size;

	feed->pos = feed->end;
	return window.pos == window.end ? NULL : order_add(&courier->order, &window, &size);
}

/* Copies them into the blocks that a file's records are ordered in. Those with no time go first. */
static struct perch_error *order_records(struct courier *courier, struct span records)
{
	struct feed *feed = &courier->feed;

	for (struct live_record live; live_record_next(&records, &live);) {
		if (!locator_time(&courier->locator, live.header.type, live.bytes)) {
			TRY(add_to_batch(&courier->ordered, live.bytes));
			continue;
		}
		if (feed_room(feed) < live.bytes.size) {
			TRY(order_copied(courier));
			feed_continue_in(feed, &courier->pool, NEED(block_take(&courier->pool)), 0);
		}
		feed->end = mempcpy(feed->end, live.bytes.data, live.bytes.size);
	}
	return order_copied(courier);
}

static void empty_order(struct courier *courier)
{
	order_release(&courier->order);
	courier->order = (struct order){ .locator = &courier->locator, .pool = &courier->pool };
}

static struct perch_error *deliver(void *context, void *item)
{
	struct courier *courier = context;
	struct parcel *parcel = item;

	TRY(adopt_files(courier, bytes_span(&parcel->records)));
	TRY(order_records(courier, bytes_span(&parcel->records)));
	if (parcel->is_last)
		order_end(&courier->order);
	else if (parcel->ends_round)
		order_end_round(&courier->order);
	for (struct raw_record raw; order_next(&courier->order, &raw);)
		TRY(add_to_batch(&courier->ordered, raw.bytes));
	TRY(feed_batch(&courier->ordered));
	parcel->records.size = 0;
	if (parcel->records.capacity > KEPT_CAPACITY)
		bytes_release(&parcel->records);
	if (!parcel->is_last)
		return end_pass(courier->ordered.stages, parcel->ends_round);
	empty_order(courier);
	return NULL;
}

static void release_parcel(void *context UNUSED, void *parcel)
{
	bytes_release(&((struct parcel *)parcel)->records);
}

struct perch_error *courier_new(struct stream *stream, struct courier **made)
{
	struct courier *courier = *made = NEED(calloc(1, sizeof(*courier)));

	courier->stream = stream;
	courier->queue = (struct queue){ .item_size = sizeof(struct parcel),
					 .consume = deliver,
					 .release = release_parcel,
					 .context = courier,
					 .max_weight = QUEUE_LIMIT };
	courier->early.stages = stream->early_stages;
	courier->ordered.stages = stream->stages;
	courier->early.locator = courier->ordered.locator = &courier->locator;
	empty_order(courier);
	vec_for_each(event, &stream->input->events)
		courier->copies_stacks |= !!((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER);
	return locator_update(&courier->locator, stream->input);
}

void courier_free(struct courier *courier)
{
	if (!courier)
		return;
	queue_release(&courier->queue);
	bytes_release(&courier->filling.records);
	order_release(&courier->order);
	block_drop(&courier->pool, courier->feed.block);
	block_pool_release(&courier->pool);
	mapped_files_release(&courier->files);
	vec_release(&courier->locator.times);
	free(courier);
}

/* Most of a copy of the stack is empty. A spare word still shows that it was large enough. */
static void put_trimmed(struct bytes *out, const struct recorded_event *event,
			struct record *record)
{
	struct user_stack *stack = &record->sample.user_stack;

	stack->copy.size = MIN(stack->copy.size, ROUND_UP(stack->used + 1, sizeof(uint64_t)));
	record_emit(out, &event->attr, record);
}

static struct perch_error *pack(struct courier *courier, const struct live_record *live)
{
	bool is_map = record_maps_user_code(live->header.type, live->header.misc);
	bool has_stack = courier->copies_stacks && live->header.type == PERF_RECORD_SAMPLE;
	struct record record;
	const struct recorded_event *event =
		is_map || has_stack ? live_record_parse(&courier->locator, live, &record) : NULL;

	if (event && has_stack)
		put_trimmed(&courier->filling.records, event, &record);
	else
		bytes_put(&courier->filling.records, live->bytes.data, live->bytes.size);
	return event && is_map ? mapped_files_hold(&courier->files, &record.mmap) : NULL;
}

struct perch_error *courier_add(struct courier *courier, struct span records)
{
	for (struct live_record live; live_record_next(&records, &live);) {
		TRY(pack(courier, &live));
		if (courier->early.stages)
			TRY(add_to_batch(&courier->early, live.bytes));
	}
	TRY(feed_batch(&courier->early));
	return bytes_check(&courier->filling.records);
}

static struct perch_error *send_parcel(struct courier *courier, bool ends_round, bool is_last)
{
	courier->filling.ends_round = ends_round;
	courier->filling.is_last = is_last;
	return queue_push(&courier->queue, &courier->filling, courier->filling.records.size);
}

struct perch_error *courier_send(struct courier *courier, bool ends_round)
{
	TRY(end_pass(courier->early.stages, ends_round));
	return send_parcel(courier, ends_round, false);
}

struct perch_error *courier_flush(struct courier *courier)
{
	TRY(send_parcel(courier, false, true));
	return queue_flush(&courier->queue);
}
