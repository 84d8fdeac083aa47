/* cli/records.h: --stats and -D, which report and script share. */
#pragma once

#include "cli/input.h"

/* Reads the open @input, and prints how many records it has. With @dumps, each of them first. */
MUST_USE struct perch_error *records_print(struct input *input, const struct naming_args *naming,
					   bool dumps);
