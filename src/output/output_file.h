/* output/output_file.h: the file that -o names. It appears whole or not at all. */
#pragma once

#include "base/draft.h"
#include "base/output.h"
#include "data/output_claim.h"

/* A zeroed one is closed. */
struct output_file {
	struct output out;
	const char *path;
	struct output_claim *claim;
	struct draft draft; /* zeroed for a device or a pipe, which is written as it is */
};

/*
 * Call it before any work: fails if @path may not or cannot be written. "-" is standard output.
 * @path must outlive @file. Release it even after a failure.
 */
MUST_USE struct perch_error *output_file_claim(struct output_file *file, const char *path,
					       const struct output_inputs *inputs);
/*
 * Call it after the claim, and then write to file->out. A new file gets @mode, less the umask; an
 * older one keeps its own.
 */
MUST_USE struct perch_error *output_file_open(struct output_file *file, mode_t mode);
/* Flushes it and gives it its name, in place of any older file. */
MUST_USE struct perch_error *output_file_publish(struct output_file *file);
/* Discards what was written, unless it was published. */
void output_file_release(struct output_file *file);
