/* stream/rewrite.h: makes one recording from another. */
#pragma once

#include "stream/rewrite_options.h"
#include "stream/stream.h"

/*
 * Adds the stages that @options ask for to @stream, whose source is a file, and runs it. An output
 * file appears only if this succeeds. The stream can then only be released.
 */
MUST_USE struct perch_error *rewrite_run(struct stream *stream, struct rewrite_options *options);
