#include "output/thread_counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/core_kinds.h"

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
