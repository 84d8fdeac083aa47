/* cli/annotate_options.h: the options of 'perch annotate'. */
#pragma once

#include "cli/report_options.h"
#include "view/annotation_text.h"

struct annotate_args {
	struct input_args input;
	struct naming_args naming;
	struct report_args report;
	struct annotator_options annotator;
	struct annotation_style style;
	const char *function;
	bool with_source, skips_missing, as_text;
};

#define ANNOTATE_ARGS_DEFAULTS \
	{ \
		.report = REPORT_ARGS_DEFAULTS, .with_source = true \
	}

extern const struct option annotate_options[];
