#include "machine/health.h"

#include <inttypes.h>

#include "base/text.h"
#include "data/core_kinds.h"
#include "machine/languages.h"
#include "machine/state.h"
#include "symbol/binary.h"
#include "symbol/jit/jit.h"
#include "unwind/runtimes.h"

enum {
	CAUSES_SHOWN = 4,
	HANDFUL = 10
};

uint64_t health_lost_samples(const struct machine *machine)
{
	const struct recorded_losses *losses = &machine->losses;

	return MAX(losses->in_rings, losses->in_summary) + losses->in_hardware;
}

static struct perch_error *add_cause(struct health_finding *finding, struct health_cause cause)
{
	finding->count += cause.count;
	return cause.count ? vec_push(&finding->causes, cause) : NULL;
}

static struct perch_error *examine_losses(const struct machine *machine,
					  struct health_finding *lost)
{
	uint64_t count = health_lost_samples(machine), in_hardware = machine->losses.in_hardware;

	lost->out_of = machine->lane.sample_count + count;
	TRY(add_cause(lost, (struct health_cause){
				    .text = "a ring buffer overflowed, or the kernel fell behind; "
					    "record with a larger -m or a lower -F",
				    .count = count - in_hardware }));
	return add_cause(
		lost, (struct health_cause){ .text = "the CPU dropped them; record with a lower -F",
					     .count = in_hardware });
}

static bool were_runtimes_read(const struct machine *machine)
{
	return machine->options.runtimes || machine->builder.runtime.definitions.unread.capacity;
}

