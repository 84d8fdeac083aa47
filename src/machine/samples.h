/* machine/samples.h: the machine's work for each sample. For this folder alone. */
#pragma once

#include "machine/expiry.h"
#include "machine/state.h"

/* Resolves a batch of samples, and hands all on but those that must wait for their user frames. */
MUST_USE struct perch_error *samples_feed(struct machine *machine, struct batch batch,
					  const struct analysis *analysis);
/* Hands on the @waiting samples, if any. @late has their user frames; NULL if none will come. */
MUST_USE struct perch_error *samples_stop_waiting(struct machine *machine, waiting_samples *waiting,
						  const struct record_deferred *late,
						  const struct analysis *analysis);

/* The steps that machine/lanes.c shares. */

MUST_USE static inline struct perch_error *samples_find_thread(struct machine *machine, int32_t pid,
							       int32_t tid, unsigned cpumode,
							       struct thread **thread)
{
	struct threads *threads = &machine->resolver.threads;

	TRY(threads_get(threads, pid, tid, thread));
	if (unlikely((*thread)->process->may_be_in_exec) && cpumode == PERF_RECORD_MISC_USER)
		threads_end_exec(threads, (*thread)->process);
	return NULL;
}

MUST_USE static inline struct perch_error *samples_count(struct lane *lane,
							 const struct record *record)
{
	const struct sample *sample = &record->sample;

	TRY(vec_cover(&lane->periods, record->event->index));
	struct event_periods *periods = &lane->periods.items[record->event->index];

	lane->sample_count++;
	periods->all += sample->period;
	if (unlikely(sample->pid == PLACEHOLDER_PID))
		periods->unsampled[MIN(sample->ip - PLACEHOLDER_ADDRESS, UNSAMPLED_CAUSES)] +=
			sample->period;
	return NULL;
}

static inline bool samples_must_wait(const struct machine *machine, const struct record *record)
{
	return machine->builder.form && callchain_is_deferred(&record->sample.callchain);
}

/* Gives @sample, which has its record, a leaf and a call chain. @tag is that of its ip. */
MUST_USE static ALWAYS_INLINE struct perch_error *samples_resolve(
	struct machine *machine, struct lane *lane, size_t room, const struct process *process,
	uint32_t tag, const struct words *late_frames, struct resolved_sample *sample)
{
	struct callchain *callchain = &lane->callchains[room];
	uint64_t ip = sample->record->sample.ip;

	TRY(resolver_tagged_frame(&machine->resolver, process, tag, ip, &sample->leaf));
	if (callchain_is_needless(&machine->builder, sample->record))
		return hits_log(&lane->chains.hits, &machine->resolver.frames, &sample->leaf, 1, 1);
	callchain->leaf = (struct recent_frame){ ip, tag, sample->leaf };
	return callchain_build(&machine->builder, &lane->chains, callchain, process, late_frames,
			       sample);
}

static inline void samples_set_period(struct lane *lane, struct resolved_sample *sample,
				      struct delta delta)
{
	sample->event = delta.event;
	sample->period = delta.period;
	if (unlikely(__builtin_add_overflow(lane->period_sum, delta.period, &lane->period_sum)))
		lane->periods_overflow = true;
}

MUST_USE struct perch_error *samples_unwind(struct machine *machine, struct lane *lane, size_t room,
					    const struct process *process,
					    const struct record *record, struct unwound *result);
