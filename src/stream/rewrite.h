/* stream/rewrite.h: makes one recording from another, through a chain of steps. */
#pragma once

#include "data/reader.h"
#include "machine/filter.h"

struct rewrite;

enum rewrite_order {
	REWRITE_SAME_ORDER,
	REWRITE_LITTLE_ENDIAN,
	REWRITE_BIG_ENDIAN,
};

/* Sees every record, with deferred frames joined. It may change the fields of a sample, or drop it.
 */
struct rewrite_editor {
	struct perch_error *(*edit)(void *context, struct record *record, bool *is_kept);
	void *context;
};

/* Zero changes nothing. */
struct rewrite_options {
	const char *input_path, *output_path; /* "-" for the standard ones */
	enum rewrite_order byte_order;
	int compression_level;
	bool for_old_readers;
	bool merges_sched_stat;
	bool adds_hit_build_ids, adds_all_build_ids;
	bool unwinds, stores_names;
	const char *symfs; /* for those two; or NULL */
	struct filter_args cut;
	struct rewrite_editor editor;
	const struct notes *notes;
};

/* Otherwise, feed the records as the file has them. */
bool rewrite_needs_time_order(const struct rewrite_options *options);

/* @options and @input must outlive it. */
MUST_USE struct perch_error *rewrite_new(const struct rewrite_options *options,
					 const struct recording *input, struct rewrite **rewrite);
void rewrite_free(struct rewrite *rewrite);
DEFINE_RELEASE(rewrite_release, struct rewrite *, rewrite_free)

MUST_USE struct perch_error *rewrite_feed(struct rewrite *rewrite, const struct record *record);
/* An output file appears only if this succeeds. */
MUST_USE struct perch_error *rewrite_finish(struct rewrite *rewrite);
