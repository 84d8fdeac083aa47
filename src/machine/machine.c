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

const struct profile_sink profile_only_frames = {};

struct symbols_options profile_naming(const struct recording *recording, const struct notes *notes)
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

struct perch_error *profile_new(const struct profile_options *options,
				const struct recording *recording, struct symbols *symbols,
				struct profile **made)
{
	AUTO(profile_release)
	struct profile *profile = NEED(aligned_alloc(_Alignof(struct profile), sizeof(*profile)));
	const char *machine_name = features_text(&recording->features, FEATURE_ARCH);

	memory_populate(profile, sizeof(*profile));
	memset(profile, 0, sizeof(*profile));
	profile->options = *options;
	/* A stream may tell of an object after its samples. */
	profile->options.loads_lines_ahead &= !recording->is_stream && !options->is_live;
	profile->recording = recording;
	profile->machine.symbols = symbols;
	profile->machine.is_64_bit = machine_name && strstr(machine_name, "64");
	profile->machine.prefetches_kernel = !options->without_names && !options->is_live;
	profile->machine.merges_unmapped = options->merges_unmapped;
	features_monotonic_clock(&recording->features, &profile->machine.jit_clock.sample_ns,
				 &profile->machine.jit_clock.monotonic_ns);
	profile->unwinder.machine = &profile->machine;
	profile->unwinder.arch = machine_name ? arch_from_name(machine_name) : arch_of_host();
	TRY(machine_add_build_ids(&profile->machine,
				  features_cursor(&recording->features, FEATURE_BUILD_ID)));
	*made = TAKE(profile);
	return NULL;
}

void profile_free(struct profile *profile)
{
	preload_release(&profile->preload);
	deltas_release(&profile->deltas);
	deferred_release(&profile->deferred);
	unwinder_release(&profile->unwinder);
	chain_release(&profile->chain);
	cuts_release(&profile->cuts);
	folds_release(&profile->folds);
	map_release(&profile->gap_marks);
	map_release(&profile->cgroup_paths);
	vec_release(&profile->periods);
	arena_release(&profile->arena);
	machine_release(&profile->machine);
	free(profile);
}

/* Builds profile->chain. If it is cut, *@mark is the frame that says why. */
static struct perch_error *build_chain(struct profile *profile, const struct process *process,
				       const struct item *item, const struct words *late_frames,
				       frame_id *mark)
{
	struct frames *frames = &profile->machine.frames;
	struct chain *chain = &profile->chain;

	TRY(chain_build(chain, &profile->unwinder, process, item, late_frames));
	frames_hit_all(frames, chain->frames.items, chain->frames.count);
	for (size_t i = MAX(chain->frames.count, ROOT_FRAMES + 1) - ROOT_FRAMES;
	     i < chain->frames.count; i++)
		frames->root_hits.items[chain->frames.items[i]]++;
	profile->chain_count += chain->frames.count || chain->cut;
	profile->callerless_count += chain->lacks_callers;
	if (likely(!chain->cut))
		return NULL;

	size_t depth = chain->frames.count;
	struct object *last =
		depth ? frames->all.items[chain->frames.items[depth - 1]].object : NULL;

	return cuts_count(&profile->cuts, frames, chain->cut, last, 1, mark);
}

static NEVER_INLINE struct perch_error *start_at_leaf(struct profile *profile,
						      const struct profile_sample *sample)
{
	struct chain *chain = &profile->chain;
	bool has_gap = false;
	frame_id mark;

	if (!(sample->item->event->attr.sample_type & PERF_SAMPLE_IP))
		return NULL;
	TRY(skid_undo(chain, &profile->unwinder, sample->leaf, sample->item->record.sample.ip,
		      &has_gap));
	if (!has_gap)
		return NULL;
	TRY(cuts_count(&profile->cuts, &profile->machine.frames, CUT_SKID, NULL, !chain->cut,
		       &mark));
	return chain_splice(chain, 1, 0, mark, 0);
}

