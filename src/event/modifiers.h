/* event/modifiers.h: the letters after an event or a group, as in cycles:upp. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

/* @letters has a bit for each letter, and @precision counts the p's. Zeroed is no modifiers. */
struct modifiers {
	unsigned letters;
	unsigned precision;
};

/* Whether every character of @text is a modifier. */
bool modifiers_are_letters(const char *text);
/* Adds the letters of @token, which is in @text and may be absent. */
MUST_USE struct perch_error *modifiers_add(struct modifiers *modifiers, const char *text,
					   struct event_token token);
/* What a member gets of its group's modifiers: all but D and e, which only a leader may have. */
struct modifiers modifiers_for_member(struct modifiers modifiers);
/* Whether they have X. */
bool modifiers_forbid_regrouping(struct modifiers modifiers);
void modifiers_apply(struct modifiers modifiers, struct event *event);
