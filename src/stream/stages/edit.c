/* stream/stages/edit.c: lets libperch's caller change or drop each sample. */
#include "stream/stages/rewriting.h"
#include "stream/stages/totals.h"

struct edit {
	struct totals totals;
	bool has_moved_time;
};

static struct perch_error *start(struct stage *stage)
{
	features_remove(&stage->stream->output.features, FEATURE_SAMPLE_TIME);
	return NULL;
}

/* The totals of a sample that read counters leave out what dropped samples had counted. */
static struct perch_error *restate(struct stage *stage, const struct sample *original,
				   struct record *edited, bool is_kept)
{
	const struct sample *sample = &edited->sample;
	const struct attr *attr = &edited->event->attr;
	struct totals *totals = &((struct edit *)stage->state)->totals;
	struct thread *thread = NULL;

	if (!(attr->read_format & PERF_FORMAT_ID) && (!is_kept || sample->tid != original->tid))
		return error_new(NULL,
				 "cannot take a sample from '%s': its counter values carry no ids",
				 edited->event->name);
	if (!(attr->read_format & PERF_FORMAT_ID) || !is_kept)
		return NULL;
	if (deltas_are_per_thread(attr))
		TRY(threads_get(&totals->threads, sample->pid, sample->tid, &thread));
	return totals_restate(totals, stage->stream->input, edited, thread);
}

static struct perch_error *take(struct stage *stage, const struct record *record)
{
	const struct rewrite_editor *editor = &rewrite_options_of(stage)->editor;
	struct edit *edit = stage->state;
	struct record edited = *record;
	struct thread *thread;
	bool is_kept = true;

	TRY(totals_follow(&edit->totals, stage->stream->input, record, &thread));
	TRY(editor->edit(editor->context, &edited, &is_kept));
	/* A round promises an order, which may no longer hold. */
	if (record->type == PERF_RECORD_FINISHED_ROUND && edit->has_moved_time)
		return NULL;
	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return stage_pass_one(stage, record);
	if (totals_apply_to(&record->event->attr))
		TRY(restate(stage, &record->sample, &edited, is_kept));
	edit->has_moved_time |= edited.sample.time != record->sample.time;
	return is_kept ? stage_pass_changed(stage, &edited) : NULL;
}

static void release(struct stage *stage)
{
	totals_release(&((struct edit *)stage->state)->totals);
}

const struct stage_type edit_stage = {
	.state_size = sizeof(struct edit),
	.start = start,
	.feed = stage_feed_each,
	.take = take,
	.release = release,
};
