#include "machine/deferred.h"

struct perch_error *deferred_hold(struct deferred *deferred, const struct record *record,
				  const struct task *task, const struct delta *deltas,
				  size_t delta_count)
{
	const struct sample *sample = &record->sample;
	struct map_entry *entry = NEED(map_entry(&deferred->by_tid, (uint32_t)sample->tid));
	waiting_samples *waiting = entry->pointer ?: NEED(calloc(1, sizeof(*waiting)));

	entry->pointer = waiting;
	TRY(vec_reserve(waiting, waiting->count + 1));

	/* One block holds the deltas and then the record. */
	struct span bytes = record->bytes;
	struct delta *block = NEED(malloc(delta_count * sizeof(*block) + bytes.size));
	struct waiting_sample *held = &waiting->items[waiting->count++];

	memcpy(block, deltas, delta_count * sizeof(*block));
	bytes.data = memcpy(block + delta_count, bytes.data, bytes.size);
	*held = (struct waiting_sample){
		.record = *record,
		.cookie = sample->callchain.items[sample->callchain.count - 1],
		.task = task,
		.deltas = block,
		.delta_count = delta_count
	};
	if (!record_parse(bytes, false, &record->event->attr, &held->record))
		return error_new(NULL, "the sample at offset %#llx is damaged",
				 (unsigned long long)record->offset);
	return NULL;
}

waiting_samples *deferred_of(const struct deferred *deferred, int32_t tid)
{
	return map_pointer(&deferred->by_tid, (uint32_t)tid);
}

void waiting_samples_clear(waiting_samples *waiting)
{
	vec_for_each(held, waiting)
		free(held->deltas);
	vec_release(waiting);
}

void deferred_forget(struct deferred *deferred, int32_t tid)
{
	struct map_entry *entry = map_find(&deferred->by_tid, (uint32_t)tid);

	if (!entry)
		return;
	if (entry->pointer)
		waiting_samples_clear(entry->pointer);
	free(entry->pointer);
	map_remove(&deferred->by_tid, entry);
}

void deferred_release(struct deferred *deferred)
{
	while (deferred->by_tid.entries.count)
		deferred_forget(deferred, (int32_t)deferred->by_tid.entries.items[0].key);
	map_release(&deferred->by_tid);
}
