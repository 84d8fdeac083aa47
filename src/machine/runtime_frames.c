#include "machine/runtime_frames.h"

static struct perch_error *list_native(struct mixed_stack *mixed, const struct callchain *callchain,
				       const struct unwinder *unwinder)
{
	const struct frame *all = unwinder->resolver->frames.all.items;

	mixed->native.count = mixed->frames.count = 0;
	mixed->is_cut = callchain->cut;
	for (size_t i = 0; i < callchain->frames.count; i++) {
		size_t depth = mixed->native.count;
		struct native_frame native = { .frame = &all[callchain->frames.items[i]],
					       .pc = callchain->addresses.items[i],
					       .is_caller = depth };

		if (native.frame->cpumode != PERF_RECORD_MISC_USER ||
		    (i && i == callchain->link_index))
			continue;
		if (depth < unwinder->trail.count) {
			native.state = &unwinder->trail.items[depth];
			native.pc = native.state->registers[unwinder->arch->unwind.pc];
			native.is_caller = native.pc != callchain->addresses.items[i];
		}
		TRY(vec_push(&mixed->native, native));
	}
	return NULL;
}

struct perch_error *runtime_frames_resolve(struct runtime_frames *runtime,
					   struct callchain *callchain, struct unwinder *unwinder,
					   const struct process *process,
					   const struct record *record,
					   const struct words *late_frames, uint32_t *node)
{
	struct runtime_reader *reader = runtime->reader;
	enum runtime_need need = NEEDS_NOTHING;

	*node = 0;
	if (record->sample.runtime_stack) {
		TRY(runtime_definitions_find(&runtime->definitions, &runtime->stacks,
					     &unwinder->resolver->frames,
					     record->sample.runtime_stack, node));
	} else {
		TRY(unwinder_check_thawed(unwinder));
		TRY(reader->begin(reader, record, &need));
	}
	if (!need)
		return callchain_resolve(callchain, unwinder, process, record, late_frames);
	unwinder->runtime = reader;
	unwinder->runtime_need = need;
	unwinder->trail.count = 0;

	struct perch_error *error = callchain_resolve(callchain, unwinder, process, record, NULL);

	unwinder->runtime_need = NEEDS_NOTHING;
	TRY(error);
	runtime->mixed.record = record;
	TRY(list_native(&runtime->mixed, callchain, unwinder));
	if (runtime->mixed.native.count)
		TRY(reader->describe(reader, &runtime->mixed));
	return runtime_stacks_intern(&runtime->stacks, &runtime->mixed, node);
}

void runtime_frames_trim(const struct runtime_frames *runtime, const struct frames *frames,
			 struct callchain *callchain, bool keeps_gaps)
{
	bool hides = false;
	size_t kept = 0;

	/* With nothing to show for them, the interpreter's frames are all that a stack has. */
	for (size_t i = 0; runtime->hides_interpreter && i < callchain->frames.count; i++)
		hides |= frames->all.items[callchain->frames.items[i]].language;
	for (size_t i = 0; i < callchain->frames.count; i++) {
		const struct frame *frame = &frames->all.items[callchain->frames.items[i]];

		if ((frame->marks_cut && !keeps_gaps) ||
		    (hides && runtime_stacks_is_interpreter(&runtime->stacks, frame)))
			continue;
		callchain->frames.items[kept] = callchain->frames.items[i];
		callchain->addresses.items[kept++] = callchain->addresses.items[i];
	}
	callchain->frames.count = callchain->addresses.count = kept;
}

void runtime_frames_release(struct runtime_frames *runtime)
{
	runtime_stacks_release(&runtime->stacks);
	runtime_definitions_release(&runtime->definitions);
	vec_release(&runtime->mixed.native);
	vec_release(&runtime->mixed.frames);
}
