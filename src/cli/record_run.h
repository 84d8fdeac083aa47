/* cli/record_run.h: one recording into a file, for each command that makes one. */
#pragma once

#include "cli/record_options.h"
#include "data/output_claim.h"
#include "stream/live/digest.h"
#include "stream/stages/write_live.h"

/* Zero all but the options. */
struct record_run {
	struct file_sink_options file;
	struct digest_options digest;
	struct output_inputs inputs; /* besides the command */
	bool is_read_at_once; /* its reader gives the verdict, and its size is of no interest */
	int signal;	      /* that ended the recording; or 0 */
};

/* Leaves the command's status in @invocation. */
MUST_USE struct perch_error *record_run(struct record_run *run, struct record_args *args,
					struct invocation *invocation);
/* Last of all: dies of the signal that ended the recording, if one did. */
void record_run_pass_on_signal(const struct record_run *run);
