/*
 * stream/live/session.h: sampling in progress: from the events' names to open counters and rings,
 * and from the rings to records that stand on their own. stream/live/source.h drives it.
 *
 * The session adds a last event, the tracker: a dummy that takes no samples, and brings the records
 * of threads and maps (see sampling_add_tracker()). A drain is one pass over the rings.
 */
#pragma once

#include "capture/hotplug.h"
#include "capture/sample_hook.h"
#include "capture/sampling.h"
#include "capture/workload.h"
#include "stream/live/coverage.h"
#include "stream/live/escapes.h"
#include "stream/live/file_stamps.h"
#include "stream/live/loss_counts.h"
#include "stream/live/map_gaps.h"
#include "stream/live/time_used.h"

struct session_options {
	char *const *command; /* NULL-ended; or NULL */
	bool command_output_to_stderr;
	struct target_options target;
	struct sampling_options sampling;
	uint64_t buffer_size; /* of each ring, in bytes; 0 for the default */
	struct omissions {    /* what session_describe() leaves out */
		bool tasks, maps, cgroups;
	} omit;
	bool keeps_file_limit; /* see counters_options */
	bool with_runtimes;    /* stacks get the frames of Python, Java and JavaScript */
	const struct notes *notes;
};

/* A zeroed one is closed. */
struct session {
	struct session_options options;
	struct event_list *list;
	struct workload workload;
	struct target target;
	struct counters counters;
	struct rings rings;
	struct recording recording; /* the events as they were opened, and their formats */
	struct sample_hook hook;
	bool reads_runtimes; /* that was asked for, and the events allow it */
	struct hotplug hotplug;
	struct loss_counts loss_counts;
	struct map_gaps gaps;
	struct file_stamps stamps;
	struct escapes escapes;
	struct time_used time_used;
	struct coverage coverage;
	struct bytes relabelled;    /* records with the ids that the recording lists */
	struct bytes early_records; /* records that came while /proc was being read */
	bool has_described;
	bool has_lost_command; /* its counters have ended */
	bool has_warned_of_command;
};

/* Takes no sample yet. An empty @list gets the default event; it must outlive the session. */
MUST_USE struct perch_error *session_open(struct session *session, struct event_list *list,
					  const struct session_options *options);
/* Kills a command that is still there. */
void session_release(struct session *session);

/* Synthesizes the records that tell of the kernel, the threads and the maps as they are now. */
MUST_USE struct perch_error *session_describe(struct session *session, struct bytes *records);
/* Starts the command, and sampling too unless options.sampling.starts_later. */
MUST_USE struct perch_error *session_start(struct session *session);
/* Turns sampling on or off. Not while another thread drains. */
MUST_USE struct perch_error *session_enable(struct session *session, bool on);
/* Gives @queue what the rings hold, except those of --overwrite. */
MUST_USE struct perch_error *session_drain(struct session *session, struct record_queue *queue);
/* The same for every ring, and then the counts of what was lost. For the end of a part. */
MUST_USE struct perch_error *session_settle(struct session *session, struct record_queue *queue,
					    bool is_last);
/* Whether a drain is a round in the sense of data/order.h. With --overwrite it is not. */
bool session_has_rounds(const struct session *session);
/* Whether the command, or every thread of the target, has ended. */
bool session_has_ended(struct session *session);
/* Warns of what the recording lacks, now that it has @samples. */
void session_report_gaps(const struct session *session, uint64_t samples);
