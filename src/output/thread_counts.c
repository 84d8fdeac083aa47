#include "output/thread_counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/core_kinds.h"

static uint64_t thread_key(uint32_t pid, uint32_t tid)
{
	return (uint64_t)pid << 32 | tid;
}

struct perch_error *thread_counts_expect(struct thread_counts *counts, int32_t pid, int32_t tid)
{
	NEED(map_entry(&counts->sampled, thread_key(pid, tid)));
	return NULL;
}

void thread_counts_warn(const struct thread_counts *counts, const struct recording *recording,
			const struct notes *notes)
{
	bool were_asked_for = false;
	size_t missing = 0;

	vec_for_each(event, &recording->events)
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

struct perch_error *thread_counts_add(struct thread_counts *counts,
				      const struct recording *recording,
				      const struct record *record)
{
	const struct record_read *read = &record->read;

	if (record->type != PERF_RECORD_READ || !record->event)
		return NULL;
	struct map_entry *thread =
		NEED(map_entry(&counts->threads, thread_key(read->pid, read->tid)));

	if (!thread->pointer)
		thread->pointer = NEED(calloc(1, sizeof(struct map)));
	for (size_t i = 0; i < read->reading.count; i++) {
		struct reading_value value = reading_value(&read->reading, i);
		const struct recorded_event *event =
			recording_event_of_id(recording, value.id) ?: record->event;

		/* Each member has a record of its own, which repeats the rest of its group. */
		if (read->reading.count > 1 && event != record->event)
			continue;
		event = event_as_shown(event);
		NEED(map_entry(&counts->events, event->index));
		NEED(map_entry(thread->pointer, event->index))->number += value.value;
	}
	return NULL;
}

static uint64_t count_of(const struct map_entry *thread, uint64_t event_index)
{
	const struct map_entry *count = map_find(thread->pointer, event_index);

	return count ? count->number : 0;
}

static int32_t pid_of(const struct map_entry *thread)
{
	return (int32_t)(thread->key >> 32);
}

static int32_t tid_of(const struct map_entry *thread)
{
	return (int32_t)(uint32_t)thread->key;
}

static int count_width(const struct thread_counts *counts, const struct recorded_event *event)
{
	int width = 0;

	vec_for_each(thread, &counts->threads.entries)
		width = MAX(width, snprintf(NULL, 0, "%" PRIu64, count_of(thread, event->index)));
	return width;
}

struct widths {
	int pid, tid, name, index, count;
};

static struct widths measure(const struct thread_counts *counts, const struct recording *recording)
{
	struct widths widths = { .pid = strlen("PID"),
				 .tid = strlen("TID"),
				 .name = strlen("Name"),
				 .index = strlen("Raw"),
				 .count = strlen("Count") };

	vec_for_each(thread, &counts->threads.entries) {
		widths.pid = MAX(widths.pid, snprintf(NULL, 0, "%d", pid_of(thread)));
		widths.tid = MAX(widths.tid, snprintf(NULL, 0, "%d", tid_of(thread)));
	}
	vec_for_each(met, &counts->events.entries) {
		const struct recorded_event *event =
			event_as_shown(recording->events.items[met->key]);
		int count = count_width(counts, event);

		widths.name = MAX(widths.name, (int)strlen(event->name));
		widths.count = MAX(widths.count, count);
	}
	return widths;
}

static void print_thread(struct output *out, const struct map_entry *thread,
			 const struct widths *widths)
{
	output_printf(out, "  %*d  %*d", widths->pid, pid_of(thread), widths->tid, tid_of(thread));
}

static void print_list(struct output *out, const struct thread_counts *counts,
		       const struct recording *recording, const struct widths *widths)
{
	output_printf(out, "  %*s  %*s  %*s\n", widths->name, "Name", widths->index, "Raw",
		      widths->count, "Count");
	vec_for_each(thread, &counts->threads.entries) {
		vec_for_each(met, &counts->events.entries) {
			print_thread(out, thread, widths);
			output_text(out, "  ");
			output_name(out, event_as_shown(recording->events.items[met->key])->name,
				    widths->name);
			output_printf(out, "  %*" PRIx64 "  %*" PRIu64 "\n", widths->index,
				      met->key, widths->count, count_of(thread, met->key));
		}
	}
}

void thread_counts_print(struct output *out, struct thread_counts *counts,
			 const struct recording *recording, bool as_list)
{
	struct widths widths = measure(counts, recording);

	output_printf(out, "# %*s  %*s", widths.pid, "PID", widths.tid, "TID");
	if (as_list) {
		print_list(out, counts, recording, &widths);
		return;
	}
	vec_for_each(met, &counts->events.entries) {
		const struct recorded_event *event =
			event_as_shown(recording->events.items[met->key]);
		size_t count = count_width(counts, event);

		met->number = MAX(count, strlen(event->name));
		output_text(out, "  ");
		output_name(out, event->name, met->number);
	}
	output_char(out, '\n');
	vec_for_each(thread, &counts->threads.entries) {
		print_thread(out, thread, &widths);
		vec_for_each(met, &counts->events.entries)
			output_decimal(out, count_of(thread, met->key), met->number + 2, ' ');
		output_char(out, '\n');
	}
}

void thread_counts_release(struct thread_counts *counts)
{
	vec_for_each(thread, &counts->threads.entries) {
		if (thread->pointer)
			map_release(thread->pointer);
		free(thread->pointer);
	}
	map_release(&counts->threads);
	map_release(&counts->events);
	map_release(&counts->sampled);
}
