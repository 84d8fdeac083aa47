/* stream/live/time_used.h: how much CPU time a session's target has used while sampling was on. */
#pragma once

#include "capture/cpu_time.h"

struct session;

/* A count that only grows: its growth while sampling was on, and its last value. */
struct running_total {
	uint64_t while_on, last_read;
};

/* A zeroed one has read nothing. */
struct time_used {
	uint64_t tracked_ns, last_tracked_ns; /* the tracker's running time: see session.h */
	struct cpu_time charged;	      /* what the scheduler has charged to the target */
	cpu_time_list last_charged;	      /* for each of its processes */
	VEC(struct running_total) counts;     /* of each event; 0 for a clock */
	uint64_t tick_ns;		      /* of the scheduler; 0 if its charges are not used */
	bool has_been_off;
};

/* Reads the clocks. What has passed since the last time is added only if sampling @was_on. */
MUST_USE struct perch_error *time_used_read(struct session *session, bool was_on);
void time_used_release(struct time_used *used);

/* The scheduler also charges the time that no event is on for. */
static inline uint64_t time_used_ns(const struct time_used *used)
{
	return MAX(used->tracked_ns, used->charged.user_ns + used->charged.system_ns);
}

/* What the periods of the event at @index, a clock or cycles, should add up to. */
uint64_t time_used_by_event(const struct session *session, size_t index);
/* How much CPU time passes between two of its samples. */
uint64_t time_used_period_ns(const struct session *session, size_t index);
