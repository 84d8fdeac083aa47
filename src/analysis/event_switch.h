/* analysis/event_switch.h: keeping the samples between those of one event and those of another. */
#pragma once

#include "machine/waits.h"

struct event_switch_options {
	const char *on, *off; /* names of events, or NULL */
	bool passes_own;      /* the samples that work it, too */
};

/* A zeroed one passes everything. */
struct event_switch {
	struct event_switch_options options;
	bool is_off;
	bool keeps_times;	    /* set for a recording with waits, or by the caller */
	struct time_ranges when_on; /* if it keeps times */
};

static inline bool event_switch_is_set(const struct event_switch *event_switch)
{
	return event_switch->options.on || event_switch->options.off;
}

/* Fails if the recording has no event of one of the names. */
MUST_USE struct perch_error *event_switch_start(struct event_switch *event_switch,
						const struct event_switch_options *options,
						const struct recording *recording);
/* Works the switch with @sample, and gives @sink as much of it as came while the switch was on. */
MUST_USE struct perch_error *event_switch_feed(struct event_switch *event_switch,
					       const struct resolved_sample *sample,
					       const struct machine_sink *sink);
void event_switch_release(struct event_switch *event_switch);
