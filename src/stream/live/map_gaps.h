/*
 * stream/live/map_gaps.h: what a session does when the kernel drops records of threads and maps.
 *
 * That time is a gap, in which any process may have changed its maps. So one MISC_MAP_GAP record
 * tells readers to forget them all, and each process is read again from /proc when it is next seen
 * to run.
 */
#pragma once

#include "capture/rings.h"
#include "stream/live/live_record.h"

/* Set locator and without_maps, and zero the rest. */
struct map_gaps {
	const struct locator *locator;
	bool without_maps;

	uint64_t start;	       /* of a gap that no record tells of yet; or 0 */
	uint64_t end;	       /* of the last gap that one does; or 0 */
	uint64_t lost;	       /* the records that the kernel has since announced as lost */
	uint64_t last_in_ring; /* the time of the last record of the ring at hand; or 0 */
	uint64_t newest;       /* of all records since the first gap began */
	struct map changed;    /* each pid that is known again, to its last change of maps */
	struct map wanted;     /* each pid that is to be read, to when it was first needed */
	size_t known_alive;    /* the size of changed when it last held no process that had ended */
	struct bytes edited;
};

/* Takes each ring's records, and may point @records at a copy without the kernel's LOST. */
MUST_USE struct perch_error *map_gaps_take(struct map_gaps *gaps, enum ring_kind kind,
					   struct span *records);
/* After each tracking ring, as a ring_reader's end_tracking(). */
void map_gaps_end_ring(struct map_gaps *gaps, bool was_full);

/* Once all rings are drained: appends the gap's record. @pids are wanted even if they are idle. */
MUST_USE struct perch_error *map_gaps_close(struct map_gaps *gaps, const id_list *pids,
					    struct bytes *out);

/* Brings in what the tracking rings have gained, through map_gaps_take(). */
struct gap_drainer {
	struct perch_error *(*drain)(void *context);
	void *context;
};

/* Appends the names and maps of the processes that are wanted. */
MUST_USE struct perch_error *map_gaps_recover(struct map_gaps *gaps,
					      const struct gap_drainer *drainer, struct bytes *out);
void map_gaps_release(struct map_gaps *gaps);
