/* cli/top_options.h: the options of top: some of record's, some of report's, and its own. */
#pragma once

#include "analysis/top.h"
#include "cli/code_options.h"
#include "cli/interface.h"
#include "cli/record_options.h"

/* Start from TOP_ARGS_DEFAULTS. */
struct top_args {
	struct record_args record;
	struct report_args report;
	struct naming_args naming;
	struct annotator_options annotator;
	struct interface_args interface;
	struct verbosity_args verbosity;
	struct top_options top;
	struct row_limits limits;
	double delay;
};

#define TOP_ARGS_DEFAULTS \
	{ \
		.report = REPORT_ARGS_DEFAULTS, .delay = 2 \
	}

extern const struct option top_options[];

/* Parses the command line, and derives all that does not depend on the session. */
MUST_USE struct perch_error *top_args_parse(struct top_args *args, struct invocation *invocation);
void top_args_release(struct top_args *args);
