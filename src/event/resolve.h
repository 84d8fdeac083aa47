/* event/resolve.h: one event's text to the events that it means on this machine. */
#pragma once

#include "event/pmu.h"
#include "event/syntax.h"

/* An event that has yet to get its modifiers and its place in a group. */
struct resolved {
	struct event event;
	const struct pmu *pmu; /* may be NULL */
	struct event_token modifiers;
	size_t origin; /* shared by the events of one text; lower for an earlier text */
};

typedef VEC(struct resolved) resolved_list;

/* Adds at least one. @syntax is a part of @text. */
MUST_USE struct perch_error *resolve_event(struct event_list *list, const char *text,
					   const struct event_syntax *syntax, resolved_list *out);
void resolved_list_release(resolved_list *resolved);
