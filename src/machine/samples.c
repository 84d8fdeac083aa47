#include "machine/samples.h"

enum {
	SAMPLES_PER_PRELOAD = 1024,
	PREFETCH_DISTANCE = 4, /* in samples */
	/* An analysis resolves these itself, which it must do before the machine moves on. */
	OTHER_ADDRESSES = PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK
};

static struct perch_error *hand_on(struct machine *machine, const struct analysis *analysis)
{
	struct resolved_batch batch = { .samples = machine->resolved.samples,
					.count = machine->resolved.count };

	machine->resolved.count = 0;
	return batch.count ? analysis_add(analysis, &batch) : NULL;
}

static inline struct perch_error *set_period(struct machine *machine,
					     struct resolved_sample *sample, struct delta delta)
{
	samples_set_period(&machine->lane, sample, delta);
	return unlikely(machine->options.with_scheduler)
		       ? scheduler_parallelism(&machine->scheduler, sample)
		       : NULL;
}

/* Adds a sample to the batch, with all but its event and period. */
static ALWAYS_INLINE struct perch_error *resolve(struct machine *machine,
						 const struct record *record,
						 const struct task *task,
						 const struct process *process,
						 const struct words *late_frames,
						 const struct analysis *analysis)
{
	struct resolved_buffer *resolved = &machine->resolved;

	if (unlikely(resolved->count == BATCH_LIMIT))
		TRY(hand_on(machine, analysis));
	struct resolved_sample *sample = &resolved->samples[resolved->count];

	sample->record = record;
	sample->task = task;
	return samples_resolve(machine, &machine->lane, resolved->count++, process,
			       resolver_tag(&machine->resolver, process, record_cpumode(record)),
			       late_frames, sample);
}

/* Makes the batch's last sample into one for each of @deltas. They share its call chain. */
static ALWAYS_INLINE struct perch_error *add_periods(struct machine *machine,
						     const struct delta *deltas, size_t count,
						     const struct analysis *analysis)
{
	struct resolved_buffer *resolved = &machine->resolved;
	struct resolved_sample *sample = &resolved->samples[resolved->count - 1];
	bool ends_batch = sample->record->event->attr.sample_type & OTHER_ADDRESSES;

	if (!analysis)
		return hand_on(machine, NULL);
	TRY(set_period(machine, sample, deltas[0]));
	for (size_t i = 1; i < count; i++) {
		if (resolved->count == BATCH_LIMIT) {
			TRY(hand_on(machine, analysis));
			ends_batch = true; /* or a later sample could take the call chain's room */
		}
		resolved->samples[resolved->count] = *sample;
		sample = &resolved->samples[resolved->count++];
		TRY(set_period(machine, sample, deltas[i]));
	}
	return unlikely(ends_batch) ? hand_on(machine, analysis) : NULL;
}

struct perch_error *samples_stop_waiting(struct machine *machine, waiting_samples *waiting,
					 const struct record_deferred *late,
					 const struct analysis *analysis)
{
	if (!waiting)
		return NULL;
	vec_for_each(held, waiting) {
		bool matches = late && late->cookie == held->cookie;
		struct thread *thread;

		TRY(threads_get(&machine->resolver.threads, held->record.sample.pid,
				held->record.sample.tid, &thread));
		TRY(resolve(machine, &held->record, held->task, thread->process,
			    matches ? &late->callchain : NULL, analysis));
		TRY(add_periods(machine, held->deltas, held->delta_count, analysis));
	}
	TRY(hand_on(machine, analysis));
	waiting_samples_clear(waiting);
	return NULL;
}

static inline struct perch_error *preload_now_and_then(struct machine *machine)
{
	if (!machine->options.loads_lines_ahead ||
	    (machine->lane.sample_count + 1) % SAMPLES_PER_PRELOAD)
		return NULL;
	return preload_more(&machine->preload, &machine->resolver.frames);
}

struct perch_error *samples_unwind(struct machine *machine, struct lane *lane, size_t room,
				   const struct process *process, const struct record *record,
				   struct unwound *result)
{
	struct callchain *unwound = &lane->callchains[room];

	TRY(resolver_set_time(&machine->resolver, record->sample.time));
	unwound->leaf = (struct recent_frame){};
	TRY(callchain_build_stored(&machine->builder, &lane->chains, unwound, process, record));
	*result = (struct unwound){ .callchain = { unwound->words.items, unwound->words.count },
				    .runtime_stack = unwound->runtime_stack };
	return samples_count(lane, record);
}

struct perch_error *machine_unwind(struct machine *machine, const struct record *record,
				   struct unwound *unwound)
{
	struct thread *thread;

	TRY(samples_find_thread(machine, record->sample.pid, record->sample.tid,
				record_cpumode(record), &thread));
	TRY(preload_now_and_then(machine));
	return samples_unwind(machine, &machine->lane, 0, thread->process, record, unwound);
}

/* One that has counter values (:S), or must wait for its user frames. */
static NEVER_INLINE struct perch_error *feed_unusual(struct machine *machine,
						     const struct record *record,
						     struct thread *thread,
						     const struct analysis *analysis)
{
	struct delta own = { record->event, record->sample.period }, *deltas = &own;
	size_t delta_count = 1;

	if (record->event->attr.sample_type & PERF_SAMPLE_READ) {
		TRY(deltas_take(&machine->deltas, machine->recording, record, thread));
		deltas = machine->deltas.latest.items;
		delta_count = machine->deltas.latest.count;
		if (!delta_count)
			return NULL;
	}
	if (!samples_must_wait(machine, record)) {
		TRY(resolve(machine, record, thread->task, thread->process, NULL, analysis));
		return add_periods(machine, deltas, delta_count, analysis);
	}

	waiting_samples *waiting = deferred_of(&machine->deferred, record->sample.tid);

	if (waiting && waiting->count >= DEFERRED_LIMIT)
		TRY(samples_stop_waiting(machine, waiting, NULL, analysis));
	return deferred_hold(&machine->deferred, record, thread->task, deltas, delta_count);
}

static inline void prefetch_leaf(struct machine *machine, const struct process *process,
				 const struct record *coming)
{
	struct resolver *resolver = &machine->resolver;

	PREFETCH(resolver_set(resolver, coming->sample.ip,
			      resolver_tag(resolver, process, record_cpumode(coming))));
}

struct perch_error *samples_feed(struct machine *machine, struct batch batch,
				 const struct analysis *analysis)
{
	batch_for_each(record, batch) {
		struct delta own = { record->event, record->sample.period };
		struct thread *thread;

		TRY(preload_now_and_then(machine));
		TRY(samples_count(&machine->lane, record));
		TRY(resolver_set_time(&machine->resolver, record->sample.time));
		TRY(samples_find_thread(machine, record->sample.pid, record->sample.tid,
					record_cpumode(record), &thread));
		/* A guess: the sample to come may be of another process. */
		if (batch.records + batch.count - record > PREFETCH_DISTANCE)
			prefetch_leaf(machine, thread->process, record + PREFETCH_DISTANCE);
		if (unlikely(!thread->task) && analysis)
			TRY(threads_make_task(&machine->resolver.threads, thread));
		if (unlikely(record->event->attr.sample_type & PERF_SAMPLE_READ ||
			     samples_must_wait(machine, record))) {
			TRY(feed_unusual(machine, record, thread, analysis));
			continue;
		}
		TRY(resolve(machine, record, thread->task, thread->process, NULL, analysis));
		TRY(add_periods(machine, &own, 1, analysis));
	}
	return hand_on(machine, analysis);
}
