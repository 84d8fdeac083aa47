/* stat/saved.h: readings in a perf.data file, as `stat record` writes and `stat report` reads. */
#pragma once

#include "data/reader.h"
#include "data/writer.h"
#include "metric/sums.h"

/* perch's own kinds of EVENT_UPDATE, which perf passes over. docs/file-format.md has them. */
#define EVENT_UPDATE_WARNING 0x5045524348000200ULL
#define EVENT_UPDATE_MEASURED 0x5045524348000201ULL

/* A zeroed one is closed. */
struct saved_writer {
	struct writer *writer;
	struct recording recording;
	struct bytes records;
	bool can_pause;	    /* the counters may be off for some of the time; set it before adding */
	struct notes notes; /* passes notes on, and keeps the warnings for the file */
	const struct notes *shown_to;
	struct bytes warnings; /* not yet written; each ends with a NUL */
};

MUST_USE struct perch_error *saved_writer_open(struct saved_writer *saved, const char *path,
					       char *const *whole_argv, const struct notes *notes);
/* Writes all but the counts. @sums have begun. Reads the rest of the topology into @readings. */
MUST_USE struct perch_error *saved_writer_begin(struct saved_writer *saved,
						struct readings *readings, const struct sums *sums,
						uint64_t interval_ms);
/* One interval's running totals, or the whole run's. */
MUST_USE struct perch_error *saved_writer_add(struct saved_writer *saved,
					      const struct readings *readings,
					      const struct sums *sums, bool is_final);
MUST_USE struct perch_error *saved_writer_finish(struct saved_writer *saved);
void saved_writer_release(struct saved_writer *saved);

struct saved_count {
	struct count total;
	bool is_in_round;
};

/* Set the first two; the rest starts zeroed, and is filled in by the first round. */
struct saved_reader {
	struct reader *reader;
	const struct notes *notes;
	struct event_list list;
	struct readings readings;
	struct sums_options options; /* as when it was recorded */
	size_t round_count;
	bool is_final; /* the last round was a whole run, and no interval */
	struct map meter_of_counter;
	/* Of each meter, but those at the end that stand for a duration_time with no STAT. */
	VEC(struct saved_count) latest;
	uint64_t measured_ns; /* of the round that is being read, if it has_measured_time */
	bool is_in_round, has_gap, has_measured_time;
};

/* Brings the readings up to the end of the next round. Clears *@has_round at the end of the file.
 */
MUST_USE struct perch_error *saved_reader_next(struct saved_reader *saved, bool *has_round);
void saved_reader_release(struct saved_reader *saved);
