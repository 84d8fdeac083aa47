#include "stream/selection.h"

#include "data/core_kinds.h"
#include "data/event_choice.h"
#include "machine/waits.h"

/* One batch on its way through. */
struct selecting {
	struct selection *selection;
	struct resolved_batch kept;
	const struct recorded_event *last_event;
	bool is_last_chosen; /* by options.event */
};

typedef struct perch_error *sample_step(struct selecting *call,
					const struct resolved_sample *sample);

static struct perch_error *hand_on(struct selecting *call)
{
	struct resolved_batch batch = call->kept;

	call->kept.count = 0;
	return analysis_add(call->selection->next, &batch);
}

/* Names are compared only when the event changes. */
static bool is_of_chosen_event(struct selecting *call, const struct resolved_sample *sample)
{
	if (sample->event != call->last_event) {
		call->last_event = sample->event;
		call->is_last_chosen =
			event_is_called(sample->event, call->selection->options.event);
	}
	return call->is_last_chosen;
}

static struct perch_error *keep(struct selecting *call, const struct resolved_sample *sample)
{
	const struct selection_options *options = &call->selection->options;
	unsigned mode = record_cpumode(sample->record);

	if ((options->hides_kernel && mode == PERF_RECORD_MISC_KERNEL) ||
	    (options->hides_user && mode == PERF_RECORD_MISC_USER) ||
	    (options->event && !is_of_chosen_event(call, sample)))
		return NULL;
	call->kept.samples[call->kept.count++] = *sample;
	return call->kept.count == BATCH_LIMIT ? hand_on(call) : NULL;
}

/* Gives @next each part of @wait that lies in @times, which may be NULL, and in one quantum. */
static struct perch_error *cut_wait(struct selecting *call, const struct resolved_sample *wait,
				    const struct time_ranges *times, uint64_t quantum,
				    sample_step *next)
{
	struct record record = *wait->record;
	struct sample *fields = &record.sample;
	struct resolved_sample part = *wait;
	struct time_parts parts = { .times = times,
				    .quantum = quantum,
				    .start = wait_start(fields->time, wait->period),
				    .end = fields->time };

	if (wait_is_undated(fields))
		return times ? NULL : next(call, wait);
	TRY(time_parts_check(&parts));
	part.record = &record;
	while (time_parts_next(&parts, &fields->time, &fields->period)) {
		part.period = fields->period;
		TRY(next(call, &part));
		TRY(hand_on(call)); /* while the record is still this part's */
	}
	return NULL;
}

static struct perch_error *flip_switch(struct selection *selection, uint64_t time)
{
	__auto_type ranges = &selection->switched_on.ranges;

	selection->is_off = !selection->is_off;
	if (!selection->options.keeps_switch_times)
		return NULL;
	if (!selection->is_off)
		return vec_push(ranges, (struct time_range){ .first = time,
							     .last = UINT64_MAX,
							     .end = UINT64_MAX });
	ranges->items[ranges->count - 1].last = ranges->items[ranges->count - 1].end = time;
	return NULL;
}

static struct perch_error *apply_switch(struct selecting *call,
					const struct resolved_sample *sample)
{
	struct selection *selection = call->selection;
	const struct selection_options *options = &selection->options;
	bool passes = !selection->is_off;

	if (event_is_called(sample->event,
			    selection->is_off ? options->switch_on : options->switch_off)) {
		TRY(flip_switch(selection, sample->record->sample.time));
		passes = options->passes_switching_samples;
	} else if (sample->event->is_wait && options->keeps_switch_times) {
		return cut_wait(call, sample, &selection->switched_on, 0, keep);
	}
	return passes ? keep(call, sample) : NULL;
}

static struct perch_error *apply_filter(struct selecting *call,
					const struct resolved_sample *sample)
{
	struct selection *selection = call->selection;
	const struct selection_options *options = &selection->options;
	bool is_admitted = true;

	if (options->filter && !options->only_cuts_waits)
		TRY(filter_sample(options->filter, selection->machine, sample, &is_admitted));
	if (!selection->has_met_samples)
		selection->has_met_samples = true;
	if (!is_admitted)
		return NULL;
	if (!selection->has_admitted)
		selection->has_admitted = true;
	return selection_switches(options) ? apply_switch(call, sample) : keep(call, sample);
}

