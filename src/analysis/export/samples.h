/* analysis/export/samples.h: the analysis behind every export: samples by event and thread. */
#pragma once

#include "machine/analysis.h"
#include "machine/sites.h"

struct export_event {
	const struct recorded_event *recorded;
	const char *name; /* no other has it */
	bool is_time;	  /* its weights are nanoseconds */
	bool is_cpu_time; /* and they were spent on a CPU */
	bool is_uneven;	  /* its samples differ in weight */
	uint64_t first_weight, weight, samples;
};

/* One sample; or, if their order is not kept, all of a track's that have this stack. */
struct export_entry {
	uint64_t time, weight, samples;
	stack_id stack; /* never empty: it starts at the leaf */
};

/* One event's samples in one thread under one name. */
struct export_track {
	const struct task *task;
	uint32_t event;
	uint64_t weight, samples;
	VEC(struct export_entry) entries; /* by time, if their order is kept */
};

struct export_options {
	bool keeps_order, with_inlines, with_lines;
	bool weighs_samples; /* each as 1, in place of its period */
};

/* Set options, machine and recording, and zero the rest. */
struct export_samples {
	struct export_options options;
	struct machine *machine;
	const struct recording *recording;
	VEC(struct export_event) events; /* those that have samples, in the recording's order */
	VEC(struct export_track) tracks; /* by event, then as they were met */
	uint32_t main_event;		 /* the one that a viewer opens on */
	struct sites sites;
	uint64_t first_time, last_time; /* of the samples that have one */

	/* The rest finds tracks and entries. */
	struct stacks stacks;
	struct map track_numbers, entry_numbers;
	struct arena arena;
};

/* Needs CALLCHAIN_FROM_LEAF. Its finish() names frames, and completes events, tracks and sites. */
struct analysis export_analysis(struct export_samples *samples);
void export_samples_release(struct export_samples *samples);

/* Fails if @name, which may leave out modifiers, is none of @recording's events. */
MUST_USE struct perch_error *export_check_event(const struct recording *recording,
						const char *name);
/* Whether they are one event, or time on the CPU and off it. */
bool export_events_add_up(const struct export_samples *samples);
/* The heaviest track of the main event; there must be one. */
size_t export_main_track(const struct export_samples *samples);
