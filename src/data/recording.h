/* data/recording.h: what a recording holds besides its records: events and features. */
#pragma once

#include "abi/attr.h"
#include "base/hash.h"
#include "data/features.h"

/* Never moves once it is added. */
struct recorded_event {
	struct attr attr;
	uint32_t index;		/* in the recording's list */
	uint32_t leader;	/* the index of its group's leader, which may be its own */
	const char *name;	/* made up from the attr if the recording gives none */
	const char *group_name; /* on the leader of two or more */
	const char *unit;	/* or NULL */
	double scale;
	VEC(uint64_t) ids;
};

/* A zeroed one is empty. A stream adds to it as it is read. */
struct recording {
	VEC(struct recorded_event *) events;
	struct features features;
	bool is_stream;			 /* in the layout of a pipe */
	bool is_foreign;		 /* written in the other byte order */
	bool is_first_version;		 /* its magic is PERFFILE */
	bool is_incomplete;		 /* a file that is unfinished or cut */
	uint64_t data_offset, data_size; /* of a file */
	struct map event_of_id;
	struct arena arena;
};

/* Copies @attr and @name, which may be NULL. */
MUST_USE struct perch_error *recording_add_event(struct recording *recording,
						 const struct attr *attr, const char *name,
						 struct recorded_event **added);
MUST_USE struct perch_error *recording_add_id(struct recording *recording,
					      struct recorded_event *event, uint64_t id);
/* NULL if no event has it. */
struct recorded_event *recording_event_of_id(const struct recording *recording, uint64_t id);
/* Fills the empty @copy, which borrows the names of groups. */
MUST_USE struct perch_error *recording_copy(struct recording *copy,
					    const struct recording *original);
void recording_release(struct recording *recording);
