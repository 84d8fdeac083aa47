/* stream/live/loss_counts.c: what a session learns from its own records: losses, and who is there. */
#include "stream/live/loss_counts.h"

struct perch_error *tally_open(struct tally *tally, const struct recording *recording,
			       bool follows_children)
{
	tally->follows_children = follows_children;
	return locator_update(&tally->locator, recording);
}

void tally_release(struct tally *tally)
{
	vec_release(&tally->locator.times);
	map_release(&tally->threads_of_pid);
	map_release(&tally->counted_of_id);
	map_release(&tally->lost_of_id);
	bytes_release(&tally->edited);
}

/* An EXIT may come before its FORK, from another CPU's ring, so a sum may be negative. */
static struct perch_error *count_task(struct tally *tally, const struct record *record)
{
	bool is_fork = record->type == PERF_RECORD_FORK;

	tally->new_threads += is_fork;
	if (!tally->follows_children)
		return NULL;
	struct map_entry *threads = NEED(map_entry(&tally->threads_of_pid, record->task.pid));

	threads->number += is_fork ? 1 : -1;
	if (!threads->number)
		map_remove(&tally->threads_of_pid, threads);
	return NULL;
}

struct perch_error *tally_list_children(const struct tally *tally, id_list *pids)
{
	vec_for_each(entry, &tally->threads_of_pid.entries)
		if ((int64_t)entry->number > 0)
			TRY(id_list_add(pids, (int)entry->key));
	return NULL;
}

static struct perch_error *count_reading(struct tally *tally, const struct reading *reading)
{
	struct reading_value own = reading_value(reading, 0);

	NEED(map_entry(&tally->counted_of_id, own.id))->number += own.value;
	return NULL;
}

/* The kernel announces a loss only with its next record, which may be in the next part. */
static struct perch_error *omit_told_losses(struct tally *tally, struct span *records)
{
	uint64_t told = tally->counted.samples - tally->announced.samples;
	struct record record;

	tally->edited.size = 0;
	for (struct live_record live; live_record_next(records, &live);) {
		const struct recorded_event *event =
			live.header.type == PERF_RECORD_LOST
				? live_record_parse(&tally->locator, &live, &record)
				: NULL;

		if (!event) {
			bytes_put(&tally->edited, live.bytes.data, live.bytes.size);
			continue;
		}
		uint64_t repeated = MIN(record.lost.count, told);

		told -= repeated;
		tally->announced.samples += repeated;
		record.lost.count -= repeated;
		if (record.lost.count)
			record_emit(&tally->edited, &event->attr, &record);
	}
	*records = bytes_span(&tally->edited);
	return bytes_check(&tally->edited);
}

struct perch_error *tally_records(struct tally *tally, enum ring_kind kind, struct span *records)
{
	struct record record;

	if (kind != RING_TRACKING && tally->counted.samples > tally->announced.samples)
		TRY(omit_told_losses(tally, records));
	struct span rest = *records;

	for (struct live_record live; live_record_next(&rest, &live);) {
		uint32_t type = live.header.type;

		if (likely(type == PERF_RECORD_SAMPLE) || type == PERF_RECORD_MMAP2 ||
		    !live_record_parse(&tally->locator, &live, &record))
			continue;
		if (type == PERF_RECORD_LOST && kind == RING_TRACKING)
			tally->announced.task_records += record.lost.count;
		else if (type == PERF_RECORD_LOST)
			tally->announced.samples += record.lost.count;
		else if (type == PERF_RECORD_LOST_SAMPLES)
			tally->dropped_by_pmu += record.lost.count;
		else if (type == PERF_RECORD_THROTTLE)
			tally->announced.throttlings++;
		else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
			TRY(count_task(tally, &record));
		else if (type == PERF_RECORD_READ)
			TRY(count_reading(tally, &record.read.reading));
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

static struct perch_error *add_lost_samples(struct tally *tally, const struct final_count *count,
					    struct bytes *out)
{
	struct map_entry *told = NEED(map_entry(&tally->lost_of_id, count->own.id));
	struct record record = { .type = PERF_RECORD_LOST_SAMPLES,
				 .lost.count = count->own.lost - told->number,
				 .sample = count->trailer };

	told->number = count->own.lost;
	tally->counted.samples += record.lost.count;
	if (record.lost.count)
		record_emit(out, count->attr, &record);
	return NULL;
}

/* A counter's total takes in its heirs, whose shares the kernel tells as they end, if at all. */
static bool knows_heirs(const struct tally *tally, const struct attr *attr,
			enum tally_moment moment)
{
	if (moment == TALLY_MIDWAY)
		return false;
	return !attr->inherit || !tally->new_threads ||
	       (moment == TALLY_ALL_ENDED && tally->counted_of_id.entries.count);
}

/* The kernel writes a READ record only for an heir. The rest of the total is the thread's own. */
static void add_own_count(const struct tally *tally, const struct final_count *count,
			  struct bytes *out)
{
	const struct map_entry *heirs = map_find(&tally->counted_of_id, count->own.id);
	uint64_t words[5], left = count->own.value - (heirs ? heirs->number : 0);
	struct record record = { .type = PERF_RECORD_READ,
				 .read = { count->trailer.pid, count->trailer.tid, count->reading },
				 .sample = count->trailer };

	if ((count->attr->read_format & PERF_FORMAT_GROUP) || !count->own.id)
		return;
	memcpy(words, count->reading.values.items, count->reading.values.count * sizeof(*words));
	words[0] = left;
	record.read.reading.values.items = words;
	record_emit(out, count->attr, &record);
}

struct perch_error *tally_counters(struct tally *tally, const struct counters *counters,
				   const struct event_list *list, const struct target *target,
				   enum tally_moment moment, struct bytes *out)
{
	size_t size = reading_size(UINT64_MAX, list->events.count);
	AUTO(memory_release) uint8_t *room = NEED(malloc(size));

	tally->counted.is_exact = list->events.items[0].attr.read_format & PERF_FORMAT_LOST;
	tally->counted.task_records = 0;
	for (size_t i = 0; i < counters->events.count; i++) {
		const struct attr *attr = &list->events.items[i].attr;

		vec_for_each(counter, &counters->events.items[i].counters) {
			struct final_count count = { attr,
						     { .id = counter->listed_id ?: counter->id,
						       .cpu = counter->cpu } };

			if (counter->thread >= 0) {
				count.trailer.pid = target->threads.items[counter->thread].pid;
				count.trailer.tid = target->threads.items[counter->thread].tid;
			}
			if (!read_counter(counter, (struct span){ room, size }, &count))
				tally->evicted = list->events.items[i].name;
			if (i + 1 == counters->events.count) {
				tally->counted.task_records += count.own.lost;
			} else if (count.own.lost) {
				TRY(add_lost_samples(tally, &count, out));
			}
			if (!attr->inherit_stat || counter->thread < 0)
				continue;
			tally->lacks_thread_counts = !knows_heirs(tally, attr, moment);
			if (!tally->lacks_thread_counts && !count.own.lost)
				add_own_count(tally, &count, out);
		}
	}
	return bytes_check(out);
}

struct losses tally_losses(const struct tally *tally)
{
	struct losses losses = tally->counted.is_exact ? tally->counted : tally->announced;

	/* Counters are read only at the end of a part, and a boost's not at all. */
	losses.samples = MAX(losses.samples, tally->announced.samples) + tally->dropped_by_pmu;
	losses.task_records = MAX(losses.task_records, tally->announced.task_records);
	losses.throttlings = tally->announced.throttlings;
	return losses;
}
