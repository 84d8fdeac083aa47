/*
 * stream/live/courier.h: carries records from the rings to a stream's stages.
 *
 * The thread that drains the rings must do nothing slow. It runs the early stages, opens each
 * mapped file so that names do not depend on its still being there, and queues a copy of the
 * records. A second thread puts those in time order, and runs the other stages.
 */
#pragma once

#include "stream/stream.h"

struct courier;

/* Once @stream has all its stages. Free *@courier even after a failure. */
MUST_USE struct perch_error *courier_new(struct stream *stream, struct courier **courier);
/* Waits for the stage that is running, if any. No other is called afterwards. */
void courier_free(struct courier *courier);

/* Takes whole records. Each ring's must come in their own order. */
MUST_USE struct perch_error *courier_add(struct courier *courier, struct span records);
/*
 * After each pass over the rings: sends off what was added, and lets the stages idle. If the pass
 * @ends_round, they get a FINISHED_ROUND. An error of the second thread comes back with a later
 * call.
 */
MUST_USE struct perch_error *courier_send(struct courier *courier, bool ends_round);
/* Returns when the stages have had every record. More may be added afterwards. */
MUST_USE struct perch_error *courier_flush(struct courier *courier);
