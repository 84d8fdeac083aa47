#include "machine/machine.h"

#include <time.h>

#include "base/memory.h"
#include "data/clock_reference.h"
#include "machine/frameless.h"
#include "machine/health.h"
#include "machine/skid.h"
#include "machine/state.h"
#include "symbol/callees.h"
#include "symbol/embedded.h"

enum {
	SAMPLES_PER_PRELOAD = 1024,
	ROOT_FRAMES = 3 /* as many as glibc puts above main() */
};

const struct machine_sink machine_only_frames = {};

struct symbols_options machine_naming(const struct recording *recording, const struct notes *notes)
{
	const struct features *features = &recording->features;
	struct cursor names = features_cursor(features, FEATURE_PERCH);
	struct symbols_options naming = {
		.kernel_release = features_text(features, FEATURE_OSRELEASE),
		.machine = features_text(features, FEATURE_ARCH),
		.hostname = features_text(features, FEATURE_HOSTNAME),
		.embedded = { names.pos, cursor_left(&names) },
		.ended_by = recording->modified,
		.notes = notes,
	};

	features_any_clock(features, &naming.clock.sample_ns, &naming.clock.wall_ns);
	return naming;
}

struct perch_error *machine_new(const struct machine_options *options,
				const struct recording *recording, struct symbols *symbols,
				struct machine **made)
{
	AUTO(machine_release)
	struct machine *machine = NEED(aligned_alloc(_Alignof(struct machine), sizeof(*machine)));
	const char *machine_name = features_text(&recording->features, FEATURE_ARCH);

	memory_populate(machine, sizeof(*machine));
	memset(machine, 0, sizeof(*machine));
	machine->options = *options;
	/* A stream may tell of a dso after its samples. */
	machine->options.loads_lines_ahead &= !recording->is_stream && !options->is_live;
	machine->recording = recording;
	machine->resolver.symbols = symbols;
	machine->resolver.is_64_bit = machine_name && strstr(machine_name, "64");
	machine->resolver.prefetches_kernel = !options->without_names && !options->is_live;
	machine->resolver.merges_unmapped = options->merges_unmapped;
	features_monotonic_clock(&recording->features, &machine->resolver.jit_clock.sample_ns,
				 &machine->resolver.jit_clock.monotonic_ns);
	machine->unwinder.resolver = &machine->resolver;
	machine->unwinder.arch = arch_from_name(machine_name);
	TRY(resolver_add_build_ids(&machine->resolver,
				   features_cursor(&recording->features, FEATURE_BUILD_ID)));
	*made = TAKE(machine);
	return NULL;
}

void machine_free(struct machine *machine)
{
	preload_release(&machine->preload);
	deltas_release(&machine->deltas);
	deferred_release(&machine->deferred);
	unwinder_release(&machine->unwinder);
	callchain_release(&machine->callchain);
	cuts_release(&machine->cuts);
	folds_release(&machine->folds);
	map_release(&machine->gap_marks);
	map_release(&machine->cgroup_paths);
	vec_release(&machine->periods);
	arena_release(&machine->arena);
	resolver_release(&machine->resolver);
	free(machine);
}

/* Builds profile->chain. If it is cut, *@mark is the frame that says why. */
static struct perch_error *build_callchain(struct machine *machine, const struct process *process,
					   const struct record *record,
					   const struct words *late_frames, frame_id *mark)
{
	struct frames *frames = &machine->resolver.frames;
	struct callchain *callchain = &machine->callchain;

	TRY(callchain_build(callchain, &machine->unwinder, process, record, late_frames));
	frames_hit_all(frames, callchain->frames.items, callchain->frames.count);
	for (size_t i = MAX(callchain->frames.count, ROOT_FRAMES + 1) - ROOT_FRAMES;
	     i < callchain->frames.count; i++)
		frames->root_hits.items[callchain->frames.items[i]]++;
	machine->callchain_count += callchain->frames.count || callchain->cut;
	machine->callerless_count += callchain->lacks_callers;
	if (likely(!callchain->cut))
		return NULL;

	size_t depth = callchain->frames.count;
	struct dso *last = depth ? frames->all.items[callchain->frames.items[depth - 1]].dso : NULL;

	return cuts_count(&machine->cuts, frames, callchain->cut, last, 1, mark);
}

