/* The step that makes a recording stand on its own: it unwinds stacks, and stores names. */
#include "machine/machine.h"
#include "stream/stage.h"

struct digest {
	struct symbols *symbols;
	struct profile *profile;
};

static bool is_wanted(const struct rewrite_options *options)
{
	return options->unwinds || options->stores_names;
}

static struct perch_error *mark_events(struct step *step)
{
	const char *machine = features_text(&step->input->features, FEATURE_ARCH);
	bool has_stacks = false;

	vec_for_each(event, &step->output->events) {
		if (!profile_can_unwind(&(*event)->attr))
			continue;
		profile_mark_unwound(&(*event)->attr, false);
		has_stacks = true;
	}
	if (has_stacks && machine && !profile_unwinds_arch(arch_from_name(machine)))
		return error_new("leave out --unwind", "cannot unwind the stacks of %s", machine);
	if (!has_stacks)
		note(step->options->notes, NOTE_INFO,
		     "the recording has no copies of the stack to unwind");
	return NULL;
}

static struct perch_error *start(struct step *step)
{
	const struct rewrite_options *options = step->options;
	struct symbols_options naming = profile_naming(step->input, options->notes);
	struct profile_options profile = { .with_stacks = true,
					   .without_names = !options->stores_names,
					   .notes = options->notes };
	struct digest *digest = step->state;

	naming.symfs = options->symfs;
	if (options->unwinds)
		TRY(mark_events(step));
	TRY(symbols_new(&naming, &digest->symbols));
	return profile_new(&profile, step->input, digest->symbols, &digest->profile);
}

static struct perch_error *feed(struct step *step, const struct item *item)
{
	struct digest *digest = step->state;

	if (!step->options->unwinds || item->record.type != PERF_RECORD_SAMPLE || !item->event ||
	    !profile_can_unwind(&item->event->attr)) {
		TRY(profile_feed(digest->profile, item, &profile_only_frames));
		return step_pass(step, item);
	}
	struct item unwound = *item;

	/* From here on, it is a sample of the output's event. */
	TRY(profile_unwind(digest->profile, item, &unwound.record.sample.callchain));
	unwound.event = step->output->events.items[item->event->index];
	unwound.record.sample.user_stack = (struct user_stack){};
	unwound.record.sample.user_registers = (struct registers){};
	return step_pass_changed(step, &unwound);
}

static struct perch_error *finish(struct step *step)
{
	struct digest *digest = step->state;

	TRY(profile_finish(digest->profile, &profile_only_frames));
	if (step->options->stores_names)
		TRY(profile_store_names(digest->profile, FRAME_SYMBOL, &step->output->features));
	profile_warn(digest->profile);
	return NULL;
}

static void release(struct step *step)
{
	struct digest *digest = step->state;

	profile_release(&digest->profile);
	symbols_release(&digest->symbols);
}

const struct step_type digest_step = { is_wanted, sizeof(struct digest), start, feed, finish,
				       release };
