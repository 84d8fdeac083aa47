/* stream/stages/payload_order.h: swaps the byte order of what a sample holds as plain bytes. */
#pragma once

#include "data/reader.h"
#include "tracefmt/tracing.h"

/* A zeroed one is ready. */
struct payload_order {
	struct tracing tracing;
	struct bytes raw;
};

/* Edits @sample, a copy, whose payload lasts until the next call. Fails on what has no layout. */
MUST_USE struct perch_error *payload_order_swap(struct payload_order *order,
						const struct recording *recording,
						struct record *sample);
void payload_order_release(struct payload_order *order);
