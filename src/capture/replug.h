/*
 * capture/replug.h: opens the events of a CPU-wide session on a CPU that has come online.
 *
 * The kernel ends CPU-wide events when their CPU goes offline. A recording cannot list more ids
 * once it has begun, so the records of the new counters are rewritten to ids that it has: see
 * struct counter's listed_id.
 */
#pragma once

#include "capture/rings.h"

/*
 * Adds counters to @counters, and their rings. The tracker is enabled, and if @is_on the others.
 * With an error, the CPU is not sampled.
 */
MUST_USE struct perch_error *replug_cpu(struct counters *counters, struct rings *rings,
					const struct event_list *list, int cpu, bool is_on);