static struct perch_error *add_chain(struct profile *profile, struct profile_sample *sample,
				     const struct process *process, const struct words *late_frames)
{
	struct chain *chain = &profile->chain;
	size_t limit = profile->options.max_stack ?: SIZE_MAX;
	frame_id mark = 0;

	TRY(build_chain(profile, process, sample->item, late_frames, &mark));
	if (chain->frames.count && unlikely(chain->frames.items[0] != sample->leaf) &&
	    profile->options.marks_cuts)
		TRY(start_at_leaf(profile, sample));
	if (unlikely(chain->cut) && !chain->frames.count) {
		TRY(vec_push(&chain->frames, sample->leaf));
		TRY(vec_push(&chain->addresses, sample->item->record.sample.ip));
	}
	if (unlikely(chain->cut) && profile->options.marks_cuts) {
		TRY(vec_push(&chain->frames, mark));
		TRY(vec_push(&chain->addresses, 0));
	}
	sample->depth = MIN(chain->frames.count, limit);
	sample->lacks_callers = chain->lacks_callers;
	sample->frames = chain->frames.items;
	sample->addresses = chain->addresses.items;
	return NULL;
}

/* The leaf is the same in a view that shows no stacks, so then its caller is found for this alone.
 */
static NEVER_INLINE struct perch_error *decide_folds(struct profile *profile,
						     struct profile_sample *sample,
						     const struct process *process)
{
	struct frames *frames = &profile->machine.frames;
	struct chain *chain = &profile->chain;

	if (!profile->options.with_stacks) {
		TRY(folds_meet_frames(&profile->folds, frames));
		if (!profile->folds.is_folded.items[sample->leaf])
			return NULL;
		TRY(chain_build(chain, &profile->unwinder, process, sample->item, NULL));
	}
	bool starts_at_leaf = chain->frames.count && chain->frames.items[0] == sample->leaf;

	TRY(folds_decide(&profile->folds, frames, chain->frames.items, chain->frames.count));
	if (starts_at_leaf)
		sample->leaf = chain->frames.items[0];
	return NULL;
}

static bool is_runnable(const struct item *item)
{
	return item->record.misc & MISC_RUNNABLE && item->event->is_wait;
}

static NEVER_INLINE struct perch_error *add_runnable_frame(struct profile *profile,
							   struct profile_sample *sample)
{
	static const struct symbol symbol = { "[runnable]" };
	struct frame frame = { .symbol = &symbol,
			       .cpumode = PERF_RECORD_MISC_USER,
			       .is_named = true,
			       .is_located = true };
	struct chain *chain = &profile->chain;

	if (!profile->has_runnable_frame)
		TRY(frames_add(&profile->machine.frames, &frame, &profile->runnable_frame));
	profile->has_runnable_frame = true;
	sample->leaf = profile->runnable_frame;
	if (!profile->options.with_stacks)
		return NULL;
	TRY(chain_splice(chain, 0, 0, sample->leaf, 0));
	sample->depth = MIN(chain->frames.count, profile->options.max_stack ?: SIZE_MAX);
	sample->frames = chain->frames.items;
	sample->addresses = chain->addresses.items;
	return NULL;
}

/* Gives the sink one sample for each of @deltas. @sample has its item and task. */
static ALWAYS_INLINE struct perch_error *deliver(struct profile *profile,
						 struct profile_sample *sample,
						 const struct process *process,
						 const struct delta *deltas, size_t delta_count,
						 const struct words *late_frames,
						 const struct profile_sink *sink)
{
	const struct record *record = &sample->item->record;
	uint32_t tag = machine_tag(&profile->machine, process, record_cpumode(record));

	__builtin_prefetch(machine_set(&profile->machine, sample->item->likely_next_ip, tag));
	TRY(machine_tagged_frame(&profile->machine, process, tag, record->sample.ip,
				 &sample->leaf));
	if (profile->options.with_stacks)
		TRY(add_chain(profile, sample, process, late_frames));
	if (unlikely(profile->folds.are_known))
		TRY(decide_folds(profile, sample, process));
	if (unlikely(is_runnable(sample->item)))
		TRY(add_runnable_frame(profile, sample));
	if (!sample->depth && sample->item->event->attr.sample_type & PERF_SAMPLE_IP)
		frames_hit(&profile->machine.frames, sample->leaf);
	for (size_t i = 0; sink->sample && i < delta_count; i++) {
		sample->event = deltas[i].event;
		sample->period = deltas[i].period;
		if (unlikely(__builtin_add_overflow(profile->period_sum, sample->period,
						    &profile->period_sum)))
			profile->periods_overflow = true;
		TRY(sink->sample(sink->context, sample));
	}
	return NULL;
}