static NEVER_INLINE struct perch_error *start_at_leaf(struct machine *machine,
						      const struct resolved_sample *sample)
{
	struct callchain *callchain = &machine->callchain;
	bool has_gap = false;
	frame_id mark;

	if (!(sample->record->event->attr.sample_type & PERF_SAMPLE_IP))
		return NULL;
	TRY(skid_undo(callchain, &machine->unwinder, sample->leaf, sample->record->sample.ip,
		      &has_gap));
	if (!has_gap)
		return NULL;
	TRY(cuts_count(&machine->cuts, &machine->resolver.frames, CUT_SKID, NULL, !callchain->cut,
		       &mark));
	return callchain_splice(callchain, 1, 0, mark, 0);
}

static struct perch_error *add_callchain(struct machine *machine, struct resolved_sample *sample,
					 const struct process *process,
					 const struct words *late_frames)
{
	struct callchain *callchain = &machine->callchain;
	size_t limit = machine->options.max_stack ?: SIZE_MAX;
	frame_id mark = 0;

	TRY(build_callchain(machine, process, sample->record, late_frames, &mark));
	if (callchain->frames.count && unlikely(callchain->frames.items[0] != sample->leaf) &&
	    machine->options.marks_cuts)
		TRY(start_at_leaf(machine, sample));
	if (unlikely(callchain->cut) && !callchain->frames.count) {
		TRY(vec_push(&callchain->frames, sample->leaf));
		TRY(vec_push(&callchain->addresses, sample->record->sample.ip));
	}
	if (unlikely(callchain->cut) && machine->options.marks_cuts) {
		TRY(vec_push(&callchain->frames, mark));
		TRY(vec_push(&callchain->addresses, 0));
	}
	sample->depth = MIN(callchain->frames.count, limit);
	sample->lacks_callers = callchain->lacks_callers;
	sample->frames = callchain->frames.items;
	sample->addresses = callchain->addresses.items;
	return NULL;
}

/* The leaf is the same in a view that shows no stacks, so then its caller is found for this alone.
 */
static NEVER_INLINE struct perch_error *decide_folds(struct machine *machine,
						     struct resolved_sample *sample,
						     const struct process *process)
{
	struct frames *frames = &machine->resolver.frames;
	struct callchain *callchain = &machine->callchain;

	if (!machine->options.with_stacks) {
		TRY(folds_meet_frames(&machine->folds, frames));
		if (!machine->folds.is_folded.items[sample->leaf])
			return NULL;
		TRY(callchain_build(callchain, &machine->unwinder, process, sample->record, NULL));
	}
	bool starts_at_leaf = callchain->frames.count && callchain->frames.items[0] == sample->leaf;

	TRY(folds_decide(&machine->folds, frames, callchain->frames.items,
			 callchain->frames.count));
	if (starts_at_leaf)
		sample->leaf = callchain->frames.items[0];
	return NULL;
}

static bool is_runnable(const struct record *record)
{
	return record->misc & MISC_RUNNABLE && record->event->is_wait;
}

static NEVER_INLINE struct perch_error *add_runnable_frame(struct machine *machine,
							   struct resolved_sample *sample)
{
	static const struct symbol symbol = { .name = "[runnable]" };
	struct frame frame = { .symbol = &symbol,
			       .cpumode = PERF_RECORD_MISC_USER,
			       .is_named = true,
			       .is_located = true };
	struct callchain *callchain = &machine->callchain;

	if (!machine->has_runnable_frame)
		TRY(frames_add(&machine->resolver.frames, &frame, &machine->runnable_frame));
	machine->has_runnable_frame = true;
	sample->leaf = machine->runnable_frame;
	if (!machine->options.with_stacks)
		return NULL;
	TRY(callchain_splice(callchain, 0, 0, sample->leaf, 0));
	sample->depth = MIN(callchain->frames.count, machine->options.max_stack ?: SIZE_MAX);
	sample->frames = callchain->frames.items;
	sample->addresses = callchain->addresses.items;
	return NULL;
}