/* Then it has asked the runtimes and told of any failure, unless it was told not to ask. */
static bool has_stacks_by_perch(const struct machine *machine)
{
	if (!machine->options.is_live &&
	    !features_has(&machine->recording->features, FEATURE_PERCH))
		return false;
	vec_for_each(event, &machine->recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	return false;
}

static const char *explain_cut(const struct machine *machine, const struct cut *cut)
{
	return cut->dso && cut->dso->key.kind == DSO_JIT
		       ? language_why_cut(cut->dso, were_runtimes_read(machine))
		       : cut->explanation;
}

const char *health_explain_mark(const struct machine *machine, frame_id mark)
{
	vec_for_each(entry, &machine->builder.cuts.all.entries) {
		const struct cut *cut = entry->pointer;

		if (cut->frame == mark)
			return explain_cut(machine, cut);
	}
	return NULL;
}

const char *health_explain_callerless(const struct machine *machine)
{
	/* A program's entry point has no caller either, so it takes many to show a fault. */
	if (machine->lane.chains.callerless < MAX(2 * HANDFUL, machine->lane.chains.all / 10))
		return NULL;
	return "they end at their first user frame, as when code has no frame pointers; record "
	       "with --call-graph dwarf, or build with -fno-omit-frame-pointer";
}

static struct perch_error *examine_cuts(const struct machine *machine,
					struct health_finding *finding)
{
	finding->out_of = machine->lane.chains.all;
	vec_for_each(entry, &machine->builder.cuts.all.entries) {
		const struct cut *cut = entry->pointer;
		const char *subject = cut->dso ? cut->dso->long_name : NULL;

		TRY(add_cause(finding, (struct health_cause){ .subject = subject,
							      .text = explain_cut(machine, cut),
							      .count = cut->count }));
	}
	struct health_cause callerless = { .text = health_explain_callerless(machine),
					   .count = machine->lane.chains.callerless };

	return callerless.text ? add_cause(finding, callerless) : NULL;
}

static const char *why_unmapped(const struct resolver *resolver, const struct frame *frame)
{
	if (frame->cpumode == PERF_RECORD_MISC_KERNEL)
		return "the recording does not say where that part of the kernel was; record as "
		       "root";
	if (frame->cpumode != PERF_RECORD_MISC_USER)
		return "they are in a hypervisor or a guest; record inside the guest";
	if (resolver->threads.gap_end)
		return "records of threads and maps were lost, so nothing says what ran there; "
		       "record with a larger -m, or with --realtime";
	if (frame->is_return)
		return "they are in no mapping, as when code has no frame pointers; record with "
		       "--call-graph dwarf, or build with -fno-omit-frame-pointer";
	if (!frame->offset && !resolver->merges_unmapped)
		return "their samples have no address, as with a wait whose stack was not seen";
	return "the recording has no mapping for their addresses";
}

/* Adds to the cause of the same subject or, with none, the same text. @positions finds it. */
static struct perch_error *merge_cause(struct health_finding *finding, struct map *positions,
				       struct health_cause cause)
{
	struct map_entry *position =
		NEED(map_entry(positions, (uintptr_t)(cause.subject ?: cause.text)));

	if (!position->number) {
		position->number = finding->causes.count + 1;
		return add_cause(finding, cause);
	}
	struct health_cause *known = &finding->causes.items[position->number - 1];

	known->count += cause.count; /* NOLINT(clang-analyzer-core.NullDereference): it was added */
	known->ordinary += cause.ordinary;
	finding->count += cause.count;
	return NULL;
}

static struct perch_error *examine_placeholders(const struct machine *machine,
						struct health_finding *unsampled)
{
	size_t count = MIN(machine->lane.periods.count, machine->recording->events.count);
	/* Of each event as it is shown: with those of the other kinds of core. */
	AUTO(memory_release) struct event_periods *shown = NEED(calloc(count + 1, sizeof(*shown)));

	for (size_t i = 0; i < count; i++)
		event_periods_add(
			&shown[event_as_shown(machine->recording->events.items[i])->index],
			&machine->lane.periods.items[i]);
	struct event_periods worst = shown[0];
	double worst_share = 0;

	for (size_t i = 0; i < count; i++) {
		struct event_periods periods = shown[i];
		double share = 0;

		for (size_t cause = 0; cause < COUNT_OF(periods.unsampled); cause++)
			share += (double)periods.unsampled[cause] / (double)MAX(periods.all, 1);
		if (share > worst_share) {
			worst = periods;
			worst_share = share;
		}
	}
	unsampled->out_of = worst.all;
	for (size_t cause = 0; cause < COUNT_OF(worst.unsampled); cause++)
		TRY(add_cause(unsampled,
			      (struct health_cause){ .text = unsampled_explanation(cause),
						     .count = worst.unsampled[cause] }));
	return NULL;
}

static struct perch_error *examine_omissions(const struct machine *machine,
					     struct health_finding *finding)
{
	for (size_t i = 0; i < OMISSIONS; i++)
		if (omission_explanation(i))
			TRY(add_cause(finding,
				      (struct health_cause){ .text = omission_explanation(i),
							     .count = machine->omissions[i] }));
	return NULL;
}

static struct perch_error *examine_names(const struct machine *machine,
					 struct health_finding *unnamed)
{
	const struct resolver *resolver = &machine->resolver;
	const struct frames *frames = &resolver->frames;
	AUTO(map_release) struct map positions = {};

	for (size_t i = 0; i < frames->all.count; i++) {
		const struct frame *frame = &frames->all.items[i];
		struct dso *dso = frame->dso;
		uint64_t hits = frame->is_named ? frames->hits[HIT_ANYWHERE].items[i] : 0;

		unnamed->out_of += hits;
		if (!hits || symbol_is_named(frame->symbol))
			continue;
		struct health_cause cause = { .text = why_unmapped(resolver, frame),
					      .count = hits };

		if (dso)
			cause = (struct health_cause){ .subject = dso->long_name,
						       .text = dso_why_nameless(dso),
						       .count = hits };
		if (dso && text_equals(cause.text, jit_unlisted))
			cause.text = language_why_nameless(dso, were_runtimes_read(machine));
		if (dso && dso->key.kind == DSO_JIT && machine->options.is_native_only &&
		    were_runtimes_read(machine))
			cause.text = "the recording has the names of this generated code, but not "
				     "its instructions; 'perch report' shows them";
		/* A stripped C library leaves the start of every thread nameless. */
		if (dso && text_after(dso->short_name, "libc.so"))
			cause.ordinary = frames->hits[HIT_NEAR_ROOT].items[i];
		TRY(merge_cause(unnamed, &positions, cause));
	}
	return NULL;
}

static struct perch_error *examine_lines(const struct frames *frames,
					 struct health_finding *unlocated)
{
	AUTO(map_release) struct map positions = {};

	for (size_t i = 0; i < frames->all.count; i++) {
		const struct frame *frame = &frames->all.items[i];
		struct dso *dso = frame->dso;
		uint64_t hits = frames->hits[HIT_ANYWHERE].items[i];
		struct elf_file *binary;

		if (!hits || !frame->is_located || !symbol_is_named(frame->symbol) || !dso ||
		    dso->key.kind != DSO_FILE)
			continue;
		unlocated->out_of += hits;
		if ((frame->source.count && frame->source.items->file) ||
		    text_equals(frame->symbol->name, "_start")) /* never has any */
			continue;
		TRY(dso_binary(dso, &binary));
		TRY(merge_cause(unlocated, &positions,
				(struct health_cause){
					.subject = dso->long_name,
					.text = dso_why_no_lines(dso)
							?: "it has no debug information there",
					.count = hits,
					.ordinary = binary ? hits : 0 }));
	}
	return NULL;
}

static int compare_causes(const void *left, const void *right)
{
	const struct health_cause *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: strcmp(a->subject ?: a->text, b->subject ?: b->text);
}

struct perch_error *health_examine(struct machine *machine, struct health *health)
{
	lanes_gather(machine);
	health->is_live = machine->options.is_live;
	health->recording = machine->recording->state;
	health->samples = machine->lane.sample_count;
	health->throttles = machine->losses.throttles;
	TRY(examine_losses(machine, &health->findings[AILMENT_LOST]));
	TRY(examine_placeholders(machine, &health->findings[AILMENT_UNSAMPLED]));
	TRY(examine_omissions(machine, &health->omissions));
	TRY(examine_cuts(machine, &health->findings[AILMENT_CUT]));
	TRY(examine_names(machine, &health->findings[AILMENT_UNNAMED]));
	TRY(examine_lines(&machine->resolver.frames, &health->findings[AILMENT_UNLOCATED]));
	for (size_t i = 0; i < AILMENTS; i++)
		vec_sort(&health->findings[i].causes, compare_causes);
	return NULL;
}

void health_release(struct health *health)
{
	for (size_t i = 0; i < AILMENTS; i++)
		vec_release(&health->findings[i].causes);
	vec_release(&health->omissions.causes);
}

/* Every exec leaves a few stacks that nothing explains, so a handful matters only among few. */
static bool is_notable(uint64_t count, uint64_t out_of)
{
	return count >= HANDFUL ? count * 100 >= out_of : count * 4 >= out_of;
}

static void warn_of(const struct machine_options *options, enum ailment ailment,
		    const struct health_finding *finding)
{
	static const char *const phrases[AILMENTS] = {
		[AILMENT_LOST] = "samples were lost",
		[AILMENT_UNSAMPLED] = "the CPU time went unsampled",
		[AILMENT_CUT] = "stacks are cut",
		[AILMENT_UNNAMED] = "frames have no name",
		[AILMENT_UNLOCATED] = "user frames lack their lines and inline frames",
	};
	const struct notes *notes = options->notes;
	bool shows_all = notes_want(notes, NOTE_DETAIL);
	bool skips_ordinary = !shows_all && !(ailment == AILMENT_UNLOCATED && options->shows_lines);
	uint64_t left = 0;
	size_t shown = 0;

	vec_for_each(cause, &finding->causes)
		left += cause->count - (skips_ordinary ? cause->ordinary : 0);
	vec_for_each(cause, &finding->causes) {
		uint64_t unusual = cause->count - (skips_ordinary ? cause->ordinary : 0);

		if (unusual < cause->count && !is_notable(unusual, finding->out_of))
			continue;
		if (!shows_all && !is_notable(left, finding->out_of) && ailment != AILMENT_LOST)
			return;
		if (!shows_all && shown++ == CAUSES_SHOWN) {
			note(notes, NOTE_WARNING, "another %.1f%% of %s; -v gives each cause",
			     100.0 * left / finding->out_of, phrases[ailment]);
			return;
		}
		if (ailment == AILMENT_UNSAMPLED)
			note(notes, NOTE_WARNING, "part of %s (%.1f%%): %s", phrases[ailment],
			     100.0 * cause->count / finding->out_of, cause->text);
		else
			note(notes, NOTE_WARNING, "%" PRIu64 " of %" PRIu64 " %s (%.1f%%): %s%s%s",
			     cause->count, finding->out_of, phrases[ailment],
			     100.0 * cause->count / finding->out_of, cause->subject ?: "",
			     cause->subject ? ": " : "", cause->text);
		left -= unusual;
	}
}

/* The evaluator's name is right, and says nothing of the program. */
static void hint_at_python(const struct machine *machine)
{
	const struct frames *frames = &machine->resolver.frames;
	uint64_t hits = 0;

	if (were_runtimes_read(machine) || has_stacks_by_perch(machine) ||
	    machine->options.is_native_only || machine->resolver.jits.entries.count)
		return;
	for (size_t i = 0; i < frames->all.count; i++)
		if (frames->hits[HIT_ANYWHERE].items[i] && frames->all.items[i].symbol &&
		    runtime_is_python_evaluator(frames->all.items[i].symbol->name))
			hits += frames->hits[HIT_ANYWHERE].items[i];
	if (hits >= HANDFUL && hits * 20 >= machine->lane.sample_count)
		note(machine->options.notes, machine->options.is_live ? NOTE_WARNING : NOTE_INFO,
		     "the profile shows Python's interpreter, but not the functions that it ran; "
		     "to get those, have perch take stacks with --call-graph dwarf");
}

void health_warn(struct machine *machine)
{
	const struct notes *notes = machine->options.notes;
	AUTO(health_release) struct health health = {};
	AUTO(error_release) struct perch_error *failure = health_examine(machine, &health);

	if (failure) {
		note(notes, NOTE_WARNING, "cannot check the profile: %s", failure->message);
		return;
	}
	for (size_t i = AILMENT_LOST + machine->options.is_live; i < AILMENTS; i++)
		warn_of(&machine->options, i, &health.findings[i]);
	hint_at_python(machine);
	/* A live session counts the processes that it lost by itself. */
	vec_for_each(cause, &health.omissions.causes)
		if (!machine->options.is_live ||
		    cause->text != omission_explanation(OMISSION_LET_GO))
			note(notes, NOTE_WARNING, "the profile is incomplete: %s", cause->text);
	if (machine->options.is_live)
		return;
	if (!health.samples)
		note(notes, NOTE_WARNING, "the recording has no samples");
	if (health.throttles)
		note(notes, NOTE_WARNING,
		     "the kernel throttled sampling %" PRIu64
		     " time%s, so busy moments are under-counted; record with a lower -F",
		     health.throttles, health.throttles == 1 ? "" : "s");
	if (machine->lane.periods_overflow)
		note(notes, NOTE_WARNING,
		     "the periods add up to more than 2^64, so totals and shares may be wrong; the "
		     "recording is probably damaged");
	if (machine->deltas.unusable)
		note(notes, NOTE_WARNING,
		     "%" PRIu64 " counter values ran backwards or belong to no event, so some "
		     "periods may be wrong; records were probably lost",
		     machine->deltas.unusable);
}

/* The samples themselves leave no trace, but those taken just beside them do. */
void health_warn_of_hook(struct machine *machine)
{
	static const char *const neighbours[] = { "__sys_bpf", "__do_sys_bpf", "trace_call_bpf",
						  "kprobe_perf_func", "perf_trace_run_bpf_submit" };
	const struct frames *frames = &machine->resolver.frames;
	uint64_t hits = 0;

	lanes_gather(machine);
	for (size_t i = 0; i < frames->all.count; i++) {
		const struct frame *frame = &frames->all.items[i];

		for (size_t k = 0;
		     frame_is_in_kernel(frame) && frame->symbol && k < COUNT_OF(neighbours); k++)
			if (text_equals(frame->symbol->name, neighbours[k]))
				hits += frames->hits[HIT_ANYWHERE].items[i];
	}
	if (hits >= HANDFUL && hits * 500 >= machine->lane.sample_count)
		note(machine->options.notes, NOTE_WARNING,
		     "the time in BPF maps and kprobe programs is missing, as the kernel drops "
		     "those "
		     "samples while perch is ready to read Python's frames; give --no-runtimes");
}
