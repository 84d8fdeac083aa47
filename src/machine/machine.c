#include "machine/machine.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/memory.h"
#include "data/clock_reference.h"
#include "data/framing.h"
#include "machine/frame_names.h"
#include "machine/frameless.h"
#include "machine/health.h"
#include "machine/samples.h"
#include "symbol/callees.h"
#include "symbol/embedded.h"

static struct perch_error *open_symbols(struct machine *machine)
{
	const struct features *features = &machine->recording->features;
	struct symbols_options naming = machine->options.naming;
	struct utsname here = {};

	naming.notes = machine->options.notes;
	features_any_clock(features, &naming.clock.sample_ns, &naming.clock.wall_ns);
	if (machine->options.is_live) {
		uname(&here);
		naming.kernel_release = here.release;
		naming.machine = here.machine;
		naming.hostname = here.nodename;
		naming.offline = true;
		vec_for_each(event, &machine->recording->events)
			naming.expects_kernel |=
				!(*event)->attr.exclude_kernel && !machine->options.without_names;
	} else {
		naming.kernel_release = features_text(features, FEATURE_OSRELEASE);
		naming.machine = features_text(features, FEATURE_ARCH);
		naming.hostname = features_text(features, FEATURE_HOSTNAME);
		naming.ended_by = machine->recording->modified;
		if (!machine->options.without_embedded_names)
			naming.embedded = features_span(features, FEATURE_PERCH);
	}
	return symbols_new(&naming, &machine->resolver.symbols);
}

