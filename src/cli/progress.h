/* cli/progress.h: a bar on standard error, once work has gone on for a while on a terminal. */
#pragma once

#include "base/macros.h"

/* A zeroed one shows nothing. */
struct progress {
	const char *label;
	uint64_t next_draw_ns;
};

struct progress progress_start(const char *label);
/* @share is from 0 to 1, or negative if unknown. Reads the clock, so not for every record. */
void progress_update(struct progress *progress, double share);
/* Wipes any bar off the screen. From any thread or signal handler. */
void progress_clear(void);
