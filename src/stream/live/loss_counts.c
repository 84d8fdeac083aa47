#include "stream/live/loss_counts.h"

void loss_counts_release(struct loss_counts *counts)
{
	vec_release(&counts->locator.times);
	map_release(&counts->threads_of_pid);
	map_release(&counts->counted_of_id);
	map_release(&counts->lost_of_id);
	bytes_release(&counts->edited);
}

/* An EXIT may come before its FORK, from another CPU's ring, so a sum may be negative. */
static struct perch_error *count_task(struct loss_counts *counts, const struct record *record)
{
	bool is_fork = record->type == PERF_RECORD_FORK;

	counts->new_threads += is_fork;
	if (!counts->follows_children)
		return NULL;
	struct map_entry *threads = NEED(map_entry(&counts->threads_of_pid, record->task.pid));

	threads->number += is_fork ? 1 : -1;
	if (!threads->number)
		map_remove(&counts->threads_of_pid, threads);
	return NULL;
}

struct perch_error *loss_counts_list_children(const struct loss_counts *counts, id_list *pids)
{
	vec_for_each(entry, &counts->threads_of_pid.entries)
		if ((int64_t)entry->number > 0)
			TRY(id_list_add(pids, (int)entry->key));
	return NULL;
}

static struct perch_error *count_reading(struct loss_counts *counts, const struct reading *reading)
{
	struct reading_value own = reading_value(reading, 0);

	NEED(map_entry(&counts->counted_of_id, own.id))->number += own.value;
	return NULL;
}

/* The kernel announces a loss only with its next record, which may be in the next part. */
static struct perch_error *omit_told_losses(struct loss_counts *counts, struct span *records)
{
	uint64_t told = counts->counted.samples - counts->announced.samples;
	struct record record;

	counts->edited.size = 0;
	for (struct live_record live; live_record_next(records, &live);) {
		const struct recorded_event *event =
			live.header.type == PERF_RECORD_LOST
				? live_record_parse(&counts->locator, &live, &record)
				: NULL;

		if (!event) {
			bytes_put(&counts->edited, live.bytes.data, live.bytes.size);
			continue;
		}
		uint64_t repeated = MIN(record.lost.count, told);

		told -= repeated;
		counts->announced.samples += repeated;
		record.lost.count -= repeated;
		if (record.lost.count)
			record_emit(&counts->edited, &event->attr, &record);
	}
	*records = bytes_span(&counts->edited);
	return bytes_check(&counts->edited);
}

struct perch_error *loss_counts_see(struct loss_counts *counts, enum ring_kind kind,
				    struct span *records)
{
	struct record record;

	if (kind != RING_TRACKING && counts->counted.samples > counts->announced.samples)
		TRY(omit_told_losses(counts, records));
	struct span rest = *records;

	for (struct live_record live; live_record_next(&rest, &live);) {
		uint32_t type = live.header.type;

		if (likely(type == PERF_RECORD_SAMPLE) || type == PERF_RECORD_MMAP2 ||
		    !live_record_parse(&counts->locator, &live, &record))
			continue;
		if (type == PERF_RECORD_LOST && kind == RING_TRACKING)
			counts->announced.task_records += record.lost.count;
		else if (type == PERF_RECORD_LOST)
			counts->announced.samples += record.lost.count;
		else if (type == PERF_RECORD_LOST_SAMPLES)
			counts->dropped_by_pmu += record.lost.count;
		else if (type == PERF_RECORD_THROTTLE)
			counts->announced.throttlings++;
		else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
			TRY(count_task(counts, &record));
		else if (type == PERF_RECORD_READ)
			TRY(count_reading(counts, &record.read.reading));
	}
	return NULL;
}

/* One counter, as it was just read. */
struct final_count {
	const struct attr *attr;
	struct sample trailer;
	struct reading reading;
	struct reading_value own;
};

/* False, with a zero count, for a pinned counter that has been put off the PMU. */
static bool read_counter(const struct counter *counter, struct span room, struct final_count *count)
{
	ssize_t size = read(counter->fd, (void *)room.data, room.size);
	struct cursor c = cursor_over(room.data, MAX(size, 0), false);

	reading_parse(&c, count->attr->read_format, &count->reading);
	for (size_t i = 0; !c.overrun && i < count->reading.count; i++)
		if (reading_value(&count->reading, i).id == counter->id)
			count->own = reading_value(&count->reading, i);
	return size != 0;
}

