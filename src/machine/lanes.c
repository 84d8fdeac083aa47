#include "machine/lanes.h"

#include "machine/samples.h"

enum {
	PREFETCH_DISTANCE = 12, /* in samples */
	SAMPLES_PER_CALL = 8	/* to unwind; each takes about a microsecond */
};

struct snapshot {
	struct process process; /* only its pid, maps and layout may be used */
	struct snapshot *next;
};

void snapshots_empty(struct snapshots *snapshots)
{
	for (struct snapshot *snapshot; (snapshot = snapshots->list);) {
		PREFETCH(snapshot->next);
		maps_release(&snapshot->process.maps);
		maps_release(&snapshot->process.maps_before_exec);
		maps_release(&snapshot->process.recovered_maps);
		snapshots->list = snapshot->next;
		snapshot->next = snapshots->spare;
		snapshots->spare = snapshot;
	}
	snapshots->number = 0;
}

void snapshots_release(struct snapshots *snapshots)
{
	snapshots_empty(snapshots);
	arena_release(&snapshots->arena);
	snapshots->spare = NULL;
}

static NEVER_INLINE struct perch_error *take_snapshot(struct snapshots *snapshots,
						      struct process *process)
{
	struct snapshot *snapshot =
		snapshots->spare ?: NEED(arena_new(&snapshots->arena, struct snapshot, 1));

	snapshots->spare = snapshot->next;
	*snapshot = (struct snapshot){ *process, snapshots->list };
	snapshots->list = snapshot;
	maps_share(process->maps);
	maps_share(process->maps_before_exec);
	maps_share(process->recovered_maps);
	process->snapshot = &snapshot->process;
	process->snapshot_set = snapshots->number;
	return NULL;
}

static inline struct perch_error *snapshot_of(struct snapshots *snapshots, struct process *process,
					      const struct process **snapshot)
{
	if (unlikely(process->snapshot_set != snapshots->number ||
		     process->snapshot->layout != process->layout ||
		     process->snapshot->may_be_in_exec != process->may_be_in_exec))
		TRY(take_snapshot(snapshots, process));
	*snapshot = process->snapshot;
	return NULL;
}

static bool is_intact(const struct locator *locator, const struct stored_record *sample)
{
	struct span bytes = stored_bytes(sample);
	const struct recorded_event *event = locator_event(locator, PERF_RECORD_SAMPLE, bytes);
	struct record record;

	return event && record_parse(bytes, false, &event->attr, &record);
}

static inline uint64_t ids_of(const struct record_outline *sample)
{
	uint64_t ids;

	memcpy(&ids, sample, sizeof(ids));
	return ids;
}

static inline struct bound_thread *binding_of(struct machine *machine,
					      const struct record_outline *sample)
{
	return &machine->bindings[outline_cpumode(sample)][(uint32_t)sample->tid % BINDINGS];
}

static NEVER_INLINE struct perch_error *bind_one(struct machine *machine,
						 const struct locator *locator,
						 struct snapshots *snapshots,
						 const struct stored_record *stored,
						 struct sample_origin *origin)
{
	static const struct process no_maps;
	struct threads *threads = &machine->resolver.threads;
	const struct record_outline *sample = &stored->outline;
	struct thread *thread = threads_find(threads, sample->pid, sample->tid);
	unsigned cpumode = outline_cpumode(sample);

	/* One that is to be left out must not change the machine. */
	if (unlikely(!thread || !thread->task ||
		     (thread->process->may_be_in_exec && cpumode == PERF_RECORD_MISC_USER))) {
		if (!is_intact(locator, stored))
			return NULL;
		TRY(samples_find_thread(machine, sample->pid, sample->tid, cpumode, &thread));
		if (!thread->task)
			TRY(threads_make_task(threads, thread));
		machine->binding_epoch++;
	}
	*origin = (struct sample_origin){ thread->task, &no_maps };
	/* A process that starts is sampled between most of its maps, and each would be copied. */
	if (machine->builder.form || cpumode != PERF_RECORD_MISC_KERNEL ||
	    sample->pid == PLACEHOLDER_PID)
		TRY(snapshot_of(snapshots, thread->process, &origin->process));
	*binding_of(machine, sample) = (struct bound_thread){ .ids = ids_of(sample),
							      .epoch = machine->binding_epoch,
							      .origin = *origin };
	return NULL;
}

struct perch_error *machine_bind(struct machine *machine, const struct locator *locator,
				 struct snapshots *snapshots, struct stored_batch batch,
				 struct sample_origin *origins)
{
	snapshots->number = snapshots->number ?: ++machine->snapshot_sets;
	machine->binding_epoch++;
	for (size_t i = 0; i < batch.count; i++) {
		const struct record_outline *sample = &batch.samples[i].outline;
		const struct bound_thread *last = binding_of(machine, sample);

		if (likely(last->ids == ids_of(sample) && last->epoch == machine->binding_epoch))
			origins[i] = last->origin;
		else
			TRY(bind_one(machine, locator, snapshots, &batch.samples[i], &origins[i]));
	}
	return NULL;
}

