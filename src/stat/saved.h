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
	bool can_pause; /* set before saved_writer_add() if the counters may be off at times */
	/* For the session to use: forwards to shown_to, and keeps the warnings for the file. */
	struct notes notes;
	const struct notes *shown_to;
	struct bytes warnings; /* not yet written; each ends with a NUL */
};

MUST_USE struct perch_error *saved_writer_open(struct saved_writer *saved, const char *path,
					       char *const *whole_argv, const struct notes *notes);
/*
 * Writes everything but the counts; call sums_begin() first. Reads the rest of the topology into
 * @readings.
 */
MUST_USE struct perch_error *saved_writer_begin(struct saved_writer *saved,
						struct readings *readings, const struct sums *sums,
						uint64_t interval_ms);
/* Writes a round: the running totals at the end of an interval, or of the whole run. */
MUST_USE struct perch_error *saved_writer_add(struct saved_writer *saved,
					      const struct readings *readings,
					      const struct sums *sums, bool is_final);
MUST_USE struct perch_error *saved_writer_finish(struct saved_writer *saved);
void saved_writer_release(struct saved_writer *saved);

struct saved_count {
	struct count total;
	bool is_in_round;
};

/*
 * Reads a file round by round; a round is the STAT records up to a STAT_ROUND. Initialize .reader
 * and .notes. The rest starts zeroed, and is filled in by the first round.
 */
struct saved_reader {
	struct reader *reader;
	const struct notes *notes;
	struct event_list list;
	struct readings readings;
	struct sums_options options; /* as when it was recorded */
	size_t round_count;
	bool is_final; /* the last round was a whole run, not an interval */
	/* From a STAT's event, CPU and thread to its meter's position, plus one. */
	struct map meter_of_counter;
	/* For each meter, except the last ones, which stand for a duration_time with no STAT. */
	VEC(struct saved_count) latest;
	uint64_t measured_ns; /* of the round that is being read, if it has_measured_time */
	bool is_in_round, has_gap, has_measured_time;
};

/* Updates the readings to the end of the next round. Clears *@has_round at the file's end. */
MUST_USE struct perch_error *saved_reader_next(struct saved_reader *saved, bool *has_round);
void saved_reader_release(struct saved_reader *saved);