static struct perch_error *add_lost_samples(struct loss_counts *counts,
					    const struct final_count *count, struct bytes *out)
{
	struct map_entry *told = NEED(map_entry(&counts->lost_of_id, count->own.id));
	struct record record = { .type = PERF_RECORD_LOST_SAMPLES,
				 .lost.count = count->own.lost - told->number,
				 .sample = count->trailer };

	told->number = count->own.lost;
	counts->counted.samples += record.lost.count;
	if (record.lost.count)
		record_emit(out, count->attr, &record);
	return NULL;
}

/* A total includes the inherited counters, whose shares the kernel tells as they end, if at all. */
static bool knows_heirs(const struct loss_counts *counts, const struct attr *attr,
			enum sampling_state state)
{
	if (state == SAMPLING_MIDWAY)
		return false;
	return !attr->inherit || !counts->new_threads ||
	       (state == SAMPLING_ALL_ENDED && counts->counted_of_id.entries.count);
}

/* The kernel writes READ records only for inherited counters. The rest is the thread's own. */
static void add_own_count(const struct loss_counts *counts, const struct final_count *count,
			  struct bytes *out)
{
	const struct map_entry *heirs = map_find(&counts->counted_of_id, count->own.id);
	uint64_t words[5], left = count->own.value - (heirs ? heirs->number : 0);
	struct record record = { .type = PERF_RECORD_READ,
				 .read = { .pid = count->trailer.pid,
					   .tid = count->trailer.tid,
					   .reading = count->reading },
				 .sample = count->trailer };

	if ((count->attr->read_format & PERF_FORMAT_GROUP) || !count->own.id)
		return;
	memcpy(words, count->reading.values.items, count->reading.values.count * sizeof(*words));
	words[0] = left;
	record.read.reading.values.items = words;
	record_emit(out, count->attr, &record);
}

struct perch_error *loss_counts_read(struct loss_counts *counts, const struct counters *counters,
				     const struct event_list *list, const struct target *target,
				     enum sampling_state state, struct bytes *out)
{
	size_t size = reading_size(UINT64_MAX, list->events.count);
	AUTO(memory_release) uint8_t *room = NEED(malloc(size));

	counts->counted.is_exact = list->events.items[0].attr.read_format & PERF_FORMAT_LOST;
	counts->counted.task_records = 0;
	for (size_t i = 0; i < counters->events.count; i++) {
		const struct attr *attr = &list->events.items[i].attr;

		vec_for_each(counter, &counters->events.items[i].counters) {
			struct final_count count = { .attr = attr,
						     .trailer = { .id = counter->listed_id
										?: counter->id,
								  .cpu = counter->cpu } };

			if (counter->thread >= 0) {
				count.trailer.pid = target->threads.items[counter->thread].pid;
				count.trailer.tid = target->threads.items[counter->thread].tid;
			}
			if (!read_counter(counter, (struct span){ room, size }, &count))
				counts->evicted = list->events.items[i].name;
			if (i + 1 == counters->events.count) {
				counts->counted.task_records += count.own.lost;
			} else if (count.own.lost) {
				TRY(add_lost_samples(counts, &count, out));
			}
			if (!attr->inherit_stat || counter->thread < 0)
				continue;
			counts->lacks_thread_counts = !knows_heirs(counts, attr, state);
			if (!counts->lacks_thread_counts && !count.own.lost)
				add_own_count(counts, &count, out);
		}
	}
	return bytes_check(out);
}

struct lost_records loss_counts_total(const struct loss_counts *counts)
{
	struct lost_records losses = counts->counted.is_exact ? counts->counted : counts->announced;

	/* Counters are read only at the end of a part, and a boost's not at all. */
	losses.samples = MAX(losses.samples, counts->announced.samples) + counts->dropped_by_pmu;
	losses.task_records = MAX(losses.task_records, counts->announced.task_records);
	losses.throttlings = counts->announced.throttlings;
	return losses;
}
