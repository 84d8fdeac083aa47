#include "stream/live/map_gaps.h"

#include <errno.h>
#include <signal.h>

#include "stream/live/synthesize.h"

enum {
	LEAST_SWEPT = 1024
};

static const struct attr *attr_of(const struct map_gaps *gaps)
{
	return &gaps->locator->recording->events.items[0]->attr;
}

static void begin_gap(struct map_gaps *gaps)
{
	gaps->newest = MAX(gaps->newest, gaps->last_in_ring);
	if (gaps->last_in_ring)
		gaps->start = MIN(gaps->start ?: UINT64_MAX, gaps->last_in_ring);
}

static struct perch_error *want(struct map_gaps *gaps, int32_t pid, uint64_t time)
{
	if (pid <= 0 || map_find(&gaps->changed, pid))
		return NULL;
	struct map_entry *first = NEED(map_entry(&gaps->wanted, pid));

	first->number = MIN(first->number ?: UINT64_MAX, time);
	return NULL;
}

static struct perch_error *note_change(struct map_gaps *gaps, int32_t pid, uint64_t time)
{
	struct map_entry *last = NEED(map_entry(&gaps->changed, pid));

	last->number = MAX(last->number, time);
	return NULL;
}

static struct perch_error *follow(struct map_gaps *gaps, const struct record *record)
{
	uint64_t time = record->sample.time;

	gaps->newest = MAX(gaps->newest, time);
	if (record->type == PERF_RECORD_SAMPLE)
		return want(gaps, record->sample.pid, time);
	if (time < gaps->end)
		return NULL;
	if (record->type == PERF_RECORD_FORK) {
		TRY(want(gaps, record->task.parent_pid, time));
		return map_find(&gaps->wanted, record->task.parent_pid)
			       ? NULL
			       : note_change(gaps, record->task.pid, time);
	}
	/* From an exec on, the kernel tells all. */
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		return note_change(gaps, record->comm.pid, time);
	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_MMAP &&
	    record->type != PERF_RECORD_COMM)
		return NULL;
	TRY(want(gaps, record->sample.pid, time));
	return note_change(gaps, record->sample.pid, time);
}

struct perch_error *map_gaps_take(struct map_gaps *gaps, enum ring_kind kind, struct span *records)
{
	struct span rest = *records;
	struct record record;

	if (kind != RING_TRACKING && !gaps->newest)
		return NULL;
	gaps->edited.size = 0;
	for (struct live_record live; live_record_next(&rest, &live);) {
		bool is_loss = kind == RING_TRACKING && live.header.type == PERF_RECORD_LOST;

		if ((is_loss || gaps->newest) && live_record_parse(gaps->locator, &live, &record)) {
			gaps->lost += is_loss ? record.lost.count : 0;
			TRY(follow(gaps, &record));
		}
		/* One that comes first is of a gap that was found when its ring was full. */
		if (is_loss) {
			begin_gap(gaps);
		} else if (kind == RING_TRACKING) {
			gaps->last_in_ring =
				locator_time(gaps->locator, live.header.type, live.bytes);
			bytes_put(&gaps->edited, live.bytes.data, live.bytes.size);
		}
	}
	if (kind == RING_TRACKING)
		*records = bytes_span(&gaps->edited);
	return bytes_check(&gaps->edited);
}

void map_gaps_end_ring(struct map_gaps *gaps, bool was_full)
{
	if (was_full)
		begin_gap(gaps);
	gaps->last_in_ring = 0;
}

struct perch_error *map_gaps_close(struct map_gaps *gaps, const id_list *pids, struct bytes *out)
{
	gaps->end = gaps->newest + 1;
	record_emit(out, attr_of(gaps),
		    &(struct record){ .type = PERF_RECORD_LOST,
				      .misc = MISC_MAP_GAP,
				      .lost = { .id = gaps->end, .count = gaps->lost },
				      .sample = { .pid = -1, .tid = -1, .time = gaps->start } });
	gaps->start = gaps->lost = 0;
	map_release(&gaps->changed);
	gaps->known_alive = 0;
	vec_for_each(pid, pids)
		TRY(want(gaps, *pid, gaps->end));
	return bytes_check(out);
}

/* Leaves out the FORK records, which would make a reader drop the maps that it has since had. */
static void add_dated(const struct map_gaps *gaps, struct span records, uint64_t time,
		      struct bytes *out)
{
	struct record record;

	for (struct live_record live; live_record_next(&records, &live);) {
		if (live.header.type == PERF_RECORD_FORK ||
		    !live_record_parse(gaps->locator, &live, &record))
			continue;
		if (record.type == PERF_RECORD_MMAP2 || record.type == PERF_RECORD_MMAP)
			record.misc |= MISC_RECOVERED;
		record.sample.time = time;
		record_emit(out, attr_of(gaps), &record);
	}
}

/*
 * Each fork adds a process. This asks the kernel which have ended, as an EXIT may be lost. A late
 * sample of one costs only a vain look at /proc.
 */
static void forget_ended(struct map_gaps *gaps)
{
	__auto_type entries = &gaps->changed.entries;

	if (entries->count < 2 * gaps->known_alive + LEAST_SWEPT)
		return;
	for (size_t i = entries->count; i--;)
		if (kill((pid_t)entries->items[i].key, 0) < 0 && errno == ESRCH)
			map_remove(&gaps->changed, &entries->items[i]);
	gaps->known_alive = entries->count;
}

/*
 * What /proc shows has held since the process last changed its maps. The drain comes after the
 * read, so that no change before the read is overlooked.
 */
struct perch_error *map_gaps_recover(struct map_gaps *gaps, const struct gap_drainer *drainer,
				     struct bytes *out)
{
	AUTO(synthesizer_release)
	struct synthesizer synthesizer = { .attr = attr_of(gaps),
					   .without_maps = gaps->without_maps };

	for (size_t left = gaps->wanted.entries.count; left && !gaps->start; left--) {
		struct map_entry next = gaps->wanted.entries.items[left - 1];

		TRY(note_change(gaps, (int32_t)next.key, 0));
		map_remove(&gaps->wanted, &gaps->wanted.entries.items[left - 1]);
		synthesizer.records.size = 0;
		TRY(synthesize_process(&synthesizer, (int)next.key, NULL));
		TRY(drainer->drain(drainer->context));
		uint64_t changed = map_find(&gaps->changed, next.key)->number;

		add_dated(gaps, bytes_span(&synthesizer.records),
			  MAX(gaps->end, MAX(next.number - 1, changed + 1)), out);
	}
	forget_ended(gaps);
	return bytes_check(out);
}

void map_gaps_release(struct map_gaps *gaps)
{
	map_release(&gaps->changed);
	map_release(&gaps->wanted);
	bytes_release(&gaps->edited);
}