bool machine_may_lag(const struct machine *machine, const struct recorded_event *event,
		     const struct analysis *analysis)
{
	return !(event->attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_AUX)) &&
	       !(event->attr.defer_callchain && machine->builder.form) &&
	       !machine->options.with_scheduler && !analysis_wants_records(analysis) &&
	       !analysis_reads_addresses(analysis, event);
}

/* Which code was at an address depends on what is known of the process when that is asked. */
static bool generates_code(const struct resolver *resolver, int32_t pid)
{
	if (!resolver->jits.entries.count)
		return false;
	const struct process *process = map_pointer(&resolver->threads.processes, (uint32_t)pid);

	return map_find(&resolver->jits, (uint32_t)pid) || (process && process->has_generated_code);
}

bool machine_must_catch_up(const struct machine *machine, const struct record *record)
{
	const struct resolver *resolver = &machine->resolver;

	if (resolver_runs_out_of_layouts(resolver))
		return true;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return record_cpumode(record) == PERF_RECORD_MISC_KERNEL ||
		       resolver_widens_addresses(resolver, &record->mmap) ||
		       generates_code(resolver, record->mmap.pid);
	case PERF_RECORD_COMM:
		return record->misc & PERF_RECORD_MISC_COMM_EXEC &&
		       generates_code(resolver, record->comm.pid);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		/* A sample of the tid's last thread may yet turn out to wait for its callers. */
		if (record->type == PERF_RECORD_FORK &&
		    map_find(&resolver->threads.by_tid, (uint32_t)record->task.tid))
			return true;
		return deferred_of(&machine->deferred, record->task.tid) ||
		       (record->task.pid == record->task.tid &&
			generates_code(resolver, record->task.pid));
	case PERF_RECORD_CALLCHAIN_DEFERRED:
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_HEADER_BUILD_ID:
		return true;
	default:
		return false;
	}
}

struct perch_error *machine_freeze(struct machine *machine)
{
	struct frames *frames = &machine->resolver.frames;

	if (machine->builder.folds.are_known)
		TRY(folds_meet_frames(&machine->builder.folds, frames));
	if (machine->options.loads_lines_ahead)
		TRY(preload_more(&machine->preload, frames));
	frames->is_frozen = true;
	return NULL;
}

void machine_thaw(struct machine *machine)
{
	machine->resolver.frames.is_frozen = false;
}

struct perch_error *lane_init(struct lane *lane)
{
	lane->recent = NEED(calloc(1, sizeof(*lane->recent)));
	for (size_t i = 0; i < BATCH_LIMIT; i++)
		lane->callchains[i].recent = lane->recent;
	return NULL;
}

static inline struct perch_error *lane_of(struct machine *machine, size_t worker,
					  struct lane **lane)
{
	if (unlikely(!machine->lanes[worker]))
		TRY(lane_init(machine->lanes[worker] = NEED(calloc(1, sizeof(**lane)))));
	*lane = machine->lanes[worker];
	return NULL;
}

/* Only a recording whose attrs do not tell of deferred chains comes here. */
static NEVER_INLINE struct perch_error *hold(struct machine *machine, const struct record *record,
					     const struct task *task)
{
	TRY(frames_check_thawed(&machine->resolver.frames));
	TRY(samples_count(&machine->lane, record));
	return deferred_hold(&machine->deferred, record, task,
			     &(struct delta){ record->event, record->sample.period }, 1);
}

static ALWAYS_INLINE struct perch_error *resolve_one(struct machine *machine, struct lane *lane,
						     size_t room, const struct process *process,
						     uint32_t tag, struct resolved_sample *sample)
{
	const struct record *record = sample->record;

	TRY(resolver_set_time(&machine->resolver, record->sample.time));
	TRY(samples_resolve(machine, lane, room, process, tag, NULL, sample));
	samples_set_period(lane, sample, (struct delta){ record->event, record->sample.period });
	return samples_count(lane, record);
}

struct perch_error *machine_resolve(struct machine *machine, struct bound_batch bound,
				    struct resolved_batch *batch)
{
	const struct record *records = bound.parsed.records;
	struct resolver *resolver = &machine->resolver;
	size_t count = batch->count;
	uint32_t tags[BATCH_LIMIT];
	struct lane *lane;

