/* cli/code_options.h: how source and instructions are read, for each command that annotates. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "cli/input.h"

extern const struct option code_options[]; /* fills a struct annotator_options */

/* Checks them, and adds what other options imply. */
MUST_USE struct perch_error *code_options_complete(struct annotator_options *options,
						   const struct naming_args *naming,
						   bool is_forced);