/* Gives the sink one sample for each of @deltas. @sample has its record and task. */
static ALWAYS_INLINE struct perch_error *deliver(struct machine *machine,
						 struct resolved_sample *sample,
						 const struct process *process,
						 const struct delta *deltas, size_t delta_count,
						 const struct words *late_frames,
						 const struct machine_sink *sink)
{
	const struct record *record = sample->record;
	uint32_t tag = resolver_tag(&machine->resolver, process, record_cpumode(record));

	__builtin_prefetch(resolver_set(&machine->resolver, sample->record->likely_next_ip, tag));
	TRY(resolver_tagged_frame(&machine->resolver, process, tag, record->sample.ip,
				  &sample->leaf));
	if (machine->options.with_stacks)
		TRY(add_callchain(machine, sample, process, late_frames));
	if (unlikely(machine->folds.are_known))
		TRY(decide_folds(machine, sample, process));
	if (unlikely(is_runnable(sample->record)))
		TRY(add_runnable_frame(machine, sample));
	if (!sample->depth && sample->record->event->attr.sample_type & PERF_SAMPLE_IP)
		frames_hit(&machine->resolver.frames, sample->leaf);
	for (size_t i = 0; sink->sample && i < delta_count; i++) {
		sample->event = deltas[i].event;
		sample->period = deltas[i].period;
		if (unlikely(__builtin_add_overflow(machine->period_sum, sample->period,
						    &machine->period_sum)))
			machine->periods_overflow = true;
		TRY(sink->sample(sink->context, sample));
	}
	return NULL;
}

/* @late is the record that brings their user frames, or NULL if none will come. */
static struct perch_error *stop_waiting(struct machine *machine, waiting_samples *waiting,
					const struct record_deferred *late,
					const struct machine_sink *sink)
{
	if (!waiting)
		return NULL;
	vec_for_each(held, waiting) {
		struct resolved_sample sample = { .record = &held->record, .task = held->task };
		bool matches = late && late->cookie == held->cookie;
		struct thread *thread;

		TRY(threads_get(&machine->resolver.threads, held->record.sample.pid,
				held->record.sample.tid, &thread));
		TRY(deliver(machine, &sample, thread->process, held->deltas, held->delta_count,
			    matches ? &late->callchain : NULL, sink));
	}
	waiting_samples_clear(waiting);
	return NULL;
}

/* For an event's first sample, and for placeholders. */
static NEVER_INLINE struct perch_error *meet_period(struct machine *machine,
						    const struct record *record)
{
	const struct sample *sample = &record->sample;
	size_t index = record->event->index;

	TRY(vec_resize(&machine->periods, MAX(machine->periods.count, index + 1)));
	if (sample->pid == PLACEHOLDER_PID)
		machine->periods.items[index]
			.unsampled[MIN(sample->ip - PLACEHOLDER_ADDRESS, UNSAMPLED_CAUSES)] +=
			sample->period;
	return NULL;
}

static ALWAYS_INLINE struct perch_error *meet_sample(struct machine *machine,
						     const struct record *record,
						     struct thread **thread)
{
	struct threads *threads = &machine->resolver.threads;

	if (unlikely(record->event->index >= machine->periods.count ||
		     record->sample.pid == PLACEHOLDER_PID))
		TRY(meet_period(machine, record));
	machine->periods.items[record->event->index].all += record->sample.period;
	if (++machine->sample_count % SAMPLES_PER_PRELOAD == 0 &&
	    machine->options.loads_lines_ahead)
		TRY(preload_more(&machine->preload, &machine->resolver.frames));
	resolver_set_time(&machine->resolver, record->sample.time);
	TRY(threads_get(threads, record->sample.pid, record->sample.tid, thread));
	if (unlikely((*thread)->process->may_be_in_exec) &&
	    record_cpumode(record) == PERF_RECORD_MISC_USER)
		threads_end_exec(threads, (*thread)->process);
	return NULL;
}

