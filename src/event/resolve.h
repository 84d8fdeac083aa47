/* event/resolve.h: one event's text to the events that it means on this machine. */
#pragma once

#include "event/pmu.h"
#include "event/syntax.h"

/* An event whose modifiers and group are not yet applied. */
struct resolved {
	struct event event;
	const struct pmu *pmu; /* may be NULL */
	struct event_token modifiers;
	/* Equal for the events of one name that matched several PMUs; lower for an earlier name. */
	size_t origin;
};

typedef VEC(struct resolved) resolved_list;

/* Adds at least one event, or fails. @syntax is one event of @text, the whole -e argument. */
MUST_USE struct perch_error *resolve_event(struct event_list *list, const char *text,
					   const struct event_syntax *syntax, resolved_list *out);
void resolved_list_release(resolved_list *resolved);
