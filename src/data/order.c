/* data/order.c: finding the sorted runs, and a heap of them. */
#include "data/order.h"

enum {
	/* Each record says where the next is, so the CPU cannot run ahead by itself. */
	PREFETCH_DISTANCE = 1024
};

/* Records that lie side by side, in order. */
struct sorted_run {
	uint64_t number;
	struct window records;
};

static inline bool is_before(struct run_head a, struct run_head b)
{
	return a.time < b.time || (unlikely(a.time == b.time) && a.run->number < b.run->number);
}

static struct perch_error *push(struct order *order, uint64_t time, struct window records)
{
	size_t at = order->heap.count;

	TRY(vec_reserve(&order->heap, at + 1));
	struct run_head *heap = order->heap.items, head = { time, NEED(malloc(sizeof(*head.run))) };

	*head.run = (struct sorted_run){ order->runs_made++, records };
	records.block->users++;
	for (order->heap.count++; at && is_before(head, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = head;
	return NULL;
}

static inline void replace_first(struct run_head *heap, size_t count, struct run_head head)
{
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], head))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

static void free_run(struct order *order, struct sorted_run *run)
{
	block_drop(order->pool, run->records.block);
	free(run);
}

/* With @is_plain, the compiler may leave out all that only foreign or mixed recordings need. */
static ALWAYS_INLINE uint64_t time_at(const struct locator *locator, bool is_plain,
				      const uint8_t *record)
{
	struct perf_event_header header = record_header_at(record, !is_plain && locator->swap);
	struct span bytes = { record, header.size };

	if (is_plain && likely(header.type == PERF_RECORD_SAMPLE))
		return locator_time(&(struct locator){ .time = locator->time }, PERF_RECORD_SAMPLE,
				    bytes);
	return locator_time(locator, header.type, bytes);
}

static bool has_plain_times(const struct locator *locator)
{
	return !locator->swap && !locator->times_differ;
}

/* Cuts @records down to their sorted start, and gives its last time. */
static ALWAYS_INLINE uint64_t find_run(const struct locator *locator, bool is_plain,
				       struct window *records)
{
	const uint8_t *pos = records->pos, *end = records->end;
	bool swap = !is_plain && locator->swap;
	uint64_t newest = 1;

	for (size_t size; (size = whole_record_size(pos, end - pos, swap)); pos += size) {
		uint64_t time = time_at(locator, is_plain, pos);

		__builtin_prefetch(pos + PREFETCH_DISTANCE);
		if (time < newest)
			break;
		newest = time;
	}
	records->end = pos;
	return newest;
}

__attribute__((flatten)) struct perch_error *order_add(struct order *order,
						       const struct window *window, size_t *size)
{
	const struct locator *locator = order->locator;

	for (*size = 0;;) {
		struct window records = *window;

		records.pos += *size;
		records.offset += window->is_unpacked ? 0 : *size;
		uint64_t newest = has_plain_times(locator) ? find_run(locator, true, &records)
							   : find_run(locator, false, &records);

		if (records.end == records.pos)
			return NULL;
		order->last_added = newest;
		order->newest = MAX(order->newest, newest);
		TRY(push(order, time_at(locator, false, records.pos), records));
		*size = records.end - window->pos;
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

static ALWAYS_INLINE size_t merge(struct order *order, bool is_plain)
{
	const struct locator locator = *order->locator;
	struct run_head *heap = order->heap.items;
	uint64_t last_given = order->last_given;
	size_t given = 0, count = order->heap.count;

	for (; given < ORDER_BATCH && count; given++) {
		struct run_head head = heap[0];
		struct window *records = &head.run->records;
		const uint8_t *start = records->pos;

		if (head.time > order->safe_until && order->pool->in_use <= ORDER_MAX_BLOCKS &&
		    count <= ORDER_MAX_RUNS)
			break;
		if (unlikely(head.time < last_given))
			order->late++;
		else
			last_given = head.time;
		size_t size = record_header_at(start, !is_plain && locator.swap).size;
		size_t following = records->end - start - size;

		order->batch[given] = (struct ordered_record){ .start = start,
							       .offset = records->offset,
							       .size = size };
		__builtin_prefetch(start + PREFETCH_DISTANCE);
		records->pos = start + size;
		records->offset += records->is_unpacked ? 0 : size;
		if (likely(following)) {
			head.time = time_at(&locator, is_plain, start + size);
		} else {
			free_run(order, head.run);
			head = heap[--count];
		}
		replace_first(heap, count, head);
	}
	order->heap.count = count;
	order->last_given = last_given;
	return given;
}

__attribute__((flatten)) bool order_merge(struct order *order)
{
	order->batch_given = 0;
	order->batch_size =
		has_plain_times(order->locator) ? merge(order, true) : merge(order, false);
	return order->batch_size;
}

void order_release(struct order *order)
{
	vec_for_each(head, &order->heap)
		free_run(order, head->run);
	vec_release(&order->heap);
}
