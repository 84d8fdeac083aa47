/* cli/filter_options.h: the options that choose samples. Both tables fill a struct filter_args. */
#pragma once

#include "cli/input.h"
#include "machine/filter.h"

extern const struct option task_filter_options[]; /* -c, --pid, --tid, -C, --time */
extern const struct option filter_options[];	  /* those, and -d, -S, --addr-range */

/*
 * Call it before filter_init(). --time in shares needs the times of the first and last samples: if
 * a file does not state them, as perf 7.3's do not, or has waits, which start before their samples,
 * this reads it through to find them.
 */
MUST_USE struct perch_error *filter_find_times(const struct filter_args *args, struct input *input);
