/*
 * stream/live/record_queue.h: carries records from the rings to a stream's stages.
 *
 * The thread that drains the rings must do nothing slow. It runs the early stages, opens each
 * mapped file so that names do not depend on its still being there, and queues a copy of the
 * records. A second thread puts those in time order, and runs the other stages.
 */
#pragma once

#include "stream/stream.h"

struct record_queue;

/* Once @stream has all its stages. Free *@queue even after a failure. */
MUST_USE struct perch_error *record_queue_new(struct stream *stream, struct record_queue **queue);
/* First lets the stages take what was sent. None is called afterwards. */
void record_queue_free(struct record_queue *queue);

/* Takes whole records. Each ring's must come in their own order. */
MUST_USE struct perch_error *record_queue_add(struct record_queue *queue, struct span records);
/*
 * After each pass over the rings: sends off what was added, and lets the stages idle. If the pass
 * @ends_round, they get a FINISHED_ROUND. An error of the second thread comes back with a later
 * call.
 */
MUST_USE struct perch_error *record_queue_send(struct record_queue *queue, bool ends_round);
/* Returns when the stages have had every record. More may be added afterwards. */
MUST_USE struct perch_error *record_queue_flush(struct record_queue *queue);
