/* event/topdown.h: Intel's topdown-* events, which count only in a group that "slots" leads. */
#pragma once

#include "event/resolve.h"

/* Whether the text has "topdown" or "slots" in it. */
bool topdown_may_be(const struct event_syntax *syntax);
/* Whether @attr, of an Intel core's PMU, is a topdown-* event. */
bool topdown_is_metric(const struct attr *attr);
/* The slots event among @members that @member needs as its leader; NULL if it needs none. */
const struct resolved *topdown_leader(const resolved_list *members, const struct resolved *member);
/* Puts slots first in @members if any of them needs it, and adds it if it is not there. */
MUST_USE struct perch_error *topdown_arrange(struct event_list *list, resolved_list *members);
