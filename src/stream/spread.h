/*
 * stream/spread.h: spreads the work on a file's samples over workers.
 *
 * The reader's thread keeps to what needs time order: it applies the other records, and binds each
 * sample to its thread and maps (machine/lanes.h). It fills parts of up to PART_LIMIT samples, and
 * hands them over a wave at a time. Three waves are under way at once:
 *
 *	the newest	is being filled
 *	the next	is parsed, resolved and added by the workers, a part each
 *	the oldest	is merged into the analysis by the workers
 *
 * Between the second step and the third, the reader's thread adds the samples that the workers had
 * to decline. Waves and parts do not depend on the number of workers, so nothing else does.
 */
#pragma once

#include "data/reader.h"
#include "machine/machine.h"

struct spread;

/*
 * Batches go to @first. @last is that too, or the analysis that it passes them on to, and takes the
 * parts if both do. All must outlive the spread.
 */
MUST_USE struct perch_error *spread_new(struct reader *reader, struct machine *machine,
					const struct analysis *first, const struct analysis *last,
					struct spread **spread);
/* Waits for the workers, and drops what is not merged. */
void spread_free(struct spread *spread);
DEFINE_RELEASE(spread_release, struct spread *, spread_free)

/* Whether spread_add() can take the samples of all events so far. */
bool spread_is_possible(struct spread *spread);
MUST_USE struct perch_error *spread_add(struct spread *spread, struct stored_batch batch);
/* Returns once every sample has been merged. */
MUST_USE struct perch_error *spread_catch_up(struct spread *spread);
