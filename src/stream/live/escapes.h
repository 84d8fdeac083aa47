/*
 * stream/live/escapes.h: finds the processes that the kernel stops sampling when they run a setuid
 * or unreadable program. It reports such an exec and then an exit, with no mapping in between.
 */
#pragma once

#include "base/id_list.h"
#include "stream/live/live_record.h"

/* Zeroed is empty. */
struct escapes {
	uint64_t count;
	/* Twice the time of each process's last exec or mapping, plus 1 if that was an exec. */
	struct map latest_of_pid;
	id_list exited, exited_before; /* in this drain, and in the one before */
};

/* For the records of tasks and maps. */
MUST_USE struct perch_error *escapes_see(struct escapes *escapes, const struct locator *locator,
					 struct span records);
/* After each drain. An exit is judged one drain later, when no ring holds an earlier record. */
void escapes_end_drain(struct escapes *escapes);
void escapes_release(struct escapes *escapes);
