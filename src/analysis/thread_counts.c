#include "analysis/thread_counts.h"

#include "data/core_kinds.h"

static uint64_t thread_key(uint32_t pid, uint32_t tid)
{
	return (uint64_t)pid << 32 | tid;
}

static struct perch_error *add_count(struct thread_counts *counts, uint64_t key,
				     uint64_t event_index, uint64_t count)
{
	struct map_entry *thread = NEED(map_entry(&counts->threads, key));

	thread->pointer = thread->pointer ?: NEED(calloc(1, sizeof(struct map)));
	NEED(map_entry(&counts->events, event_index));
	NEED(map_entry(thread->pointer, event_index))->number += count;
	return NULL;
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	const struct record *record = batch->record;
	struct thread_counts *counts = state;

	resolved_for_each(sample, batch)
		NEED(map_entry(&counts->sampled, thread_key(sample->task->pid, sample->task->tid)));
	if (!record || record->type != PERF_RECORD_READ)
		return NULL;

	const struct record_read *read = &record->read;

	for (size_t i = 0; i < read->reading.count; i++) {
		struct reading_value value = reading_value(&read->reading, i);
		const struct recorded_event *event =
			recording_event_of_id(counts->recording, value.id) ?: record->event;

		/* Each member has a record of its own, which repeats the rest of its group. */
		if (read->reading.count == 1 || event == record->event)
			TRY(add_count(counts, thread_key(read->pid, read->tid),
				      event_as_shown(event)->index, value.value));
	}
	return NULL;
}

struct analysis thread_counts_analysis(struct thread_counts *counts)
{
	static const struct analysis_type type = { .add = add };

	return (struct analysis){ .type = &type, .state = counts, .wants_records = true };
}

void thread_counts_warn(const struct thread_counts *counts, const struct notes *notes)
{
	bool were_asked_for = false;
	size_t missing = 0;

	vec_for_each(event, &counts->recording->events)
		were_asked_for |= (*event)->attr.inherit_stat;
	vec_for_each(thread, &counts->sampled.entries)
		missing += !map_find(&counts->threads, thread->key);
	if (!counts->threads.entries.count)
		note(notes, NOTE_WARNING, "this recording holds no counts of threads; %s",
		     were_asked_for ? "its kernel reported none" : "record with -s");
	else if (missing)
		note(notes, NOTE_WARNING,
		     "there are no counts for %zu of the %zu threads with samples; the kernel "
		     "reports only those that start and end during the recording",
		     missing, counts->sampled.entries.count);
}

void thread_counts_release(struct thread_counts *counts)
{
	map_for_each_pointer(struct map, of_event, &counts->threads) {
		map_release(of_event);
		free(of_event);
	}
	map_release(&counts->threads);
	map_release(&counts->events);
	map_release(&counts->sampled);
}
