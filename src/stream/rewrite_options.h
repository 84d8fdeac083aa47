/* stream/rewrite_options.h: what inject, or libperch, is to change in a copy of a recording. */
#pragma once

#include "machine/filter.h"

enum rewrite_order {
	REWRITE_SAME_ORDER,
	REWRITE_LITTLE_ENDIAN,
	REWRITE_BIG_ENDIAN,
};

/* Sees every record, with deferred frames joined. It may change a sample's fields, or drop it. */
struct rewrite_editor {
	struct perch_error *(*edit)(void *context, struct record *record, bool *is_kept);
	void *context;
};

/* Zeroed, they change nothing. */
struct rewrite_options {
	const char *output_path; /* "-" for standard output */
	enum rewrite_order byte_order;
	int compression_level;
	bool for_old_readers;
	bool merges_sched_stat;
	bool adds_hit_build_ids, adds_all_build_ids;
	bool unwinds, stores_names;
	const char *symfs; /* for unwinds and stores_names; or NULL */
	struct filter_args cut;
	struct rewrite_editor editor;
};

/* If not, records are only copied, and are best read in the order that the file has them. */
static inline bool rewrite_needs_time_order(const struct rewrite_options *options)
{
	return options->for_old_readers || options->merges_sched_stat ||
	       options->adds_hit_build_ids || options->adds_all_build_ids || options->unwinds ||
	       options->stores_names || filter_args_choose(&options->cut) || options->editor.edit;
}
