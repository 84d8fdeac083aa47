/* tracefmt/print_format.h: the text that a tracepoint's printk() makes of a payload. */
#pragma once

#include "base/output.h"
#include "tracefmt/expression.h"
#include "tracefmt/tracing.h"

enum {
	TRACE_MAX_TEXT_SIZE = 256 << 10
};

/* A format's "print fmt" line, parsed once for all its payloads. */
struct print_format {
	const struct trace_format *format;
	struct format_piece *pieces; /* NULL if it is not understood */
	/* It nests beyond TRACE_MAX_NESTING; its own text has a newline. */
	bool is_too_deep, has_lines;
};

MUST_USE struct perch_error *print_format_parse(struct print_format *print,
						const struct trace_format *format,
						struct arena *arena);

struct trace_printer {
	const struct tracing *tracing;
	/* The kernel's function at @address and where it starts, or NULL. */
	const char *(*find_function)(void *context, uint64_t address, uint64_t *start);
	void *context;
	struct output text; /* in memory */
};

/*
 * Formats @payload into printer->text, replacing what was there. False if the format is not
 * understood, the payload does not fit it, or the text would pass TRACE_MAX_TEXT_SIZE.
 */
bool print_format_apply(struct trace_printer *printer, const struct print_format *print,
			struct span payload);
