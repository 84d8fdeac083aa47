/*
 * stream/selection.h: which samples an analysis gets, by one rule for every command.
 *
 * In this order: an event's kinds of core are joined (data/core_kinds.h), a wait is cut to the
 * chosen times, the filter applies, and then --switch-on and --switch-off.
 */
#pragma once

#include "machine/filter.h"

/* Zeroed, they select everything. */
struct selection_options {
	const struct filter *filter; /* or NULL */
	bool only_cuts_waits; /* to the filter's times; the analysis applies the filter itself */
	uint64_t quantum_ns;  /* waits are also split at its multiples, for --sort time; or 0 */
	const char *switch_on, *switch_off; /* names of events, or NULL */
	bool passes_switching_samples;
	bool keeps_switch_times;       /* always done for a recording with waits */
	const char *event;	       /* only the events of this name; or NULL */
	bool hides_kernel, hides_user; /* by the mode that was sampled */
};

/* Set the options, and zero the rest. It must not move once it is started. */
struct selection {
	struct selection_options options;
	struct time_ranges switched_on;		    /* with keeps_switch_times */
	_Atomic bool has_met_samples, has_admitted; /* by the filter */

	struct machine *machine;
	const struct notes *notes;
	const struct analysis *next;
	struct analysis self;
	const struct time_ranges *times; /* or NULL */
	bool is_off, has_met_undated;
};

static inline bool selection_switches(const struct selection_options *options)
{
	return options->switch_on || options->switch_off;
}

/* Fails if @recording lacks the event of --switch-on or --switch-off. */
MUST_USE struct perch_error *selection_check(const struct selection_options *options,
					     const struct recording *recording);
/* Unless all samples pass, replaces *@analysis with one that hands it the selected ones. */
MUST_USE struct perch_error *selection_start(struct selection *selection,
					     const struct recording *recording,
					     struct machine *machine, const struct notes *notes,
					     const struct analysis **analysis);
/* If there were samples and the filter admitted none, so that a mistyped name is noticed. */
void selection_warn_if_empty(const struct selection *selection);
void selection_release(struct selection *selection);
