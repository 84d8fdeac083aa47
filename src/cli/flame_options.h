/* cli/flame_options.h: flame's command line, which either reads a recording or makes one. */
#pragma once

#include "cli/filter_options.h"
#include "cli/source_args.h"

struct flame_args {
	struct source_args source;
	struct naming_args naming;
	struct filter_args filter;
	const char *output, *format, *title, *event, *base, *kept_recording;
	bool is_inverted, is_wall, with_arguments;
	struct toggle inlines, shares;
	uint64_t page_limit;
	bool is_svg; /* derived by flame_args_parse() */
};

extern const struct option flame_options[];

/* @args is zeroed. Release its source even after a failure. */
MUST_USE struct perch_error *flame_args_parse(struct flame_args *args,
					      struct invocation *invocation);
