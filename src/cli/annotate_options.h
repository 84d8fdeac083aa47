/* cli/annotate_options.h: the options of 'perch annotate'. */
#pragma once

#include "cli/code_options.h"
#include "cli/interface.h"
#include "output/annotation_text.h"

struct annotate_args {
	struct input_args input;
	struct naming_args naming;
	struct report_args report;
	struct interface_args interface;
	struct annotator_options annotator;
	struct annotation_style style;
	const char *function;
	bool skips_missing;
};

extern const struct option annotate_options[];
