/*
 * data/framing.h: writes all of perf.data but the records: the header, attrs and features of a
 * file, or the records that stand for them in a stream (perf's pipe mode).
 */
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

/*
 * Writes all that precedes a file's records, with a data size of 0: unfinished. Fills in @plan.
 * @out must be empty.
 */
void framing_file_start(struct bytes *out, const struct recording *recording,
			bool with_early_features, struct file_plan *plan);
/* The file header alone, to overwrite the unfinished one. */
void framing_file_header(struct bytes *out, const struct file_plan *plan);
/* What follows the data: the table of features, then their sections. Updates @plan. */
void framing_file_end(struct bytes *out, const struct features *features, struct file_plan *plan);
/* The table of features alone, for sections that are in the file already. */
void framing_feature_table(struct bytes *out, const struct file_plan *plan);

/* A stream's header, and the records that stand for its attrs and features. */
MUST_USE struct perch_error *framing_stream_start(struct bytes *out,
						  const struct recording *recording,
						  const struct notes *notes);
/*
 * perf 6.1 stops at a FEATURE record that it does not know, but skips an unknown kind of
 * EVENT_UPDATE. So a stream carries perch's own sections in EVENT_UPDATE records, in pieces. This
 * gives the piece in @record; false for any other record.
 */
bool framing_own_section_parse(const struct record *record, enum feature *feature,
			       struct span *piece);

/* The same trick carries the definitions of machine/runtime_records.h, in a file too. */
void framing_runtime_record(struct bytes *out, struct span definitions);
bool framing_runtime_parse(const struct record *record, struct span *definitions);

/*
 * A stream that is cut between two records looks like one that ended. So perch flags its ATTR
 * records to promise an end mark, and writes that mark only when it finishes. Other tools' streams
 * promise none.
 */
void framing_stream_end(struct bytes *out);
bool framing_promises_end(const struct record *record);
bool framing_is_end(const struct record *record);
