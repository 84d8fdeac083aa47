/* stream/live/ordered.c: copies live records into the blocks that a file's are ordered in. */
#include "stream/live/ordered.h"

#include "stream/live/sink.h"

struct perch_error *ordered_open(struct ordered *ordered, const struct recording *recording)
{
	ordered->order = (struct order){ .locator = &ordered->locator, .pool = &ordered->pool };
	return locator_update(&ordered->locator, recording);
}

static struct perch_error *give(struct ordered *ordered, struct span bytes)
{
	struct live_record live = { record_header_at(bytes.data, false), bytes };
	struct record record = {};

	record.event = live_record_parse(&ordered->locator, &live, &record);
	if (!record.event)
		return error_new(NULL, "cannot make sense of a record of type %u from the kernel",
				 live.header.type);
	return ordered->take(ordered->context, &record);
}

static struct perch_error *give_due(struct ordered *ordered)
{
	for (struct raw_record raw; order_next(&ordered->order, &raw);)
		TRY(give(ordered, raw.bytes));
	return NULL;
}

/* Hands what has been copied into the feed to the order. All of it has a time. */
static struct perch_error *queue(struct ordered *ordered)
{
	struct feed *feed = &ordered->feed;
	struct window window = { .block = feed->block, .pos = feed->pos, .end = feed->end };
	size_t size;

	feed->pos = feed->end;
	return window.pos == window.end ? NULL : order_add(&ordered->order, &window, &size);
}

struct perch_error *ordered_add(struct ordered *ordered, struct span records)
{
	struct feed *feed = &ordered->feed;

	for (struct live_record live; live_record_next(&records, &live);) {
		if (!locator_time(&ordered->locator, live.header.type, live.bytes)) {
			TRY(give(ordered, live.bytes));
			continue;
		}
		if (feed_room(feed) < live.bytes.size) {
			TRY(queue(ordered));
			feed_continue_in(feed, &ordered->pool, NEED(block_take(&ordered->pool)), 0);
		}
		feed->end = mempcpy(feed->end, live.bytes.data, live.bytes.size);
	}
	TRY(queue(ordered));
	return give_due(ordered);
}

struct perch_error *ordered_end_round(struct ordered *ordered)
{
	order_end_round(&ordered->order);
	return give_due(ordered);
}

struct perch_error *ordered_flush(struct ordered *ordered)
{
	order_end(&ordered->order);
	TRY(give_due(ordered));
	order_release(&ordered->order);
	return ordered_open(ordered, ordered->locator.recording);
}

void ordered_release(struct ordered *ordered)
{
	order_release(&ordered->order);
	block_drop(&ordered->pool, ordered->feed.block);
	block_pool_release(&ordered->pool);
	vec_release(&ordered->locator.times);
}