struct perch_error *machine_unwind(struct machine *machine, const struct record *record,
				   struct words *unwound)
{
	struct callchain *callchain = &machine->callchain;
	struct thread *thread;
	frame_id mark;

	TRY(meet_sample(machine, record, &thread));
	TRY(build_callchain(machine, thread->process, record, NULL, &mark));
	TRY(callchain_store(callchain, &machine->resolver.frames));
	*unwound =
		(struct words){ .items = callchain->words.items, .count = callchain->words.count };
	return NULL;
}

static bool must_wait(const struct machine *machine, const struct record *record)
{
	return machine->options.with_stacks && callchain_is_deferred(&record->sample.callchain);
}

/* One that has counter values, or must wait for its user frames. */
static NEVER_INLINE struct perch_error *feed_unusual_sample(struct machine *machine,
							    const struct record *record,
							    struct thread *thread,
							    const struct machine_sink *sink)
{
	const struct sample *fields = &record->sample;
	struct delta own = { record->event, fields->period }, *deltas = &own;
	size_t delta_count = 1;

	if (record->event->attr.sample_type & PERF_SAMPLE_READ) {
		TRY(deltas_take(&machine->deltas, machine->recording, record, thread));
		deltas = machine->deltas.latest.items;
		delta_count = machine->deltas.latest.count;
		if (!delta_count)
			return NULL;
	}
	if (must_wait(machine, record)) {
		waiting_samples *waiting = deferred_of(&machine->deferred, fields->tid);

		if (waiting && waiting->count == DEFERRED_LIMIT)
			TRY(stop_waiting(machine, waiting, NULL, sink));
		return deferred_hold(&machine->deferred, record, thread->task, deltas, delta_count);
	}
	struct resolved_sample sample = { .record = record, .task = thread->task };

	return deliver(machine, &sample, thread->process, deltas, delta_count, NULL, sink);
}

static struct perch_error *feed_sample(struct machine *machine, const struct record *record,
				       const struct machine_sink *sink)
{
	struct thread *thread;

	TRY(meet_sample(machine, record, &thread));
	if (unlikely(!thread->task) && sink->sample)
		TRY(threads_make_task(&machine->resolver.threads, thread));
	if (unlikely(record->event->attr.sample_type & PERF_SAMPLE_READ ||
		     must_wait(machine, record)))
		return feed_unusual_sample(machine, record, thread, sink);

	struct resolved_sample sample = { .record = record, .task = thread->task };
	struct delta own = { record->event, record->sample.period };

	return deliver(machine, &sample, thread->process, &own, 1, NULL, sink);
}

static void count_lost_samples(struct recorded_losses *losses, const struct record *record)
{
	const unsigned filtered_by_bpf = 1U << 15;

	if (record->misc & filtered_by_bpf)
		return;
	/* A recorder's summary belongs to no thread. */
	if (record->sample.time && record->sample.tid > 0)
		losses->in_hardware += record->lost.count;
	else
		losses->in_summary += record->lost.count;
}

static void take_loss(struct machine *machine, const struct record *record)
{
	struct resolver *resolver = &machine->resolver;

	if (record->misc & MISC_MAP_GAP) {
		threads_begin_gap(&resolver->threads, record->lost.id);
		return;
	}
	machine->losses.in_rings += record->lost.count;
	if (!resolver->marks_gaps)
		threads_forget_floods(&resolver->threads);
}

static struct perch_error *add_cgroup(struct machine *machine, const struct record_cgroup *cgroup)
{
	char *path = NEED(arena_strdup(&machine->arena, cgroup->path));

	NEED(map_entry(&machine->cgroup_paths, cgroup->id))->pointer = path;
	return NULL;
}

