/* data/order.c: finding the sorted runs, and a heap of them. */
#include "data/order.h"

enum {
	/* Each record says where the next is, so the CPU cannot run ahead by itself. */
	PREFETCH_DISTANCE = 1024
};

static inline bool is_before(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->number < b->number);
}

static void exchange(struct run *a, struct run *b)
{
	struct run first = *a;

	*a = *b;
	*b = first;
}

static struct perch_error *push(struct order *order, struct run run)
{
	struct run *runs;

	run.number = order->runs_made++;
	TRY(vec_push(&order->runs, run));
	run.records.block->users++;
	runs = order->runs.items;
	for (size_t i = order->runs.count - 1; i && is_before(&runs[i], &runs[(i - 1) / 2]);
	     i = (i - 1) / 2)
		exchange(&runs[i], &runs[(i - 1) / 2]);
	return NULL;
}

static inline void sink_first(struct order *order)
{
	struct run *runs = order->runs.items;
	size_t count = order->runs.count;

	for (size_t i = 0, child; (child = 2 * i + 1) < count; i = child) {
		child += child + 1 < count && is_before(&runs[child + 1], &runs[child]);
		if (!is_before(&runs[child], &runs[i]))
			break;
		exchange(&runs[i], &runs[child]);
	}
}

static inline uint64_t time_at(const struct locator *locator, const uint8_t *record)
{
	struct perf_event_header header = record_header_at(record, locator->swap);

	return locator_time(locator, header.type, (struct span){ record, header.size });
}

/* Cuts @run, which starts as all that is left of a window, down to its sorted start. */
static uint64_t find_run(const struct locator *locator, struct run *run)
{
	const uint8_t *pos = run->records.pos, *end = run->records.end;
	uint64_t newest = 1;

	for (size_t size; (size = whole_record_size(pos, end - pos, locator->swap)); pos += size) {
		uint64_t time = time_at(locator, pos);

		__builtin_prefetch(pos + PREFETCH_DISTANCE);
		if (time < newest)
			break;
		newest = time;
	}
	run->records.end = pos;
	return newest;
}

struct perch_error *order_add(struct order *order, const struct window *window, size_t *size)
{
	for (*size = 0;;) {
		struct run run = { .records = *window };
		uint64_t newest;

		run.records.pos += *size;
		run.records.offset += window->is_unpacked ? 0 : *size;
		newest = find_run(order->locator, &run);
		if (run.records.end == run.records.pos)
			return NULL;
		run.time = time_at(order->locator, run.records.pos);
		order->last_added = newest;
		order->newest = MAX(order->newest, newest);
		TRY(push(order, run));
		*size = run.records.end - window->pos;
	}
}

void order_end_round(struct order *order)
{
	order->safe_until = order->newest_of_last_round;
	order->newest_of_last_round = order->newest;
}

void order_end(struct order *order)
{
	order->safe_until = order->newest_of_last_round = order->newest = UINT64_MAX;
}

bool order_next(struct order *order, struct raw_record *record)
{
	struct run *run = order->runs.items;
	size_t size;

	if (!order->runs.count ||
	    (run->time > order->safe_until && order->pool->in_use <= ORDER_MAX_BLOCKS &&
	     order->runs.count <= ORDER_MAX_RUNS))
		return false;
	if (unlikely(run->time < order->last_given))
		order->late++;
	else
		order->last_given = run->time;
	size = record_header_at(run->records.pos, order->locator->swap).size;
	*record = (struct raw_record){ { run->records.pos, size }, .offset = run->records.offset };
	run->records.pos += size;
	record->following = run->records.end - run->records.pos;
	__builtin_prefetch(run->records.pos + PREFETCH_DISTANCE);
	run->records.offset += run->records.is_unpacked ? 0 : size;
	if (likely(run->records.pos < run->records.end)) {
		run->time = time_at(order->locator, run->records.pos);
	} else {
		block_drop(order->pool, run->records.block);
		*run = order->runs.items[--order->runs.count];
	}
	sink_first(order);
	return true;
}

void order_release(struct order *order)
{
	vec_for_each(run, &order->runs)
		block_drop(order->pool, run->records.block);
	vec_release(&order->runs);
}
