/*
 * doctor/trial.h: opens events on the calling thread as stat and record would, to see whether they
 * work. They are disabled except during trial_run().
 */
#pragma once

#include <errno.h>

#include "capture/rings.h"
#include "capture/sampling.h"

/* The os_code of a trial that cannot be made here as it was asked for. */
enum {
	TRIAL_OBSTACLE = ECANCELED
};

struct trial_plan {
	const char *events;			 /* as for -e; NULL for none */
	const struct sampling_options *sampling; /* NULL to count */
	uint64_t ring_size;			 /* 0 for record's default */
	/* It must be mounted already: a trial changes nothing. */
	bool needs_tracefs;
	bool on_this_cpu; /* opens the events on the current CPU only */
	bool is_cpu_wide; /* not with sampling */
};

/* Zero it first. */
struct trial {
	struct event_list list;
	struct target target;
	struct counters counters;
	struct rings rings;
	const char *smaller_ring; /* why the rings are smaller than was asked for; or NULL */
};

/* Any failure but that of memory has the os_code TRIAL_OBSTACLE. */
MUST_USE struct perch_error *trial_open(struct trial *trial, const struct trial_plan *plan);
/* Calls work(context) with the events on. */
MUST_USE struct perch_error *trial_run(struct trial *trial, void (*work)(void *context),
				       void *context);
/* The running total of event number @index, through its group's leader. */
MUST_USE struct perch_error *trial_read(const struct trial *trial, size_t index, uint64_t *value);
/* Runs work(context), and gives what all of the events together counted meanwhile. */
MUST_USE struct perch_error *trial_count(struct trial *trial, void (*work)(void *context),
					 void *context, uint64_t *count);
void trial_release(struct trial *trial);
