/* The step that lets the caller change or drop each sample. */
#include "stream/stages/totals.h"

struct edit {
	struct totals totals;
	bool has_moved_time;
};

static bool is_wanted(const struct rewrite_options *options)
{
	return options->editor.edit;
}

static struct perch_error *start(struct step *step)
{
	features_remove(&step->output->features, FEATURE_SAMPLE_TIME);
	return NULL;
}

/* The totals of a sample that read counters leave out what dropped samples had counted. */
static struct perch_error *restate(struct step *step, const struct sample *original,
				   struct record *edited, bool is_kept)
{
	const struct sample *sample = &edited->sample;
	const struct attr *attr = &edited->event->attr;
	struct totals *totals = &((struct edit *)step->state)->totals;
	struct thread *thread = NULL;

	if (!(attr->read_format & PERF_FORMAT_ID) && (!is_kept || sample->tid != original->tid))
		return error_new(NULL,
				 "cannot take a sample from '%s': its counter values carry no ids",
				 edited->event->name);
	if (!(attr->read_format & PERF_FORMAT_ID) || !is_kept)
		return NULL;
	if (attr->inherit && attr->sample_type & PERF_SAMPLE_TID)
		TRY(threads_get(&totals->threads, sample->pid, sample->tid, &thread));
	return totals_restate(totals, step->input, edited, thread);
}

static struct perch_error *feed(struct step *step, const struct record *record)
{
	const struct rewrite_editor *editor = &step->options->editor;
	struct edit *edit = step->state;
	struct record edited = *record;
	struct thread *thread;
	bool is_kept = true;

	TRY(totals_follow(&edit->totals, step->input, record, &thread));
	TRY(editor->edit(editor->context, &edited, &is_kept));
	/* A round promises an order, which may no longer hold. */
	if (record->type == PERF_RECORD_FINISHED_ROUND && edit->has_moved_time)
		return NULL;
	if (record->type != PERF_RECORD_SAMPLE || !record->event)
		return step_pass(step, record);
	if (totals_apply_to(&record->event->attr))
		TRY(restate(step, &record->sample, &edited, is_kept));
	edit->has_moved_time |= edited.sample.time != record->sample.time;
	return is_kept ? step_pass_changed(step, &edited) : NULL;
}

static void release(struct step *step)
{
	totals_release(&((struct edit *)step->state)->totals);
}

const struct step_type edit_step = { .is_wanted = is_wanted,
				     .state_size = sizeof(struct edit),
				     .start = start,
				     .feed = feed,
				     .finish = NULL,
				     .release = release };
