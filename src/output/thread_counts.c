#include "output/thread_counts.h"

#include <inttypes.h>

#include "data/core_kinds.h"
#include "output/table.h"

static uint64_t count_of(const struct map_entry *thread, uint64_t event_index)
{
	const struct map_entry *count = map_find(thread->pointer, event_index);

	return count ? count->number : 0;
}

static const char *event_name(const struct thread_counts *counts, uint64_t event_index)
{
	return event_as_shown(counts->recording->events.items[event_index])->name;
}

static void add_ids(struct output_table *table, const struct map_entry *thread)
{
	output_table_figure(table, "%d", (int32_t)(thread->key >> 32));
	output_table_figure(table, "%d", (int32_t)(uint32_t)thread->key);
}

static void fill_list(struct output_table *table, const struct thread_counts *counts)
{
	static const struct table_column columns[] = { { .heading = "Name" },
						       { .heading = "Raw" },
						       { .heading = "Count" } };

	output_table_add_columns(table, columns, COUNT_OF(columns));
	vec_for_each(thread, &counts->threads.entries) {
		vec_for_each(event, &counts->events.entries) {
			add_ids(table, thread);
			output_table_name(table, event_name(counts, event->key));
			output_table_figure(table, "%" PRIx64, event->key);
			output_table_figure(table, "%" PRIu64, count_of(thread, event->key));
		}
	}
}

static void fill_grid(struct output_table *table, const struct thread_counts *counts)
{
	vec_for_each(event, &counts->events.entries) {
		struct table_column column = { .heading = event_name(counts, event->key) };

		output_table_add_columns(table, &column, 1);
	}
	vec_for_each(thread, &counts->threads.entries) {
		add_ids(table, thread);
		vec_for_each(event, &counts->events.entries)
			output_table_figure(table, "%" PRIu64, count_of(thread, event->key));
	}
}

void thread_counts_print(struct output *out, const struct thread_counts *counts, bool as_list)
{
	static const struct table_column ids[] = { { .heading = "PID" }, { .heading = "TID" } };
	AUTO(output_table_release) struct output_table table = {};

	output_table_add_columns(&table, ids, COUNT_OF(ids));
	(as_list ? fill_list : fill_grid)(&table, counts);
	output_table_print(out, &table);
}
