/* data/order.c: finding the sorted runs, and a heap of them. */
#include "data/order.h"

/* Records that lie side by side, in order. */
struct sorted_run {
	uint64_t number;
	struct block *block;
	const struct indexed_record *next, *end;
	uint64_t offset;    /* in the file, of the index's base or else of the container */
	uint32_t file_mask; /* all ones for the first kind of offset */
	struct sorted_run *next_spent;
};

static inline bool is_before(struct run_head a, struct run_head b)
{
	return a.time < b.time || (unlikely(a.time == b.time) && a.run->number < b.run->number);
}

static struct perch_error *push(struct order *order, uint64_t time, struct sorted_run run)
{
	size_t at = order->heap.count;

	TRY(vec_reserve(&order->heap, at + 1));
	struct run_head *heap = order->heap.items, head = { time, NEED(malloc(sizeof(run))) };

	run.number = order->runs_made++;
	run.block->users++;
	order->block_count += !run.block->runs++;
	*head.run = run;
	for (order->heap.count++; at && is_before(head, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = head;
	return NULL;
}

static inline void replace_first(struct run_head *heap, size_t count, struct run_head head)
{
	size_t at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], head))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

static void free_run(struct order *order, struct sorted_run *run)
{
	order->block_count -= !--run->block->runs;
	block_drop(order->pool, run->block);
	free(run);
}

/* Completes the record's entry, and gives its time. */
static inline uint64_t time_of(const struct locator *locator, const struct record_index *index,
			       struct indexed_record *record)
{
	/* A stream may have added an event since the block was indexed. */
	if (likely(outline_is_sample(&record->outline) && locator->layout.time))
		return record->time == UINT64_MAX ? 0 : record->time;

	struct span bytes = { index->base + record->outline.at, record->outline.size };

	record->outline.mode = 0;
	return record->time = locator_time(locator,
					   record_header_at(bytes.data, locator->swap).type, bytes);
}

/* The index may move as it grows, and the runs that are in it must then follow. */
static struct perch_error *seek(struct order *order, const struct window *window)
{
	struct record_index *index = &window->block->index;
	uintptr_t before = (uintptr_t)index->records.items;
	struct perch_error *error =
		record_index_seek(index, order->locator->layout,
				  (struct span){ window->pos, window->end - window->pos });

	if (!window->block->runs || before == (uintptr_t)index->records.items)
		return error;
	vec_for_each(head, &order->heap) {
		struct sorted_run *run = head->run;
		size_t first = ((uintptr_t)run->next - before) / sizeof(*run->next);

		if (run->block != window->block)
			continue;
		run->end = index->records.items + first + (run->end - run->next);
		run->next = index->records.items + first;
	}
	return error;
}

struct perch_error *order_add(struct order *order, const struct window *window, size_t *size)
{
	const struct locator locator = *order->locator;
	struct record_index *index = &window->block->index;
	size_t start = window->pos - index->base;

	*size = 0;
	if (!locator_time(
		    &locator, record_header_at(window->pos, locator.swap).type,
		    (struct span){ window->pos, record_header_at(window->pos, locator.swap).size }))
		return NULL;
	TRY(seek(order, window));
	for (struct indexed_record *end = index->records.items + index->records.count;;) {
		struct indexed_record *first = index->records.items + index->next, *next = first;
		uint64_t newest = 1;

		while (next < end && time_of(&locator, index, next) >= newest) {
			next += locator.layout.time ? next->outline.followers : 0;
			newest = next++->time;
		}
		if (next == first)
			return NULL;
		order->last_added = newest;
		order->newest = MAX(order->newest, newest);
		TRY(push(order, first->time,
			 (struct sorted_run){
				 .block = window->block,
				 .next = first,
				 .end = next,
				 .offset = window->offset - (window->is_unpacked ? 0 : start),
				 .file_mask = window->is_unpacked ? 0 : UINT32_MAX,
			 }));
		index->next += next - first;
		*size = next[-1].outline.at + next[-1].outline.size - start;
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

static void free_spent(struct order *order)
{
	for (struct sorted_run *run; (run = order->spent);) {
		order->spent = run->next_spent;
		free_run(order, run);
	}
}

static inline void give(struct stored_record *to, const struct sorted_run *run,
			const struct indexed_record *record)
{
	PREFETCH(record + 16); /* a worker wrote it */
	to->outline = record->outline;
	to->block = run->block;
	to->offset = run->offset + (record->outline.at & run->file_mask);
	if (likely(outline_is_sample(&record->outline)))
		return;
	/* This thread is about to parse it. */
	PREFETCH(stored_bytes(to).data);
	PREFETCH(stored_bytes(to).data + 64);
	PREFETCH(stored_bytes(to).data + record->outline.size - 1);
}

bool order_merge(struct order *order)
{
	struct stored_record *next = order->batch;
	struct run_head *heap = order->heap.items;
	size_t count = order->heap.count;

	free_spent(order);
	bool is_overfull = order->block_count > ORDER_MAX_BLOCKS || count > ORDER_MAX_RUNS;
	uint64_t until = is_overfull ? UINT64_MAX : order->safe_until;

	/* The times that come off the heap only grow, so the late ones come first. */
	bool is_late = count && heap[0].time < order->last_given;
	uint64_t last = order->last_given;

	until = is_late ? MIN(until, last - 1) : until;
	while (count && next < order->batch + ORDER_BATCH && heap[0].time <= until) {
		struct run_head head = heap[0];
		struct sorted_run *run = head.run;
		const struct indexed_record *record = run->next++;

		last = head.time;
		give(next++, run, record);
		if (likely(record + 1 < run->end)) {
			head.time = record[1].time;
		} else {
			run->next_spent = order->spent;
			order->spent = run;
			head = heap[--count];
		}
		replace_first(heap, count, head);
	}
	order->heap.count = count;
	order->last_given = MAX(order->last_given, last);
	order->batch_given = 0;
	order->batch_size = next - order->batch;
	order->late += is_late ? order->batch_size : 0;
	/* Late ones wait for their round's end too, or their order would depend on the reads. */
	if (!order->batch_size)
		order->safe_until = 0;
	return order->batch_size;
}

void order_release(struct order *order)
{
	free_spent(order);
	vec_for_each(head, &order->heap)
		free_run(order, head->run);
	vec_release(&order->heap);
}
