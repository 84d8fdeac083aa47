/* analysis/field_keys.h: the fields of tracepoints, as sort keys. */
#pragma once

#include "analysis/keys.h"
#include "tracefmt/tracing.h"

/* Set recording and are_raw, and zero the rest. The formats are read when they are first needed. */
struct field_keys {
	const struct recording *recording;
	bool are_raw; /* numbers, even where the tracepoint prints words */
	struct tracing tracing;
	VEC(struct field_key *) all;
	VEC(const struct key *) found;
	struct arena arena;
};

/*
 * Sets keys->found to those that @name means: "[EVENT.]FIELD[/raw]", where FIELD may be "*", or
 * "trace_fields" for all. They last as long as @keys. The scope's context is a struct payloads.
 */
MUST_USE struct perch_error *field_keys_find(struct field_keys *keys, const char *name);
void field_keys_release(struct field_keys *keys);
