/* tracefmt/payload.h: checking, listing and byte-swapping the fields of a tracepoint's payload. */
#pragma once

#include "base/output.h"
#include "tracefmt/format.h"

/* Whether @payload has @format's id, and holds all its fields. */
bool trace_payload_fits(const struct trace_format *format, struct span payload);
/*
 * For a print format that cannot be followed: replaces what @out, which is in memory, holds with
 * each field's name and value. False if they pass TRACE_MAX_TEXT_SIZE.
 */
bool trace_payload_list(struct output *out, const struct trace_format *format, struct span payload);

/* The size of the numbers in @field: 1 for bytes that stay as they are, 0 if it is unknown. */
size_t trace_field_unit(const struct trace_field *field);
/* Copies @field from the payload @from to @to, each @unit reversed. Gives the offset of its end. */
size_t trace_field_swap(const struct trace_field *field, size_t unit, struct span from,
			uint8_t *to);
