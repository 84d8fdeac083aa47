/* stream/live/digest.c: what is done to records on the watch's thread, and what goes past it. */
#include "stream/live/digest.h"

static struct perch_error *choose_output(struct digest *digest, struct recording *recording)
{
	digest->output = recording;
	vec_for_each(event, &recording->events)
		digest->unwinds |= machine_can_unwind(&(*event)->attr);
	digest->unwinds &= !digest->options.keeps_raw_stacks && arch_can_unwind(arch_of_host());
	digest->rewrites = digest->unwinds || digest->options.times_waits;
	if (!digest->rewrites)
		return NULL;
	digest->output = &digest->rewritten;
	TRY(recording_copy(digest->output, recording));
	vec_for_each(event, &digest->output->events)
		if (digest->unwinds && machine_can_unwind(&(*event)->attr))
			machine_mark_unwound(&(*event)->attr, digest->options.keeps_registers);
	digest->off_cpu =
		(struct off_cpu){ .machine = digest->watch.machine,
				  .next = &digest->next,
				  .keeps_switch_records = digest->options.keeps_switch_records };
	return digest->options.times_waits
		       ? off_cpu_begin(&digest->off_cpu, recording, digest->output)
		       : NULL;
}

static struct perch_error *begin_output(void *context, struct recording *recording)
{
	struct digest *digest = context;

	if (!digest->output)
		TRY(choose_output(digest, recording));
	features_remove(&digest->output->features, FEATURE_PERCH);
	return digest->next.begin(digest->next.context, digest->output);
}

static struct perch_error *add_unwound(struct digest *digest, const struct record *record)
{
	struct record unwound = *record;

	TRY(machine_unwind(digest->watch.machine, record, &unwound.sample.callchain));
	digest->record.size = 0;
	record_emit(&digest->record, &digest->output->events.items[record->event->index]->attr,
		    &unwound);
	TRY(bytes_check(&digest->record));
	return digest->next.add(digest->next.context, bytes_span(&digest->record));
}

static struct perch_error *take(void *context, const struct record *record)
{
	struct digest *digest = context;
	bool is_used_up = false;

	if (digest->options.times_waits)
		TRY(off_cpu_take(&digest->off_cpu, record, &is_used_up));
	if (is_used_up)
		return NULL;
	if (digest->unwinds && record->type == PERF_RECORD_SAMPLE &&
	    machine_can_unwind(&record->event->attr))
		return add_unwound(digest, record);
	TRY(watch_feed(&digest->watch, record, &machine_only_frames));
	return digest->rewrites ? digest->next.add(digest->next.context, record->bytes) : NULL;
}

static enum frame_detail wanted_detail(const struct digest *digest)
{
	return digest->options.with_lines ? FRAME_SOURCE : FRAME_SYMBOL;
}

/* A file can be overwritten in place, so its frames are named now; the rest wait for the end. */
static struct perch_error *name_new_frames(struct digest *digest)
{
	struct machine *machine = digest->watch.machine;

	for (; digest->frames_named < machine_frame_count(machine); digest->frames_named++) {
		const struct dso *dso = machine_frame(machine, digest->frames_named)->dso;

		if (dso && dso->key.kind == DSO_FILE)
			TRY(machine_name_frame(machine, digest->frames_named,
					       wanted_detail(digest)));
	}
	return NULL;
}

static struct perch_error *pause_output(void *context, bool ends_round, enum sink_wish *wish)
{
	struct digest *digest = context;

	if (digest->options.times_waits)
		TRY(off_cpu_pause(&digest->off_cpu));
	if (digest->rewrites)
		TRY(digest->next.pause(digest->next.context, ends_round, wish));
	return digest->options.without_names ? NULL : name_new_frames(digest);
}

static struct perch_error *finish_output(void *context)
{
	struct digest *digest = context;

	if (digest->options.times_waits)
		TRY(off_cpu_settle(&digest->off_cpu));
	TRY(machine_finish(digest->watch.machine, &machine_only_frames));

	/* The samples are worth more than their names, which may yet be found on disk. */
	AUTO(error_release)
	struct perch_error *failure =
		digest->options.without_names
			? NULL
			: machine_store_names(digest->watch.machine, wanted_detail(digest),
					      &digest->output->features);

	if (failure)
		note(digest->options.notes, NOTE_WARNING, "the recording will hold no names: %s",
		     failure->message);
	return digest->next.finish(digest->next.context);
}

static struct perch_error *begin(void *context, struct recording *recording)
{
	const struct sink *watch = &((struct digest *)context)->to_watch;

	return watch->begin(watch->context, recording);
}

static struct perch_error *add(void *context, struct span records)
{
	struct digest *digest = context;

	TRY(digest->to_watch.add(digest->to_watch.context, records));
	return digest->rewrites ? NULL : digest->next.add(digest->next.context, records);
}

static struct perch_error *pause_adding(void *context, bool ends_round, enum sink_wish *wish)
{
	struct digest *digest = context;

	if (!digest->rewrites)
		TRY(digest->next.pause(digest->next.context, ends_round, wish));
	return digest->to_watch.pause(digest->to_watch.context, ends_round, wish);
}

static struct perch_error *finish(void *context)
{
	const struct sink *watch = &((struct digest *)context)->to_watch;

	return watch->finish(watch->context);
}

void digest_open(struct digest *digest, const struct digest_options *options,
		 const struct sink *next, struct sink *sink)
{
	struct machine_options machine = { .with_stacks = true,
					   .merges_unmapped = true,
					   .without_names = options->without_names,
					   .notes = options->notes };
	struct watcher watcher = { .begin = begin_output,
				   .take = take,
				   .pause = pause_output,
				   .finish = finish_output,
				   .context = digest };

	*digest = (struct digest){ .options = *options, .next = *next };
	watch_open(&digest->watch, &machine, &watcher, &digest->to_watch);
	*sink = (struct sink){ .begin = begin,
			       .add = add,
			       .pause = pause_adding,
			       .finish = finish,
			       .context = digest };
}

void digest_warn(const struct digest *digest, bool with_health)
{
	if (digest->options.times_waits)
		off_cpu_warn(&digest->off_cpu, digest->options.notes);
	if (with_health)
		machine_warn(digest->watch.machine);
}

void digest_release(struct digest *digest)
{
	watch_release(&digest->watch);
	off_cpu_release(&digest->off_cpu);
	recording_release(&digest->rewritten);
	bytes_release(&digest->record);
}
