/*
 * analysis/histogram.h: the analysis behind report, top, diff and annotate.
 *
 * It sums samples into entries, one for each distinct context, leaf and stack. A context is all
 * else that the sort keys tell apart: the event, the task, the CPU and so on. All three are small
 * integers; analysis/rows.h turns them into names and rows afterwards.
 */
#pragma once

#include "analysis/entries.h"
#include "analysis/keys.h"
#include "machine/analysis.h"
#include "machine/filter.h"

/* The part of the wall-clock time that a period accounts for, in thousandths. */
static inline uint64_t latency_of(uint64_t period, uint64_t parallelism)
{
	return likely(parallelism == 1) ? period * 1000
	       : parallelism		? period * 1000 / parallelism
					: 0;
}

/* What some measures need to know of a sample. Unless they are asked for, it is 1 and zeros. */
struct histogram_traits {
	uint64_t parallelism, weights[WEIGHT_COUNT];
};

/* What an entry's samples have in common, apart from their leaf and stack. */
struct histogram_context {
	const struct recorded_event *event;
	const struct task *task; /* unless by_thread, only the first that had this name */
	struct histogram_traits traits;
	const uint64_t *numbers; /* see histogram_number() */
};

/*
 * The denominator of an event's percentages. --time and -C shrink it; --comms, --dsos and --symbols
 * do not.
 */
struct histogram_total {
	uint64_t period, samples;
	uint64_t latency; /* each period, divided by the number of threads that were running */
};

/* Over all samples that count towards a total. */
struct histogram_sums {
	VEC(struct histogram_total) totals; /* by event: see histogram_total() */
	uint64_t first_time, last_time;
	uint64_t sample_count, parallel_count; /* all, and those with other threads running */
	bool has_refused;		       /* some sample was filtered out or dropped */
};

struct histogram_options {
	struct key_list keys;	     /* rows can be made for these, and for any key of a site */
	const struct filter *filter; /* or NULL */
	bool by_thread;		     /* even if no key needs it */
	bool with_stacks, with_parallelism, with_weights;
	const id_list *parallelisms; /* keeps the samples at these levels; or NULL */
	bool by_branch;	       /* each branch of a sample counts as 1, in place of its period */
	bool by_weight;	       /* each sample counts as its weight, or else as 1 */
	bool without_nameless; /* drops the samples that hit no symbol */
};

struct histogram {
	struct histogram_options options;
	struct key_scope *scope;
	VEC(struct histogram_context) contexts;
	struct entry_table table;
	struct histogram_sums sums;
	/* If several events have entries, their numbers by event, and where each event's end. */
	VEC(uint32_t) by_event, event_ends;

	/* The rest is for adding samples. */
	struct histogram_shards *shards;
	uint64_t address_fields; /* the PERF_SAMPLE bits of those that keys ask the machine about */
	bool samples_differ;	 /* in more than their task, event and frames */
	bool is_plain;		 /* nor is any filtered, or weighed by anything but its period */
	VEC(const struct key *) readers;
	VEC(uint8_t) frame_admissions;
	struct hash_index context_index;
	struct arena arena;
};

/* @scope, the keys and the filter must outlive the histogram. Release it even after a failure. */
MUST_USE struct perch_error *histogram_init(struct histogram *histogram,
					    const struct histogram_options *options,
					    struct key_scope *scope);
struct analysis histogram_analysis(struct histogram *histogram);
/* The finish() of that: completes table.entries and the sums. No sample may follow. */
MUST_USE struct perch_error *histogram_finish(struct histogram *histogram);
/* Call it before histogram_entries_of(), once there are no more samples. */
MUST_USE struct perch_error *histogram_list_events(struct histogram *histogram);
/*
 * Fills an empty histogram with @eighths / 8 of the samples of one that has the same options, which
 * is how top's samples fade. Latency is left behind, as is whatever then has no sample.
 */
MUST_USE struct perch_error *histogram_copy_part(struct histogram *histogram,
						 const struct histogram *from, unsigned eighths);
void histogram_release(struct histogram *histogram);

struct histogram_total histogram_total(const struct histogram *histogram,
				       const struct recorded_event *event);
/* What @key read from the samples of @context; 0 if it is not one of the histogram's keys. */
uint64_t histogram_number(const struct histogram *histogram,
			  const struct histogram_context *context, const struct key *key);

/* Some of a histogram's entries, in its order. */
struct entry_list {
	const uint32_t *numbers; /* NULL if they count up from 0 */
	size_t count;
};

struct entry_list histogram_entries_of(const struct histogram *histogram,
				       const struct recorded_event *event);
