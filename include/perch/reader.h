/* perch/reader.h: walks the samples of a recording, or writes a changed copy of it. */
#ifndef PERCH_READER_H
#define PERCH_READER_H

#include <perch/sample.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perch_reader; /* one thread at a time; good for one walk or one rewrite */

struct perch_reader_opts { /* zero means the default */
	uint64_t size;	   /* sizeof this struct */
	perch_warning_fn *on_warning;
	void *warning_context;
	uint64_t flags;	   /* PERCH_WITH_LINES */
	const char *symfs; /* look for binaries and debug files under this folder */
};

/*
 * Opens a perf.data file, or standard input for "-". @opts may be NULL. On success only, sets
 * *@reader.
 */
PERCH_MUST_USE struct perch_error *perch_reader_open(const char *path,
						     const struct perch_reader_opts *opts,
						     struct perch_reader **reader);
/* @reader may be NULL. */
void perch_reader_close(struct perch_reader *reader);

/* Calls @on_sample for each sample, in time order, on the calling thread. */
PERCH_MUST_USE struct perch_error *perch_reader_walk(struct perch_reader *reader,
						     perch_sample_fn *on_sample, void *context);
/*
 * Likewise, and writes the recording to @path with each sample as @on_sample has left it. The file
 * appears only when it is whole, and an older one becomes PATH.old. "-" is standard output.
 */
PERCH_MUST_USE struct perch_error *perch_reader_rewrite(struct perch_reader *reader,
							const char *path,
							perch_sample_fn *on_sample, void *context);

#ifdef __cplusplus
}
#endif
#endif
