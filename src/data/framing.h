/* data/framing.h: the bytes that a writer puts around the records of a file or a stream. */
#pragma once

#include "abi/record.h"
#include "base/notes.h"
#include "data/recording.h"

enum {
	FILE_HEADER_SIZE = 104,
	STREAM_HEADER_SIZE = 16,
	EXTENT_SIZE = 16,
};

struct extent {
	uint64_t offset, size;
};

/* Where the parts of a file are. A feature is present if it has an offset. */
struct file_plan {
	uint64_t attr_entry_size;
	struct extent attrs, data, features[FEATURE_LIMIT];
};

/* All that comes before a file's data, marked as unfinished. @out must be empty. */
void framing_file_start(struct bytes *out, const struct recording *recording,
			bool with_early_features, struct file_plan *plan);
/* The first bytes of that, to write over them. */
void framing_file_header(struct bytes *out, const struct file_plan *plan);
/* What follows the data: the table of features, then their sections. Updates @plan. */
void framing_file_end(struct bytes *out, const struct features *features, struct file_plan *plan);
/* The table alone, for sections that are in the file already. */
void framing_feature_table(struct bytes *out, const struct file_plan *plan);

/* A stream's header, and the records that stand for its attrs and features. */
MUST_USE struct perch_error *framing_stream_start(struct bytes *out,
						  const struct recording *recording,
						  const struct notes *notes);
/*
 * perf 6.1 stops at a FEATURE record that it does not know, but passes over an unknown kind of
 * EVENT_UPDATE. So a stream has perch's own sections in those, in pieces. False for other records.
 */
bool framing_own_section_parse(const struct record *record, enum feature *feature,
			       struct span *piece);

/*
 * A stream that is cut between two records looks like one that ended. So its start promises an end
 * mark, which only a writer that finishes adds. Other tools' streams promise none.
 */
void framing_stream_end(struct bytes *out);
bool framing_promises_end(const struct record *record);
bool framing_is_end(const struct record *record);
