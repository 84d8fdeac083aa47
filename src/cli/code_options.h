/* cli/code_options.h: the options for source and disassembly, for each command that annotates. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "cli/input.h"

extern const struct option code_options[]; /* fills a struct annotator_options */

/* Checks the options, and copies in --symfs from @naming and --force from @is_forced. */
MUST_USE struct perch_error *code_options_complete(struct annotator_options *options,
						   const struct naming_args *naming,
						   bool is_forced);