static struct perch_error *apply(struct machine *machine, const struct record *record,
				 const struct machine_sink *sink)
{
	struct resolver *resolver = &machine->resolver;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		resolver->jit_clock.is_monotonic = record->event &&
						   record->event->attr.use_clockid &&
						   record->event->attr.clockid == CLOCK_MONOTONIC;
		TRY(resolver_map(resolver, record));
		machine->folds.are_known |=
			resolver->last_mapped && dso_knows_callees(resolver->last_mapped);
		return NULL;
	case PERF_RECORD_KSYMBOL:
		return resolver_ksymbol(resolver, &record->ksymbol);
	case PERF_RECORD_HEADER_BUILD_ID:
		return resolver_add_build_ids(resolver,
					      cursor_over(record->bytes.data, record->bytes.size,
							  record->is_still_foreign));
	case PERF_RECORD_COMM:
		if (omission_of(record) == OMISSIONS)
			return threads_rename(&resolver->threads, record);
		machine->omissions[omission_of(record)]++;
		return NULL;
	case PERF_RECORD_FORK:
		return threads_fork(&resolver->threads, record);
	case PERF_RECORD_EXIT:
		TRY(stop_waiting(machine, deferred_of(&machine->deferred, record->task.tid), NULL,
				 sink));
		deferred_forget(&machine->deferred, record->task.tid);
		return resolver_exit(resolver, record);
	case PERF_RECORD_CALLCHAIN_DEFERRED:
		return stop_waiting(machine, deferred_of(&machine->deferred, record->sample.tid),
				    &record->deferred, sink);
	case PERF_RECORD_CGROUP:
		return add_cgroup(machine, &record->cgroup);
	case PERF_RECORD_LOST:
		take_loss(machine, record);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		count_lost_samples(&machine->losses, record);
		return NULL;
	case PERF_RECORD_THROTTLE:
		machine->losses.throttles++;
		return NULL;
	default:
		return NULL;
	}
}

/* The thread that a record is about: most name it, and the others have it in their trailer. */
static struct record_thread subject_of(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return (struct record_thread){ record->mmap.pid, record->mmap.tid };
	case PERF_RECORD_COMM:
		return (struct record_thread){ record->comm.pid, record->comm.tid };
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return (struct record_thread){ record->task.pid, record->task.tid };
	case PERF_RECORD_READ:
		return (struct record_thread){ record->read.pid, record->read.tid };
	case PERF_RECORD_NAMESPACES:
		return (struct record_thread){ record->namespaces.pid, record->namespaces.tid };
	default:
		return (struct record_thread){ record->sample.pid, record->sample.tid };
	}
}

static NEVER_INLINE struct perch_error *feed_other(struct machine *machine,
						   const struct record *record,
						   const struct machine_sink *sink)
{
	const struct task *task = NULL;

	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_MMAP2)
		symbols_note_time(machine->resolver.symbols, record->sample.time);
	TRY(apply(machine, record, sink));
	if (!sink->record)
		return NULL;

	struct record_thread subject = subject_of(record);

	if (record->type < PERF_RECORD_TOOL_FIRST && subject.tid != -1)
		TRY(machine_task(machine, subject.pid, subject.tid, &task));
	return sink->record(sink->context, record, task);
}

struct perch_error *machine_feed(struct machine *machine, const struct record *record,
				 const struct machine_sink *sink)
{
	if (unlikely(record->type != PERF_RECORD_SAMPLE))
		return feed_other(machine, record, sink);
	return record->event ? feed_sample(machine, record, sink) : NULL;
}

static struct perch_error *find_gaps(struct machine *machine)
{
	struct frameless_options options = {
		.callchain_count = machine->callchain_count,
		.callerless_count =
			health_explain_callerless(machine) ? machine->callerless_count : 0,
		.with_leaves = !machine->unwinder.has_other_chains &&
			       machine->callchain_count >= machine->sample_count,
	};

	if (!machine->callchain_count || machine->options.without_names)
		return NULL;
	return frameless_find(&machine->unwinder, &options, &machine->cuts, &machine->gap_marks);
}

struct perch_error *machine_finish(struct machine *machine, const struct machine_sink *sink)
{
	vec_for_each(entry, &machine->deferred.by_tid.entries)
		TRY(stop_waiting(machine, entry->pointer, NULL, sink));
	frames_count_hits(&machine->resolver.frames);
	TRY(find_gaps(machine));
	memory_discard(machine->resolver.cache, sizeof(machine->resolver.cache));
	return preload_finish(&machine->preload, &machine->resolver.frames);
}

