/* event/terms.h: what the terms between an event's slashes do to it. */
#pragma once

#include "event/definition.h"
#include "event/syntax.h"

/* Whether every PMU takes the term: name, period, call-graph... */
bool term_is_common(const char *name);

/*
 * Makes @event from its definition and the user's @terms, which are in @text. event->name is set
 * only by a term. The caller frees event->cpus, even on failure.
 */
MUST_USE struct perch_error *terms_encode(struct pmu_set *set, const struct definition *definition,
					  struct event_terms terms, const char *text,
					  struct event *event);
