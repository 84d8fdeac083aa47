/* cli/output_file.h: a result for -o, which appears whole or not at all. */
#pragma once

#include "base/draft.h"
#include "base/output.h"

/* A zeroed one is closed. */
struct output_file {
	struct output out;
	const char *path;
	struct draft draft; /* zeroed for a device or a pipe, which is written as it is */
};

/* "-" is standard output. @path must outlive @file. Release it even after a failure. */
MUST_USE struct perch_error *output_file_open(struct output_file *file, const char *path);
/* Flushes it and gives it its name, in place of any older file. */
MUST_USE struct perch_error *output_file_publish(struct output_file *file);
/* A file that was not published is gone. */
void output_file_release(struct output_file *file);

/* Fails now if @path could not be written later, or is one of the NULL-ended @inputs. */
MUST_USE struct perch_error *output_file_check(const char *path, const char *const *inputs);
