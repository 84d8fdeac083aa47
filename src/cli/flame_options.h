/* cli/flame_options.h: flame's command line, which either reads a recording or makes one. */
#pragma once

#include "cli/filter_options.h"
#include "cli/record_options.h"

struct flame_args {
	struct input_args input;
	struct naming_args naming;
	struct filter_args filter;
	struct record_args record;
	const char *output, *format, *title, *event, *base, *kept_recording;
	bool is_inverted, is_wall, with_arguments;
	struct toggle inlines, shares;
	uint64_t page_limit;
	bool is_svg, records; /* derived by flame_args_parse() */
};

extern const struct option flame_options[];

/* @args is zeroed. Release it even after a failure. */
MUST_USE struct perch_error *flame_args_parse(struct flame_args *args,
					      struct invocation *invocation);
void flame_args_release(struct flame_args *args);
