/* event/topdown.h: Intel's topdown-* events, which count only in a group that "slots" leads. */
#pragma once

#include "event/resolve.h"

/* Whether the text suggests one of them, or slots. */
bool topdown_may_be(const struct event_syntax *syntax);
/* Whether an Intel core's @attr is one of them. */
bool topdown_is_metric(const struct attr *attr);
/* The slots event among @members that @member needs as its leader; NULL if it needs none. */
const struct resolved *topdown_leader(const resolved_list *members, const struct resolved *member);
/* Puts slots first in @members if any of them needs it, and adds it if it is not there. */
MUST_USE struct perch_error *topdown_arrange(struct event_list *list, resolved_list *members);
