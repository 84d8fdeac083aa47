/* data/recording.h: what a recording holds besides its records: events and features. */
#pragma once

#include <time.h>

#include "abi/attr.h"
#include "base/hash.h"
#include "data/features.h"

#define OFF_CPU_EVENT_NAME "offcpu-time"

enum {
	RECORDING_MAX_EVENTS = 32768,
	RECORDING_MAX_EVENT_NAME = 4096,
};

/* Each is worse than the one before. */
enum recording_state {
	RECORDING_WHOLE,
	RECORDING_UNFINISHED, /* its recorder was killed, is still running, or filled the disk */
	RECORDING_CUT,
	RECORDING_DAMAGED,
};

/* An event as a recording describes it. Its address is stable once it is added. */
struct recorded_event {
	struct attr attr;
	uint32_t index;		/* in the recording's list */
	uint32_t leader;	/* the index of its group's leader, which may be its own */
	const char *name;	/* made up from the attr if the recording gives none */
	const char *group_name; /* on the leader of two or more */
	const char *unit;	/* or NULL */
	double scale;
	VEC(uint64_t) ids;
	/* Off-CPU time: a period is the ns of a wait that ends at the sample's time. */
	bool is_wait;
	const struct recorded_event *joined; /* see core_kinds.h; or NULL */
};

/* Whether its periods are nanoseconds. */
static inline bool event_is_time(const struct recorded_event *event)
{
	return attr_is_clock(&event->attr) || event->is_wait;
}

/* A zeroed one is empty. In pipe mode, events and features arrive as the records are read. */
struct recording {
	VEC(struct recorded_event *) events;
	struct features features;
	bool is_stream;			 /* in perf's pipe mode, even if saved */
	bool is_foreign;		 /* written in the other byte order */
	bool is_first_version;		 /* its magic is PERFFILE */
	enum recording_state state;	 /* final once the last record has been read */
	uint64_t data_offset, data_size; /* of a file */
	struct timespec modified;	 /* of a file; 0 for a pipe */
	struct map event_of_id;
	/* Tracepoints' names, from the EVENT_TYPE records of old streams. */
	struct map name_of_config;
	struct arena arena;
};

static inline void recording_worsen(struct recording *recording, enum recording_state state)
{
	recording->state = MAX(recording->state, state);
}

bool recording_has_waits(const struct recording *recording);
bool recording_has_switches(const struct recording *recording); /* of context, as records */

/* Copies @attr and @name, which may be NULL. */
MUST_USE struct perch_error *recording_add_event(struct recording *recording,
						 const struct attr *attr, const char *name,
						 struct recorded_event **added);
/* Copies @name. */
MUST_USE struct perch_error *recording_name_event(struct recording *recording,
						  struct recorded_event *event, const char *name);
MUST_USE struct perch_error *recording_add_id(struct recording *recording,
					      struct recorded_event *event, uint64_t id);
/* NULL if no event has it. */
struct recorded_event *recording_event_of_id(const struct recording *recording, uint64_t id);
/* Copies the events and features into the empty @copy, which borrows the names of groups. */
MUST_USE struct perch_error *recording_copy(struct recording *copy,
					    const struct recording *original);
void recording_release(struct recording *recording);