	TRY(lane_of(machine, batch->worker, &lane));
	for (size_t i = 0; i < bound.parsed.count; i++)
		tags[i] = resolver_tag(resolver, bound.origins[bound.slots[i]].process,
				       record_cpumode(&records[i]));
	for (size_t i = 0; i < MIN(bound.parsed.count, PREFETCH_DISTANCE); i++)
		PREFETCH(resolver_set(resolver, records[i].sample.ip, tags[i]));
	for (size_t i = 0; i < bound.parsed.count; i++) {
		const struct sample_origin *origin = &bound.origins[bound.slots[i]];
		struct resolved_sample *sample = &batch->samples[count];
		size_t ahead = i + PREFETCH_DISTANCE;

		if (ahead < bound.parsed.count)
			PREFETCH(resolver_set(resolver, records[ahead].sample.ip, tags[ahead]));
		*sample = (struct resolved_sample){ .record = &records[i],
						    .task = origin->task,
						    .slot = bound.slots[i] };
		if (unlikely(samples_must_wait(machine, &records[i]))) {
			TRY(batch_or_decline(batch, sample,
					     hold(machine, &records[i], origin->task)));
			continue;
		}
		struct perch_error *error =
			resolve_one(machine, lane, count, origin->process, tags[i], sample);

		if (likely(!error))
			count++;
		else
			TRY(batch_or_decline(batch, sample, error));
	}
	batch->count = count;
	return NULL;
}

struct unwinding {
	struct machine *machine;
	struct batch batch;
	const struct process *processes[BATCH_LIMIT]; /* NULL for those that are done */
	struct unwound *results;
};

/* Every lane keeps the chain of a batch's sample in the same room, so none overwrites another. */
static struct perch_error *unwind_one(struct unwinding *unwinding, size_t worker, size_t i)
{
	struct lane *lane;

	if (!unwinding->processes[i])
		return NULL;
	TRY(lane_of(unwinding->machine, worker, &lane));
	TRY(samples_unwind(unwinding->machine, lane, i, unwinding->processes[i],
			   &unwinding->batch.records[i], &unwinding->results[i]));
	unwinding->processes[i] = NULL;
	return NULL;
}

static struct perch_error *unwind_some(void *context, size_t call, size_t worker)
{
	struct unwinding *unwinding = context;
	size_t end = MIN((call + 1) * SAMPLES_PER_CALL, unwinding->batch.count);

	for (size_t i = call * SAMPLES_PER_CALL; i < end; i++) {
		struct perch_error *error = unwind_one(unwinding, worker, i);

		TRY(error == error_frozen() ? NULL : error);
	}
	return NULL;
}

struct perch_error *machine_unwind_batch(struct machine *machine, struct pool *workers,
					 struct batch batch, struct unwound *results)
{
	struct unwinding unwinding = { .machine = machine, .batch = batch, .results = results };
	struct calls calls = { .count = ROUND_UP(batch.count, SAMPLES_PER_CALL) / SAMPLES_PER_CALL,
			       .run = unwind_some,
			       .context = &unwinding };
	AUTO(snapshots_release) struct snapshots snapshots = { .number = ++machine->snapshot_sets };

	for (size_t i = 0; i < batch.count; i++) {
		const struct record *record = &batch.records[i];
		struct thread *thread;

		TRY(samples_find_thread(machine, record->sample.pid, record->sample.tid,
					record_cpumode(record), &thread));
		TRY(snapshot_of(&snapshots, thread->process, &unwinding.processes[i]));
	}
	TRY(machine_freeze(machine));
	pool_start(workers, &calls, true);
	struct perch_error *error = pool_wait(workers, &calls);

	machine_thaw(machine);
	TRY(error);
	for (size_t i = 0; i < batch.count; i++)
		TRY(unwind_one(&unwinding, 0, i));
	return NULL;
}

static void move_counts(struct lane *sum, struct lane *lane)
{
	sum->sample_count += lane->sample_count;
	sum->periods_overflow |=
		lane->periods_overflow |
		__builtin_add_overflow(sum->period_sum, lane->period_sum, &sum->period_sum);
	sum->chains.all += lane->chains.all;
	sum->chains.callerless += lane->chains.callerless;
	lane->sample_count = lane->period_sum = lane->chains.all = lane->chains.callerless = 0;
	if (lane->periods.count > sum->periods.count) {
		__auto_type shorter = sum->periods;

		sum->periods = lane->periods;
		lane->periods = shorter;
	}
	for (size_t i = 0; i < lane->periods.count; i++)
		event_periods_add(&sum->periods.items[i], &lane->periods.items[i]);
	lane->periods.count = 0;
}

void lanes_gather(struct machine *machine)
{
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++) {
		if (machine->lanes[i])
			hits_empty(&machine->lanes[i]->chains.hits, &machine->resolver.frames);
		if (machine->lanes[i] && i)
			move_counts(&machine->lane, machine->lanes[i]);
	}
}

void lanes_release(struct machine *machine)
{
	for (size_t i = 0; i < POOL_MOST_WORKERS; i++) {
		struct lane *lane = machine->lanes[i];

		if (!lane)
			continue;
		for (size_t kind = 0; kind < HIT_KINDS; kind++)
			vec_release(&lane->chains.hits.hits[kind]);
		for (size_t room = 0; room < BATCH_LIMIT; room++)
			callchain_release(&lane->callchains[room]);
		vec_release(&lane->chains.recorded);
		vec_release(&lane->periods);
		free(lane->recent);
		free(i ? lane : NULL);
	}
}
