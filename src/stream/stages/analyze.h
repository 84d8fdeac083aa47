/* stream/stages/analyze.h: feeds the stream's machine, and hands what it resolves to analyses. */
#pragma once

#include "stream/selection.h"
#include "stream/spread.h"
#include "stream/stream.h"

/* The stage's context. */
struct analyzer {
	struct analysis analysis;    /* finished with the stream; with no type, there is none */
	struct selection *selection; /* or NULL for every sample as it was recorded */
	/* To use all CPUs, set the stream's reader, and release the spread before the analysis. */
	struct reader *reader;
	struct spread *spread;
};

/* It passes the records on unchanged. */
extern const struct stage_type analyze_stage;
