/* output/build_id_list.h: build ids as text: a recording's, a file's or the running kernel's. */
#pragma once

#include "base/output.h"
#include "stream/stages/hit_dsos.h"

/* The build ids of the dsos in @only_hit or, if that is NULL, all that @recording lists. */
MUST_USE struct perch_error *build_id_list_print(struct output *out,
						 const struct recording *recording,
						 const struct hit_dsos *only_hit);
/* On a line of its own. Having none is an error that names @owner. */
MUST_USE struct perch_error *build_id_print(struct output *out, struct build_id id,
					    const char *owner);
/* The running kernel and its modules, with their addresses. */
MUST_USE struct perch_error *build_id_list_print_kernel(struct output *out);
