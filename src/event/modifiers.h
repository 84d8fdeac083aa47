/* event/modifiers.h: the letters after an event or a group. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

/* Zeroed is none. */
struct modifiers {
	unsigned letters;
	unsigned precision;
};

bool modifiers_are_letters(const char *text);
/* Adds the letters of @token, which is in @text and may be absent. */
MUST_USE struct perch_error *modifiers_add(struct modifiers *modifiers, const char *text,
					   struct event_token token);
/* A group's, less those that only its leader may have. */
struct modifiers modifiers_for_member(struct modifiers modifiers);
bool modifiers_forbid_regrouping(struct modifiers modifiers);
void modifiers_apply(struct modifiers modifiers, struct event *event);