/* @late is the record that brings their user frames, or NULL if none will come. */
static struct perch_error *stop_waiting(struct profile *profile, waiting_samples *waiting,
					const struct record_deferred *late,
					const struct profile_sink *sink)
{
	if (!waiting)
		return NULL;
	vec_for_each(held, waiting) {
		struct profile_sample sample = { .item = &held->item, .task = held->task };
		bool matches = late && late->cookie == held->cookie;
		struct thread *thread;

		TRY(threads_get(&profile->machine.threads, held->item.record.sample.pid,
				held->item.record.sample.tid, &thread));
		TRY(deliver(profile, &sample, thread->process, held->deltas, held->delta_count,
			    matches ? &late->callchain : NULL, sink));
	}
	waiting_samples_clear(waiting);
	return NULL;
}

/* For an event's first sample, and for placeholders. */
static NEVER_INLINE struct perch_error *meet_period(struct profile *profile,
						    const struct item *item)
{
	const struct sample *sample = &item->record.sample;
	size_t index = item->event->index;

	TRY(vec_resize(&profile->periods, MAX(profile->periods.count, index + 1)));
	if (sample->pid == PLACEHOLDER_PID)
		profile->periods.items[index]
			.unsampled[MIN(sample->ip - PLACEHOLDER_ADDRESS, UNSAMPLED_CAUSES)] +=
			sample->period;
	return NULL;
}

static ALWAYS_INLINE struct perch_error *meet_sample(struct profile *profile,
						     const struct item *item,
						     struct thread **thread)
{
	const struct record *record = &item->record;
	struct threads *threads = &profile->machine.threads;

	if (unlikely(item->event->index >= profile->periods.count ||
		     record->sample.pid == PLACEHOLDER_PID))
		TRY(meet_period(profile, item));
	profile->periods.items[item->event->index].all += record->sample.period;
	if (++profile->sample_count % SAMPLES_PER_PRELOAD == 0 &&
	    profile->options.loads_lines_ahead)
		TRY(preload_more(&profile->preload, &profile->machine.frames));
	machine_set_time(&profile->machine, record->sample.time);
	TRY(threads_get(threads, record->sample.pid, record->sample.tid, thread));
	if (unlikely((*thread)->process->may_be_in_exec) &&
	    record_cpumode(record) == PERF_RECORD_MISC_USER)
		threads_end_exec(threads, (*thread)->process);
	return NULL;
}

struct perch_error *profile_unwind(struct profile *profile, const struct item *item,
				   struct words *callchain)
{
	struct chain *chain = &profile->chain;
	struct thread *thread;
	frame_id mark;

	TRY(meet_sample(profile, item, &thread));
	TRY(build_chain(profile, thread->process, item, NULL, &mark));
	TRY(chain_store(chain, &profile->machine.frames));
	*callchain = (struct words){ chain->words.items, chain->words.count };
	return NULL;
}

static bool must_wait(const struct profile *profile, const struct item *item)
{
	return profile->options.with_stacks && chain_is_deferred(&item->record.sample.callchain);
}

/* One that has counter values, or must wait for its user frames. */
static NEVER_INLINE struct perch_error *feed_unusual_sample(struct profile *profile,
							    const struct item *item,
							    struct thread *thread,
							    const struct profile_sink *sink)
{
	const struct sample *fields = &item->record.sample;
	struct delta own = { item->event, fields->period }, *deltas = &own;
	size_t delta_count = 1;

	if (item->event->attr.sample_type & PERF_SAMPLE_READ) {
		TRY(deltas_take(&profile->deltas, profile->recording, item, thread));
		deltas = profile->deltas.latest.items;
		delta_count = profile->deltas.latest.count;
		if (!delta_count)
			return NULL;
	}
	if (must_wait(profile, item)) {
		waiting_samples *waiting = deferred_of(&profile->deferred, fields->tid);

		if (waiting && waiting->count == DEFERRED_LIMIT)
			TRY(stop_waiting(profile, waiting, NULL, sink));
		return deferred_hold(&profile->deferred, item, thread->task, deltas, delta_count);
	}
	struct profile_sample sample = { .item = item, .task = thread->task };

	return deliver(profile, &sample, thread->process, deltas, delta_count, NULL, sink);
}

static struct perch_error *feed_sample(struct profile *profile, const struct item *item,
				       const struct profile_sink *sink)
{
	struct thread *thread;

	TRY(meet_sample(profile, item, &thread));
	if (unlikely(!thread->task) && sink->sample)
		TRY(threads_make_task(&profile->machine.threads, thread));
	if (unlikely(item->event->attr.sample_type & PERF_SAMPLE_READ || must_wait(profile, item)))
		return feed_unusual_sample(profile, item, thread, sink);

	struct profile_sample sample = { .item = item, .task = thread->task };
	struct delta own = { item->event, item->record.sample.period };

	return deliver(profile, &sample, thread->process, &own, 1, NULL, sink);
}