/* Nothing says whose address it is, so the maps decide, or else its top bit. */
static struct perch_error *place_of(struct resolver *resolver, const struct task *task,
				    uint64_t address, struct sampled_address *place)
{
	struct thread *thread;

	TRY(threads_get(&resolver->threads, task->pid, task->tid, &thread));
	*place = (struct sampled_address){ .process = thread->process,
					   .address = address,
					   .cpumode = PERF_RECORD_MISC_USER };
	if (!resolver_mapping(resolver, place->process, PERF_RECORD_MISC_USER, address) &&
	    (address >> 63 || resolver_mapping(resolver, NULL, PERF_RECORD_MISC_KERNEL, address)))
		place->cpumode = PERF_RECORD_MISC_KERNEL;
	return NULL;
}

struct perch_error *machine_frame_at(struct machine *machine, const struct resolved_sample *sample,
				     uint64_t address, frame_id *id)
{
	struct sampled_address place;

	TRY(place_of(&machine->resolver, sample->task, address, &place));
	return resolver_frame(&machine->resolver, place, id);
}

struct perch_error *machine_peek(struct machine *machine, const struct resolved_sample *sample,
				 uint64_t address, struct frame *named)
{
	struct sampled_address place;
	uint64_t expiry;

	TRY(place_of(&machine->resolver, sample->task, address, &place));
	TRY(resolver_locate(&machine->resolver, &place, named, &expiry));
	return frame_look_up(named, FRAME_SYMBOL);
}

struct dso *machine_last_mapped(const struct machine *machine)
{
	return machine->resolver.last_mapped;
}

struct perch_error *machine_file_of(struct machine *machine, const struct record *record,
				    struct dso **dso)
{
	return resolver_file_of(&machine->resolver, record, dso);
}

struct perch_error *machine_task(struct machine *machine, int32_t pid, int32_t tid,
				 const struct task **task)
{
	struct thread *thread;

	TRY(threads_get(&machine->resolver.threads, pid, tid, &thread));
	if (!thread->task)
		TRY(threads_make_task(&machine->resolver.threads, thread));
	*task = thread->task;
	return NULL;
}

const char *machine_last_name(const struct machine *machine, int32_t tid)
{
	return threads_last_name(&machine->resolver.threads, tid);
}

const char *machine_cgroup_path(const struct machine *machine, uint64_t id)
{
	const struct map_entry *entry = map_find(&machine->cgroup_paths, id);

	return entry ? entry->pointer : NULL;
}

size_t machine_task_count(const struct machine *machine)
{
	return machine->resolver.threads.task_count;
}

size_t machine_frame_count(const struct machine *machine)
{
	return machine->resolver.frames.all.count;
}

const struct frame *machine_frame(const struct machine *machine, frame_id id)
{
	return &machine->resolver.frames.all.items[id];
}

bool machine_gap_above(const struct machine *machine, frame_id id, frame_id *mark)
{
	const struct map_entry *entry = map_find(&machine->gap_marks, id);

	if (entry)
		*mark = entry->number;
	return entry;
}

struct perch_error *machine_name_frame(struct machine *machine, frame_id id,
				       enum frame_detail detail)
{
	return frame_look_up(&machine->resolver.frames.all.items[id], detail);
}

struct perch_error *machine_name_frames(struct machine *machine, enum frame_detail detail)
{
	return frames_look_up(&machine->resolver.frames, detail);
}

struct perch_error *machine_store_names(struct machine *machine, enum frame_detail detail,
					struct features *features)
{
	AUTO(bytes_release) struct bytes section = {};

	TRY(machine_name_frames(machine, detail));
	TRY(folds_study_calls(&machine->resolver.frames));
	TRY(symbols_store(machine->resolver.symbols, detail == FRAME_SOURCE, &section));
	return features_take(features, FEATURE_PERCH, &section);
}

uint64_t machine_lost_samples(const struct machine *machine)
{
	const struct recorded_losses *losses = &machine->losses;

	return MAX(losses->in_rings, losses->in_summary) + losses->in_hardware;
}
