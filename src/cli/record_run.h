/* cli/record_run.h: one recording into a file, for each command that makes one. */
#pragma once

#include "cli/record_options.h"
#include "data/output_claim.h"
#include "stream/stages/write_live.h"

/* Zero it, and set the options: file, inputs and the flags after them. */
struct record_run {
	struct live_file_options file;
	struct output_inputs inputs; /* besides the command */
	bool keeps_raw_stacks, embeds_lines, times_waits;
	bool is_read_at_once; /* by this command, so print no health warnings and no summary */

	/* Set by record_run(). */
	bool embeds_symbols, keeps_switch_records;
	int signal; /* that ended the recording; or 0 */
};

/* Leaves the command's status in @invocation. */
MUST_USE struct perch_error *record_run(struct record_run *run, struct record_args *args,
					struct invocation *invocation);
/* Last of all: dies of the signal that ended the recording, if one did. */
void record_run_pass_on_signal(const struct record_run *run);