struct perch_error *machine_new(const struct machine_options *options,
				const struct recording *recording, struct machine **made)
{
	AUTO(machine_release)
	struct machine *machine = NEED(aligned_alloc(_Alignof(struct machine), sizeof(*machine)));
	const char *machine_name = features_text(&recording->features, FEATURE_ARCH);

	memory_populate(machine, sizeof(*machine));
	memset(machine, 0, sizeof(*machine));
	TRY(lane_init(machine->lanes[0] = &machine->lane));
	machine->options = *options;
	/* A stream may tell of a dso after its samples. */
	machine->options.loads_lines_ahead &= !recording->is_stream && !options->is_live;
	machine->recording = recording;
	TRY(open_symbols(machine));
	machine->builder.form = options->callchains;
	machine->builder.runtime =
		(struct runtime_frames){ .reader = options->runtimes,
					 .hides_interpreter = options->hides_interpreter,
					 .is_off = options->is_native_only };
	machine->builder.max_depth = options->max_stack ?: SIZE_MAX;
	machine->resolver.is_64_bit = machine_name && strstr(machine_name, "64");
	machine->resolver.prefetches_kernel = !options->without_names && !options->is_live;
	machine->resolver.merges_unmapped = options->merges_unmapped;
	features_monotonic_clock(&recording->features, &machine->resolver.jit_clock.sample_ns,
				 &machine->resolver.jit_clock.monotonic_ns);
	machine->builder.unwinder.resolver = &machine->resolver;
	machine->builder.unwinder.arch = arch_from_name(machine_name);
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
	scheduler_release(&machine->scheduler);
	callchain_builder_release(&machine->builder);
	lanes_release(machine);
	map_release(&machine->gap_marks);
	map_release(&machine->cgroup_paths);
	arena_release(&machine->arena);
	resolver_release(&machine->resolver);
	symbols_release(&machine->resolver.symbols);
	free(machine);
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

static struct perch_error *take_map(struct machine *machine, const struct record *record)
{
	struct resolver *resolver = &machine->resolver;

	resolver->jit_clock.is_monotonic = record->event && record->event->attr.use_clockid &&
					   record->event->attr.clockid == CLOCK_MONOTONIC;
	TRY(resolver_map(resolver, record));
	struct dso *dso = resolver->last_mapped;

	if (dso && dso_knows_callees(dso))
		machine->builder.folds.are_known = true;
	if (!machine->options.is_live || !dso || dso->number < machine->dso_count ||
	    !record_maps_user_code(record->type, record->misc))
		return NULL;
	/* Its other files, such as debug files in a container, go when the process does. */
	machine->dso_count = dso->number + 1;
	return dso_adopt(dso, -1, record->mmap.pid);
}

static struct perch_error *apply(struct machine *machine, const struct record *record,
				 const struct analysis *analysis)
{
	struct resolver *resolver = &machine->resolver;
	struct span value;

	switch (record->type) {
	case PERF_RECORD_EVENT_UPDATE:
		return framing_runtime_parse(record, &value)
			       ? runtime_definitions_take(&machine->builder.runtime.definitions,
							  value)
			       : NULL;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_map(machine, record);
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
	case PERF_RECORD_EXIT:
		TRY(samples_stop_waiting(machine, deferred_of(&machine->deferred, record->task.tid),
					 NULL, analysis));
		deferred_forget(&machine->deferred, record->task.tid);
		return (record->type == PERF_RECORD_FORK ? resolver_fork : resolver_exit)(resolver,
											  record);
	case PERF_RECORD_CALLCHAIN_DEFERRED:
		return samples_stop_waiting(machine,
					    deferred_of(&machine->deferred, record->sample.tid),
					    &record->deferred, analysis);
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

static struct perch_error *tell_runtimes(struct machine *machine, const struct record *record)
{
	struct runtime_reader *runtimes = machine->options.runtimes;
	const struct process *ending = record->type == PERF_RECORD_EXIT
					       ? map_pointer(&machine->resolver.threads.processes,
							     (uint32_t)record->task.pid)
					       : NULL;

	return ending && ending->live_threads
		       ? NULL
		       : runtimes->take(runtimes, record, machine->resolver.last_mapped);
}

static NEVER_INLINE struct perch_error *feed_other(struct machine *machine,
						   const struct record *record,
						   const struct analysis *analysis)
{
	struct threads *threads = &machine->resolver.threads;
	struct record_thread subject = subject_of(record);
	struct resolved_batch batch = { .record = record };

	if (unlikely(resolver_runs_out_of_layouts(&machine->resolver)))
		resolver_renumber_layouts(&machine->resolver);
	if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_MMAP2)
		symbols_note_time(machine->resolver.symbols, record->sample.time);
	TRY(apply(machine, record, analysis));
	if (machine->options.runtimes)
		TRY(tell_runtimes(machine, record));
	if (machine->options.with_scheduler)
		TRY(scheduler_take(&machine->scheduler, record));
	if (!analysis_wants_records(analysis))
		return NULL;
	if (record->type < PERF_RECORD_TOOL_FIRST && subject.tid != -1)
		TRY(threads_get_task(threads, subject.pid, subject.tid, &batch.task));
	return analysis_add(analysis, &batch);
}

struct perch_error *machine_feed(struct machine *machine, struct batch batch,
				 const struct analysis *analysis)
{
	return batch_has_samples(batch) ? samples_feed(machine, batch, analysis)
					: feed_other(machine, batch.records, analysis);
}

static struct perch_error *find_gaps(struct machine *machine)
{
	struct frameless_options options = {
		.callchain_count = machine->lane.chains.all,
		.callerless_count =
			health_explain_callerless(machine) ? machine->lane.chains.callerless : 0,
		.with_leaves = !machine->builder.unwinder.has_other_chains &&
			       machine->lane.chains.all >= machine->lane.sample_count,
	};

	if (!machine->lane.chains.all || machine->options.without_names)
		return NULL;
	return frameless_find(&machine->builder.unwinder, &options, &machine->builder.cuts,
			      &machine->gap_marks);
}

struct perch_error *machine_finish(struct machine *machine, const struct analysis *analysis)
{
	vec_for_each(entry, &machine->deferred.by_tid.entries)
		TRY(samples_stop_waiting(machine, entry->pointer, NULL, analysis));
	lanes_gather(machine);
	TRY(find_gaps(machine));
	memory_discard(machine->resolver.cache, sizeof(machine->resolver.cache));
	return preload_finish(&machine->preload, &machine->resolver.frames);
}

/* Nothing says whose address it is, so the maps decide, or else its top bit. */
static struct perch_error *find_owner(struct resolver *resolver, const struct task *task,
				      uint64_t address, struct sampled_address *owned)
{
	struct thread *thread;

	TRY(threads_get(&resolver->threads, task->pid, task->tid, &thread));
	*owned = (struct sampled_address){ .process = thread->process,
					   .address = address,
					   .cpumode = PERF_RECORD_MISC_USER };
	if (!resolver_mapping(resolver, owned->process, PERF_RECORD_MISC_USER, address) &&
	    (address >> 63 || resolver_mapping(resolver, NULL, PERF_RECORD_MISC_KERNEL, address)))
		owned->cpumode = PERF_RECORD_MISC_KERNEL;
	return NULL;
}

struct perch_error *machine_frame_at(struct machine *machine, const struct task *task,
				     uint64_t address, frame_id *id)
{
	struct sampled_address owned;

	TRY(find_owner(&machine->resolver, task, address, &owned));
	return resolver_frame(&machine->resolver, owned, id);
}

struct perch_error *machine_peek(struct machine *machine, const struct task *task, uint64_t address,
				 struct frame *named)
{
	struct sampled_address owned;
	uint64_t expiry;

	TRY(find_owner(&machine->resolver, task, address, &owned));
	TRY(resolver_locate(&machine->resolver, &owned, named, &expiry));
	return frame_look_up(named, FRAME_SYMBOL);
}

struct perch_error *machine_adopt_file(struct machine *machine, const struct record *record, int fd)
{
	struct dso *dso = NULL;

	TRY(resolver_file_of(&machine->resolver, record, &dso));
	return dso ? dso_adopt(dso, fd, record->mmap.pid) : NULL;
}

bool machine_has_runtime(const struct machine *machine, const struct record *sample)
{
	return runtime_frames_may_have(&machine->builder.runtime, sample);
}

const struct runtime_stacks *machine_runtime_stacks(const struct machine *machine)
{
	return &machine->builder.runtime.stacks;
}

bool machine_is_interpreter(const struct machine *machine, const struct frame *frame)
{
	return runtime_stacks_is_interpreter(&machine->builder.runtime.stacks, frame);
}

const char *machine_last_name(const struct machine *machine, int32_t tid)
{
	return threads_last_name(&machine->resolver.threads, tid);
}

const char *machine_cgroup_path(const struct machine *machine, uint64_t id)
{
	return map_pointer(&machine->cgroup_paths, id);
}

const struct scheduler *machine_scheduler(const struct machine *machine)
{
	return &machine->scheduler;
}

uint64_t machine_sample_count(const struct machine *machine)
{
	return machine->lane.sample_count;
}

size_t machine_task_count(const struct machine *machine)
{
	return machine->resolver.threads.task_count;
}

size_t machine_dso_count(const struct machine *machine)
{
	return machine->dso_count;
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
	struct frames *frames = &machine->resolver.frames;

	return frames_look_up_one(frames, &frames->all.items[id], detail);
}

struct perch_error *machine_name_frames(struct machine *machine, enum frame_detail detail)
{
	return frames_look_up(&machine->resolver.frames, NULL, machine_frame_count(machine),
			      detail);
}

struct perch_error *machine_name_these(struct machine *machine, const frame_id *ids, size_t count,
				       enum frame_detail detail)
{
	return count ? frames_look_up(&machine->resolver.frames, ids, count, detail) : NULL;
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
