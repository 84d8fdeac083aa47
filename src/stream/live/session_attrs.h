/* stream/live/session_attrs.h: the attrs of a session's events, of which the tracker is last. */
#pragma once

#include "stream/live/session.h"

static inline const struct attr *session_attr(const struct session *session, size_t index)
{
	return &session->list->events.items[index].attr;
}

static inline size_t tracker_index(const struct session *session)
{
	return session->list->events.count - 1;
}

static inline const struct attr *tracker_attr(const struct session *session)
{
	return session_attr(session, tracker_index(session));
}
