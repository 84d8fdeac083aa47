/* capture/counters.h: events opened on a target, with what the kernel refuses dropped in steps. */
#pragma once

#include "base/notes.h"
#include "capture/target.h"

enum {
	SPARE_FILES = 8 /* stay free under the limit, for what is open only a moment */
};

/* One descriptor. */
struct counter {
	int fd;
	int cpu;	    /* -1 for any */
	int thread;	    /* a position in the target's threads; -1 for all */
	uint64_t id;	    /* as samples and group readings have it */
	uint64_t listed_id; /* the one that a recording knows it by, if that is another; or 0 */
	int witness;	    /* see capture/witness.h; -1 if it has none */
	int anchor;	    /* an idle descriptor that inherit_stat needs; or -1 */
};

struct opened_event {
	VEC(struct counter) counters; /* a member's are in the order of its leader's */
	struct perch_error
		*open_error; /* why it has none, with the remedy; NULL for a tool event */
	bool is_unsupported; /* the refusal is that this machine lacks the event */
	bool is_elsewhere;   /* the refusal is that its PMU has none of the CPUs */
	bool is_member;	     /* it starts and stops with its leader */
	bool lost_kernel;    /* it was narrowed to user space for want of privilege */
};

struct counters_options {
	bool per_cpu;	    /* a thread gets a counter on each CPU, as inherited rings need */
	bool sampling;	    /* a clock stands in for absent cycles, and more steps are warned of */
	bool default_event; /* the user named no event, so a stand-in needs no warning */
	bool last_tracks_tasks;	   /* the last event goes on every CPU, and is never disabled */
	bool keeps_file_limit;	   /* the process is another's, so its limit is not raised */
	const struct notes *notes; /* gets each step, and at NOTE_DEBUG each attr */
};

/* A zeroed set is empty. */
struct counters {
	VEC(struct opened_event) events; /* in the list's order */
	struct map listed_of_id;	 /* for the counters that have a listed_id */
	bool last_tracks_tasks;
	uint64_t old_file_limit; /* to go back to on release; 0 if it was not raised */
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
