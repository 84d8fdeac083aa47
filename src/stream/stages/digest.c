/* The step that makes a recording stand on its own: it unwinds stacks, and stores names. */
#include "machine/machine.h"
#include "stream/stage.h"

struct digest_state {
	struct symbols *symbols;
	struct machine *machine;
};

static bool is_wanted(const struct rewrite_options *options)
{
	return options->unwinds || options->stores_names;
}

static struct perch_error *mark_events(struct step *step)
{
	const char *arch_name = features_text(&step->input->features, FEATURE_ARCH);
	bool has_stacks = false;

	vec_for_each(event, &step->output->events) {
		if (!machine_can_unwind(&(*event)->attr))
			continue;
		machine_mark_unwound(&(*event)->attr, false);
		has_stacks = true;
	}
	if (has_stacks && arch_name && !arch_can_unwind(arch_from_name(arch_name)))
		return error_new("leave out --unwind", "cannot unwind the stacks of %s", arch_name);
	if (!has_stacks)
		note(step->options->notes, NOTE_INFO,
		     "the recording has no copies of the stack to unwind");
	return NULL;
}

static struct perch_error *start(struct step *step)
{
	const struct rewrite_options *options = step->options;
	struct symbols_options naming = machine_naming(step->input, options->notes);
	struct machine_options machine = { .with_stacks = true,
					   .without_names = !options->stores_names,
					   .notes = options->notes };
	struct digest_state *digest = step->state;

	naming.symfs = options->symfs;
	if (options->unwinds)
		TRY(mark_events(step));
	TRY(symbols_new(&naming, &digest->symbols));
	return machine_new(&machine, step->input, digest->symbols, &digest->machine);
}

static struct perch_error *feed(struct step *step, const struct record *record)
{
	struct digest_state *digest = step->state;

	if (!step->options->unwinds || record->type != PERF_RECORD_SAMPLE || !record->event ||
	    !machine_can_unwind(&record->event->attr)) {
		TRY(machine_feed(digest->machine, record, &machine_only_frames));
		return step_pass(step, record);
	}
	struct record unwound = *record;

	/* From here on, it is a sample of the output's event. */
	TRY(machine_unwind(digest->machine, record, &unwound.sample.callchain));
	unwound.event = step->output->events.items[record->event->index];
	unwound.sample.user_stack = (struct user_stack){};
	unwound.sample.user_registers = (struct registers){};
	return step_pass_changed(step, &unwound);
}

static struct perch_error *finish(struct step *step)
{
	struct digest_state *digest = step->state;

	TRY(machine_finish(digest->machine, &machine_only_frames));
	if (step->options->stores_names)
		TRY(machine_store_names(digest->machine, FRAME_SYMBOL, &step->output->features));
	machine_warn(digest->machine);
	return NULL;
}

static void release(struct step *step)
{
	struct digest_state *digest = step->state;

	machine_release(&digest->machine);
	symbols_release(&digest->symbols);
}

const struct step_type digest_step = { .is_wanted = is_wanted,
				       .state_size = sizeof(struct digest_state),
				       .start = start,
				       .feed = feed,
				       .finish = finish,
				       .release = release };
