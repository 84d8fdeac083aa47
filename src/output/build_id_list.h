/* output/build_id_list.h: build ids as text: a recording's, a file's or the running kernel's. */
#pragma once

#include "base/output.h"
#include "data/reader.h"

/* Reads the records if @only_hit, or if the recording has no list. They must come in time order. */
MUST_USE struct perch_error *build_id_list_print(struct output *out, struct reader *reader,
						 bool only_hit);
/* On a line of its own. Having none is an error that names @owner. */
MUST_USE struct perch_error *build_id_print(struct output *out, struct build_id id,
					    const char *owner);
/* The running kernel and its modules, with their addresses. */
MUST_USE struct perch_error *build_id_list_print_kernel(struct output *out);
