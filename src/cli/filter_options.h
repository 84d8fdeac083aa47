/* cli/filter_options.h: the options that choose samples. Both tables fill a struct filter_args. */
#pragma once

#include "cli/options.h"
#include "profile/filter.h"

extern const struct option task_filter_options[]; /* -c, --pid, --tid, -C, --time */
extern const struct option filter_options[];	  /* those, and -d, -S, --addr-range */
