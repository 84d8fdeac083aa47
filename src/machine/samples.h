/* machine/samples.h: the machine's work for each sample. For machine/machine.c alone. */
#pragma once

#include "machine/state.h"

/* Resolves a batch of samples, and hands all on but those that must wait for their user frames. */
MUST_USE struct perch_error *samples_feed(struct machine *machine, struct batch batch,
					  const struct analysis *analysis);
/* Hands on the @waiting samples, if any. @late has their user frames; NULL if none will come. */
MUST_USE struct perch_error *samples_stop_waiting(struct machine *machine, waiting_samples *waiting,
						  const struct record_deferred *late,
						  const struct analysis *analysis);