static void count_lost_samples(struct losses *losses, const struct record *record)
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

static void take_loss(struct profile *profile, const struct record *record)
{
	struct machine *machine = &profile->machine;

	if (record->misc & MISC_MAP_GAP) {
		threads_begin_gap(&machine->threads, record->lost.id);
		return;
	}
	profile->losses.in_rings += record->lost.count;
	if (!machine->marks_gaps)
		threads_forget_floods(&machine->threads);
}

static struct perch_error *add_cgroup(struct profile *profile, const struct record_cgroup *cgroup)
{
	char *path = NEED(arena_strdup(&profile->arena, cgroup->path));

	NEED(map_entry(&profile->cgroup_paths, cgroup->id))->pointer = path;
	return NULL;
}

static struct perch_error *apply(struct profile *profile, const struct item *item,
				 const struct profile_sink *sink)
{
	const struct record *record = &item->record;
	struct machine *machine = &profile->machine;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		machine->jit_clock.is_monotonic = item->event && item->event->attr.use_clockid &&
						  item->event->attr.clockid == CLOCK_MONOTONIC;
		TRY(machine_map(machine, record));
		profile->folds.are_known |=
			machine->last_mapped && object_knows_callees(machine->last_mapped);
		return NULL;
	case PERF_RECORD_KSYMBOL:
		return machine_ksymbol(machine, &record->ksymbol);
	case PERF_RECORD_HEADER_BUILD_ID:
		return machine_add_build_ids(machine,
					     cursor_over(record->bytes.data, record->bytes.size,
							 item->is_still_foreign));
	case PERF_RECORD_COMM:
		if (omission_of(record) == OMISSIONS)
			return threads_rename(&machine->threads, record);
		profile->omissions[omission_of(record)]++;
		return NULL;
	case PERF_RECORD_FORK:
		return threads_fork(&machine->threads, record);
	case PERF_RECORD_EXIT:
		TRY(stop_waiting(profile, deferred_of(&profile->deferred, record->task.tid), NULL,
				 sink));
		deferred_forget(&profile->deferred, record->task.tid);
		return machine_exit(machine, record);
	case PERF_RECORD_CALLCHAIN_DEFERRED:
		return stop_waiting(profile, deferred_of(&profile->deferred, record->sample.tid),
				    &record->deferred, sink);
	case PERF_RECORD_CGROUP:
		return add_cgroup(profile, &record->cgroup);
	case PERF_RECORD_LOST:
		take_loss(profile, record);
		return NULL;
	case PERF_RECORD_LOST_SAMPLES:
		count_lost_samples(&profile->losses, record);
		return NULL;
	case PERF_RECORD_THROTTLE:
		profile->losses.throttles++;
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

static NEVER_INLINE struct perch_error *feed_other(struct profile *profile, const struct item *item,
						   const struct profile_sink *sink)
{
	const struct task *task = NULL;

	if (item->record.type == PERF_RECORD_EXIT || item->record.type == PERF_RECORD_MMAP2)
		symbols_note_time(profile->machine.symbols, item->record.sample.time);
	TRY(apply(profile, item, sink));
	if (!sink->record)
		return NULL;

	struct record_thread subject = subject_of(&item->record);

	if (item->record.type < PERF_RECORD_TOOL_FIRST && subject.tid != -1)
		TRY(profile_task(profile, subject.pid, subject.tid, &task));
	return sink->record(sink->context, item, task);
}

struct perch_error *profile_feed(struct profile *profile, const struct item *item,
				 const struct profile_sink *sink)
{
	if (unlikely(item->record.type != PERF_RECORD_SAMPLE))
		return feed_other(profile, item, sink);
	return item->event ? feed_sample(profile, item, sink) : NULL;
}

static struct perch_error *find_gaps(struct profile *profile)
{
	struct frameless_options options = {
		.chain_count = profile->chain_count,
		.callerless_count =
			health_explain_callerless(profile) ? profile->callerless_count : 0,
		.with_leaves = !profile->unwinder.has_other_chains &&
			       profile->chain_count >= profile->sample_count,
	};

	if (!profile->chain_count || profile->options.without_names)
		return NULL;
	return frameless_find(&profile->unwinder, &options, &profile->cuts, &profile->gap_marks);
}

struct perch_error *profile_finish(struct profile *profile, const struct profile_sink *sink)
{
	vec_for_each(entry, &profile->deferred.by_tid.entries)
		TRY(stop_waiting(profile, entry->pointer, NULL, sink));
	frames_count_hits(&profile->machine.frames);
	TRY(find_gaps(profile));
	memory_discard(profile->machine.cache, sizeof(profile->machine.cache));
	return preload_finish(&profile->preload, &profile->machine.frames);
}

/* Nothing says whose address it is, so the maps decide, or else its top bit. */
static struct perch_error *place_of(struct machine *machine, const struct task *task,
				    uint64_t address, struct place *place)
{
	struct thread *thread;

	TRY(threads_get(&machine->threads, task->pid, task->tid, &thread));
	*place = (struct place){ thread->process, address, PERF_RECORD_MISC_USER };
	if (!machine_mapping(machine, place->process, PERF_RECORD_MISC_USER, address) &&
	    (address >> 63 || machine_mapping(machine, NULL, PERF_RECORD_MISC_KERNEL, address)))
		place->cpumode = PERF_RECORD_MISC_KERNEL;
	return NULL;
}

struct perch_error *profile_frame_at(struct profile *profile, const struct profile_sample *sample,
				     uint64_t address, frame_id *id)
{
	struct place place;

	TRY(place_of(&profile->machine, sample->task, address, &place));
	return machine_frame(&profile->machine, place, id);
}

struct perch_error *profile_peek(struct profile *profile, const struct profile_sample *sample,
				 uint64_t address, struct frame *named)
{
	struct place place;
	uint64_t expiry;

	TRY(place_of(&profile->machine, sample->task, address, &place));
	TRY(machine_locate(&profile->machine, &place, named, &expiry));
	return frame_look_up(named, FRAME_SYMBOL);
}

struct object *profile_last_mapped(const struct profile *profile)
{
	return profile->machine.last_mapped;
}

struct perch_error *profile_file_of(struct profile *profile, const struct record *record,
				    struct object **object)
{
	return machine_file_of(&profile->machine, record, object);
}

struct perch_error *profile_task(struct profile *profile, int32_t pid, int32_t tid,
				 const struct task **task)
{
	struct thread *thread;

	TRY(threads_get(&profile->machine.threads, pid, tid, &thread));
	if (!thread->task)
		TRY(threads_make_task(&profile->machine.threads, thread));
	*task = thread->task;
	return NULL;
}

const char *profile_last_name(const struct profile *profile, int32_t tid)
{
	return threads_last_name(&profile->machine.threads, tid);
}

const char *profile_cgroup_path(const struct profile *profile, uint64_t id)
{
	const struct map_entry *entry = map_find(&profile->cgroup_paths, id);

	return entry ? entry->pointer : NULL;
}

size_t profile_task_count(const struct profile *profile)
{
	return profile->machine.threads.task_count;
}

size_t profile_frame_count(const struct profile *profile)
{
	return profile->machine.frames.all.count;
}

const struct frame *profile_frame(const struct profile *profile, frame_id id)
{
	return &profile->machine.frames.all.items[id];
}

bool profile_gap_above(const struct profile *profile, frame_id id, frame_id *mark)
{
	const struct map_entry *entry = map_find(&profile->gap_marks, id);

	if (entry)
		*mark = entry->number;
	return entry;
}

struct perch_error *profile_name_frame(struct profile *profile, frame_id id,
				       enum frame_detail detail)
{
	return frame_look_up(&profile->machine.frames.all.items[id], detail);
}

struct perch_error *profile_name_frames(struct profile *profile, enum frame_detail detail)
{
	return frames_look_up(&profile->machine.frames, detail);
}

struct perch_error *profile_store_names(struct profile *profile, enum frame_detail detail,
					struct features *features)
{
	AUTO(bytes_release) struct bytes section = {};

	TRY(profile_name_frames(profile, detail));
	TRY(folds_study_calls(&profile->machine.frames));
	TRY(symbols_store(profile->machine.symbols, detail == FRAME_SOURCE, &section));
	return features_take(features, FEATURE_PERCH, &section);
}

uint64_t profile_lost_samples(const struct profile *profile)
{
	const struct losses *losses = &profile->losses;

	return MAX(losses->in_rings, losses->in_summary) + losses->in_hardware;
}
