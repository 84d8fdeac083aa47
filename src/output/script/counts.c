#include "output/script/counts.h"

#include <inttypes.h>

#include "abi/stat_records.h"

struct stat_line {
	const struct recorded_event *event;
	struct record_stat stat;
};

struct stat_lines {
	const struct recording *recording;
	VEC(int32_t) tids;
	VEC(struct stat_line) round;
	size_t unreadable;
};

static int compare_counts(const void *left, const void *right)
{
	const struct stat_line *a = left, *b = right;

	return COMPARE(a->event->index, b->event->index)
		       ?: COMPARE(a->stat.thread, b->stat.thread)
				  ?: COMPARE(a->stat.cpu, b->stat.cpu);
}

static struct perch_error *take_threads(struct stat_lines *counts, struct cursor *c)
{
	struct thread_map_entry entry;

	counts->tids.count = 0;
	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		thread_map_entry_parse(c, &entry);
		TRY(vec_push(&counts->tids, entry.tid));
	}
	return NULL;
}

static struct perch_error *take_count(struct stat_lines *counts, struct cursor *c)
{
	struct stat_line count;

	record_stat_parse(c, &count.stat);
	count.event = recording_event_of_id(counts->recording, count.stat.id);
	if (!c->overrun && count.event && count.stat.thread < counts->tids.count)
		return vec_push(&counts->round, count);
	/* Newer perfs give no id to the times that need no counter. */
	counts->unreadable += c->overrun || count.stat.id;
	return NULL;
}

static struct perch_error *print_round(struct stat_lines *counts, struct cursor *c,
				       struct output *out)
{
	struct record_stat_round round;

	record_stat_round_parse(c, &round);
	vec_sort(&counts->round, compare_counts);
	vec_for_each(count, &counts->round) {
		const struct record_stat *stat = &count->stat;

		output_line(
			out, "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %s",
			stat->cpu, counts->tids.items[stat->thread], stat->value, stat->enabled_ns,
			stat->running_ns, round.elapsed_ns, count->event->name);
	}
	counts->round.count = 0;
	return output_flush(out);
}

static struct perch_error *feed(struct stage *stage, struct batch batch)
{
	const struct record *record = batch.records;
	struct stat_lines *counts = stage->state;
	struct cursor c =
		cursor_over(record->rest.data, record->rest.size, record->is_still_foreign);

	switch (record->type) {
	case PERF_RECORD_THREAD_MAP:
		return take_threads(counts, &c);
	case PERF_RECORD_STAT:
		return take_count(counts, &c);
	case PERF_RECORD_STAT_ROUND:
		return print_round(counts, &c, stage->context);
	default:
		return NULL;
	}
}

static struct perch_error *start(struct stage *stage)
{
	((struct stat_lines *)stage->state)->recording = stage->stream->input;
	output_printf(stage->context, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL",
		      "ENA", "RUN", "TIME", "EVENT");
	return NULL;
}

static struct perch_error *finish(struct stage *stage)
{
	const struct stat_lines *counts = stage->state;

	if (counts->unreadable || counts->round.count)
		note(stage->stream->notes, NOTE_WARNING,
		     "%zu readings are left out, being damaged or unfinished",
		     counts->unreadable + counts->round.count);
	return NULL;
}

static void release(struct stage *stage)
{
	struct stat_lines *counts = stage->state;

	vec_release(&counts->tids);
	vec_release(&counts->round);
}

const struct stage_type script_counts_stage = {
	.state_size = sizeof(struct stat_lines),
	.start = start,
	.feed = feed,
	.finish = finish,
	.release = release,
};
