/*
 * metric/sums.h: sums readings into a table, with a bucket for each core, thread or the like (see
 * metric/bucket_id.h) and in it a sum for each series.
 *
 * Each meter's change is scaled for the time that it was multiplexed out, and then added to the sum
 * of its series in its bucket. Whatever is printed, metrics too, comes from those sums alone.
 */
#pragma once

#include "metric/bucket_id.h"
#include "metric/statistic.h"

enum {
	SUMS_MAX_COUNTS = 1 << 22
};

struct sums_options {
	struct mode mode;
	bool no_scale;
	bool no_merge;	       /* keeps apart what one name counts on several PMUs */
	bool hybrid_merge;     /* joins what one name counts on each kind of core */
	bool core_for_threads; /* shows a percore event's sum on each CPU of the core */
};

/* What one line shows: an event, or those that one name gave on several PMUs. */
struct series {
	const struct event *event; /* the first of them */
	const char *name;
	enum event_state state;
	bool has_meters;
	/* A linked list, by position, of the series that only no_merge keeps apart. 0 ends it. */
	size_t first_instance, next_instance;
};

/* What one series counted in one bucket. */
struct bucket_sum {
	double value;  /* in the counter's own unit */
	double spread; /* after several runs: the standard error of that mean, as a share of it */
	double enabled_ns, running_ns;
	size_t meter_count;
	bool is_void; /* part of it is unknown, so it has no value */
	/* A task's count on a hybrid machine: a meter for each kind of core, which run in turns. */
	bool is_split;
	struct {
		struct statistic value;
		double enabled_ns, running_ns; /* summed over the runs */
		size_t lost;		       /* runs that had no count */
	} runs;
};

static inline bool bucket_sum_is_counted(const struct bucket_sum *sum)
{
	return sum->running_ns > 0 && !sum->is_void;
}

/* At most 99.99 if it was multiplexed at all, so that it never passes for a full count. */
static inline double bucket_sum_percent_running(const struct bucket_sum *sum)
{
	if (sum->running_ns >= sum->enabled_ns)
		return 100;
	return MIN(100 * sum->running_ns / sum->enabled_ns, 99.99);
}

struct bucket {
	struct bucket_id id;
	const struct bucket *core;     /* with core_for_threads: where its percore events are */
	struct bucket_sum of_series[]; /* one for each series */
};

/* Initialize .options; the rest starts zeroed. */
struct sums {
	struct sums_options options;
	VEC(struct series) series;
	VEC(struct bucket *) buckets; /* sorted by id */
	double measured_ns;	      /* the wall time that the sums cover */
	struct {
		struct statistic elapsed, measured;
	} runs;

	VEC(size_t) series_of_event;
	VEC(struct route) routes; /* for each meter, the sum that it adds to */
	uint64_t previous_measured_ns;
	struct arena arena;
};

/* Reads from sysfs as much of the topology as the mode and the events need. */
MUST_USE struct perch_error *sums_read_topology(const struct sums *sums, struct readings *readings);
/*
 * Starts a run: finds each meter's sum. All runs must have the same events, which must outlive
 * @sums.
 */
MUST_USE struct perch_error *sums_begin(struct sums *sums, const struct readings *readings);
/* Sets the sums to what was counted since the last interval. */
void sums_interval(struct sums *sums, const struct readings *readings);
/* Ends the run, and sets the sums to the means of all the runs so far. */
void sums_end(struct sums *sums, const struct readings *readings);
void sums_release(struct sums *sums);

/* The sum to show for a series in a bucket; NULL if the series has no line there. */
const struct bucket_sum *sums_find(const struct sums *sums, const struct bucket *bucket,
				   size_t series);
/* False if the meter only repeats a per-package counter that another CPU has read. */
bool sums_uses_meter(const struct sums *sums, size_t meter);