static struct perch_error *select_sample(struct selecting *call, struct resolved_sample sample)
{
	struct selection *selection = call->selection;
	uint64_t quantum = selection->options.quantum_ns;

	if (!sample.event->is_wait || (!selection->times && !quantum)) {
		sample.event = event_as_shown(sample.event);
		return apply_filter(call, &sample);
	}
	if (selection->times && wait_is_undated(&sample.record->sample) &&
	    !selection->has_met_undated) {
		selection->has_met_undated = true;
		wait_warn_of_undated(selection->notes);
	}
	return cut_wait(call, &sample, selection->times, quantum, apply_filter);
}

static struct perch_error *add(void *state, const struct resolved_batch *batch)
{
	struct selecting call = { .selection = state, .kept = *batch };
	struct resolved_sample kept[BATCH_LIMIT];

	if (batch->record)
		return analysis_add(call.selection->next, batch);
	call.kept.samples = kept;
	call.kept.count = 0;
	resolved_for_each(sample, batch)
		TRY(batch_or_decline(batch, sample, select_sample(&call, *sample)));
	return hand_on(&call);
}

static bool reads_addresses(const void *selection, const struct recorded_event *event)
{
	return analysis_reads_addresses(((const struct selection *)selection)->next, event);
}

static struct perch_error *check_event(const struct recording *recording, const char *name)
{
	if (!name)
		return NULL;
	vec_for_each(event, &recording->events)
		if (event_is_called(event_as_shown(*event), name))
			return NULL;
	return error_new("'perch evlist' lists them", "the recording has no event '%s'", name);
}

struct perch_error *selection_check(const struct selection_options *options,
				    const struct recording *recording)
{
	TRY(check_event(recording, options->switch_on));
	return check_event(recording, options->switch_off);
}

/* A pipe may add events at any time. */
static bool may_have_waits(const struct recording *recording)
{
	return recording->is_stream || recording_has_waits(recording);
}

static bool cuts_waits(const struct selection *selection, const struct recording *recording)
{
	return (selection->times || selection->options.quantum_ns) && may_have_waits(recording);
}

static bool has_work(const struct selection *selection, const struct recording *recording)
{
	const struct selection_options *options = &selection->options;

	vec_for_each(event, &recording->events)
		if (event_is_later_kind(*event))
			return true;
	return (options->filter && !options->only_cuts_waits) || selection_switches(options) ||
	       options->event || options->hides_kernel || options->hides_user ||
	       cuts_waits(selection, recording);
}

struct perch_error *selection_start(struct selection *selection, const struct recording *recording,
				    struct machine *machine, const struct notes *notes,
				    const struct analysis **analysis)
{
	static const struct analysis_type type = { .add = add, .reads_addresses = reads_addresses };
	struct selection_options *options = &selection->options;

	TRY(selection_check(options, recording));
	if (options->filter && options->filter->times.ranges.count)
		selection->times = &options->filter->times;
	if (!*analysis || !has_work(selection, recording))
		return NULL;
	options->keeps_switch_times |= may_have_waits(recording);
	selection->machine = machine;
	selection->notes = notes;
	selection->next = *analysis;
	selection->self = (struct analysis){ .type = &type,
					     .state = selection,
					     .refuses_parts = selection_switches(options) ||
							      cuts_waits(selection, recording),
					     .wants_records = analysis_wants_records(*analysis) };
	*analysis = &selection->self;
	selection->is_off = true;
	return options->switch_on ? NULL : flip_switch(selection, 0);
}

void selection_warn_if_empty(const struct selection *selection)
{
	if (selection->has_met_samples && !selection->has_admitted)
		filter_warn_none_passed(selection->options.filter, selection->notes);
}

void selection_release(struct selection *selection)
{
	time_ranges_release(&selection->switched_on);
}
