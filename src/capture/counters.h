/*
 * capture/counters.h: opens a list of events on a target: one descriptor for each event on each CPU
 * and thread. What the kernel refuses is given up step by step; see capture/fallback.h.
 */
#pragma once

#include "base/notes.h"
#include "capture/sample_hook.h"
#include "capture/target.h"

enum {
	/* Descriptors kept free under RLIMIT_NOFILE, for files that are open only briefly. */
	SPARE_FILES = 8
};

/* One descriptor from perf_event_open(): an event on one CPU, on one thread, or both. */
struct counter {
	int fd;
	int cpu;     /* -1 for any */
	int thread;  /* a position in the target's threads; -1 for all */
	uint64_t id; /* the kernel's, as in samples and group reads */
	/* If the recording lists it under another id, that id; or 0. See capture/replug.h. */
	uint64_t listed_id;
	int witness; /* a descriptor from witness_open(); or -1 */
	/* An idle descriptor that keeps the thread's counters from being swapped; or -1. */
	int anchor;
};

struct opened_event {
	VEC(struct counter) counters; /* a group member's are in its leader's order */
	/* Why it has no counters, with the remedy. NULL if it has some, or is a tool event. */
	struct perch_error *open_error;
	bool is_unsupported; /* open_error is that this machine lacks the event */
	bool is_elsewhere;   /* open_error is that its PMU has none of the CPUs */
	bool is_member;	     /* of a group: it starts and stops with its leader */
	bool lost_kernel;    /* it was narrowed to user space for want of privilege */
};

struct counters_options {
	bool per_cpu;	    /* a thread gets a counter on each CPU, as inherited rings need */
	bool sampling;	    /* a clock replaces missing cycles, and more fallbacks are warnings */
	bool default_event; /* the user named no event, so replacing it needs no warning */
	/* The last event is the tracker of capture/sampling.h: on every CPU, never disabled. */
	bool last_tracks_tasks;
	/* Never raise RLIMIT_NOFILE, as in a program that uses libperch. */
	bool keeps_file_limit;
	const struct sample_hook *hook; /* for each event that records stacks; or NULL */
	const struct notes *notes;	/* gets each fallback, and at NOTE_DEBUG each attr */
};

/* A zeroed set is empty. */
struct counters {
	VEC(struct opened_event) events; /* in the list's order */
	struct map listed_of_id;	 /* from id to listed_id, where there is one */
	bool last_tracks_tasks;
	const struct sample_hook *hook; /* as in the options */
	uint64_t old_file_limit; /* RLIMIT_NOFILE to restore on release; 0 if it was not raised */
};

/*
 * Opens each event's attr as it stands, with its filter and cgroup. The attrs, names and groups in
 * @list are changed to what was really opened, and the threads of @target to those really there.
 * An event that is CPU-wide cannot wait for an exec: with enable_on_exec, it starts at once.
 */
MUST_USE struct perch_error *counters_open(struct counters *counters, struct event_list *list,
					   struct target *target,
					   const struct counters_options *options);
MUST_USE struct perch_error *counters_enable(const struct counters *counters, bool enable);
MUST_USE struct perch_error *opened_event_enable(const struct opened_event *opened, bool enable);
/* Slow for tracepoints, so print results first. */
void counters_release(struct counters *counters);
