/*
 * stream/stream.h: the one pipeline: a source, and the stages that its records pass through.
 *
 *	struct stream stream = stream_from(source, notes);
 *
 *	TRY(stream_open_machine(&stream, options));	if a stage needs it
 *	TRY(stream_add(&stream, &some_stage, context));	for each stage, in order
 *	TRY(stream_run(&stream));
 */
#pragma once

#include <pthread.h>

#include "machine/machine.h"
#include "runtime/runtimes.h"
#include "stream/stage.h"

/* Records in time order, from a file (stream/file_source.h) or live (stream/live/source.h). */
struct source {
	struct recording *recording;
	const char *path;	  /* "-" for standard input; NULL if it is live */
	struct sample_hook *hook; /* set if the frames of runtimes are to be read, which is live */
	/* Starts the stages, feeds them to the end, and finishes them. */
	struct perch_error *(*run)(struct source *source, struct stream *stream);
};

/* What a stage may ask of a live source. A part is one file of --switch-output. */
enum stream_request {
	STREAM_GO_ON,
	STREAM_NEW_PART,
	STREAM_STOP
};

/* It must not move once it has a stage. A zeroed one can be released. */
struct stream {
	struct source *source;
	struct recording *input;
	struct recording output;   /* empty until stream_copy_input() */
	struct machine *machine;   /* NULL until stream_open_machine() */
	struct runtimes *runtimes; /* that machine's, if the source has a hook */
	const struct notes *notes;
	struct stage *stages, *early_stages;
	bool takes_stored; /* every stage has feed_stored(), and the last one wants it used */
	_Atomic enum stream_request request;
	/* If set, a live source's second thread holds it to use the stages or the machine. */
	pthread_mutex_t *lock;
};

/* @source must outlive the stream. */
struct stream stream_from(struct source *source, const struct notes *notes);
void stream_release(struct stream *stream);

/* One stage must then feed it: analyze_stage or unwind_stage. Sets what the source decides. */
MUST_USE struct perch_error *stream_open_machine(struct stream *stream,
						 struct machine_options options);
/* For a stream that writes a recording: starts the output as a copy of the input. */
MUST_USE struct perch_error *stream_copy_input(struct stream *stream);
/* Appends a stage. @context must last while the stream runs. */
MUST_USE struct perch_error *stream_add(struct stream *stream, const struct stage_type *type,
					void *context);
/*
 * The same, for a live source's early stages. Those get each ring's records at once, on the thread
 * that drains it, before they are put in time order. They start and finish after the others.
 */
MUST_USE struct perch_error *stream_add_early(struct stream *stream, const struct stage_type *type,
					      void *context);

MUST_USE static inline struct perch_error *stream_run(struct stream *stream)
{
	return stream->source->run(stream->source, stream);
}

/* The rest is for sources. @stages is one of the stream's two lists, and may be empty. */
MUST_USE struct perch_error *stream_start(struct stream *stream);
MUST_USE struct perch_error *stages_feed(struct stage *stages, struct batch batch);
MUST_USE struct perch_error *stages_idle(struct stage *stages);
MUST_USE struct perch_error *stream_finish(struct stream *stream);
