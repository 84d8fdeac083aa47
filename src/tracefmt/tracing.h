/* tracefmt/tracing.h: the tracepoint formats that a recording carries in its TRACING_DATA. */
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "tracefmt/format.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

/* A zeroed one is empty. */
struct tracing {
	bool is_loaded;
	struct map formats; /* by id */
	/* The kernel's constant strings, to which payloads may point, by address. */
	struct map strings;
	struct arena arena;
};

/*
 * Parses the section. Does nothing the second time, or if @tracing_data is empty. If it is damaged,
 * the formats before the damage are kept.
 */
MUST_USE struct perch_error *tracing_load(struct tracing *tracing, struct span tracing_data);
void tracing_release(struct tracing *tracing);
/* Appends @tracing_data to @out, converted to the byte order of @out. */
MUST_USE struct perch_error *tracing_convert(struct span tracing_data, struct bytes *out);

/* These give NULL if there is none. A tracepoint's id is its attr's config. */
const struct trace_format *tracing_find(const struct tracing *tracing, uint64_t id);
const char *tracing_string(const struct tracing *tracing, uint64_t address);
