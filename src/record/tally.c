/* record/tally.c: what a session learns from its own records: losses, and who is there. */
#include "record/tally.h"

enum {
	FEW_PROCESSES = 256
};

void tally_release(struct tally *tally)
{
	map_release(&tally->threads_of_pid);
	map_release(&tally->counted_of_id);
	map_release(&tally->lost_of_id);
}

static struct perch_error *forget_ended(struct tally *tally)
{
	AUTO(map_release) struct map all = tally->threads_of_pid;

	tally->threads_of_pid = (struct map){};
	vec_for_each(entry, &all.entries)
		if (entry->number)
			NEED(map_entry(&tally->threads_of_pid, entry->key))->number = entry->number;
	tally->prune_at = 2 * tally->threads_of_pid.entries.count + FEW_PROCESSES;
	return NULL;
}

static struct perch_error *count_task(struct tally *tally, const struct record *record)
{
	struct map_entry *threads = map_find(&tally->threads_of_pid, record->task.pid);
	bool is_fork = record->type == PERF_RECORD_FORK;

	tally->new_threads += is_fork;
	if (is_fork && record->task.pid == record->task.tid && !threads)
		threads = NEED(map_entry(&tally->threads_of_pid, record->task.pid));
	if (threads && (is_fork || threads->number))
		threads->number += is_fork ? 1 : -1;
	return tally->threads_of_pid.entries.count > tally->prune_at ? forget_ended(tally) : NULL;
}

static struct perch_error *count_reading(struct tally *tally, const struct reading *reading)
{
	struct reading_value own = reading_value(reading, 0);

	NEED(map_entry(&tally->counted_of_id, own.id))->number += own.value;
	return NULL;
}

struct perch_error *tally_records(struct tally *tally, const struct recording *recording,
				  enum ring_kind kind, struct span records)
{
	struct record record;

	for (struct live_record live; live_record_next(&records, &live);) {
		uint32_t type = live.header.type;

		if (likely(type == PERF_RECORD_SAMPLE) || type == PERF_RECORD_MMAP2 ||
		    !live_record_parse(recording, &live, &record))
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

/* Leaves a zero count for a counter that cannot be read, as a pinned one that never ran. */
static void read_counter(const struct counter *counter, struct span room, struct final_count *count)
{
	ssize_t size = read(counter->fd, (void *)room.data, room.size);
	struct cursor c = cursor_over(room.data, MAX(size, 0), false);

	reading_parse(&c, count->attr->read_format, &count->reading);
	for (size_t i = 0; !c.overrun && i < count->reading.count; i++)
		if (reading_value(&count->reading, i).id == counter->id)
			count->own = reading_value(&count->reading, i);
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
						     { .id = counter->id, .cpu = counter->cpu } };

			if (counter->thread >= 0) {
				count.trailer.pid = target->threads.items[counter->thread].pid;
				count.trailer.tid = target->threads.items[counter->thread].tid;
			}
			read_counter(counter, (struct span){ room, size }, &count);
			if (i + 1 == counters->events.count)
				tally->counted.task_records += count.own.lost;
			else if (count.own.lost)
				TRY(add_lost_samples(tally, &count, out));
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

	losses.samples += tally->dropped_by_pmu;
	losses.throttlings = tally->announced.throttlings;
	return losses;
}
