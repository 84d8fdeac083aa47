/* output/record_counts.h: --stats: how many records of each type a recording holds. */
#pragma once

#include "base/output.h"
#include "machine/machine.h"

/*
 * Reads the rest of @reader through @machine, which needs neither stacks nor names, and prints the
 * counts. With @dump, each record first, as -D does.
 */
MUST_USE struct perch_error *record_counts_print(struct output *out, struct reader *reader,
						 struct machine *machine, bool dump);
