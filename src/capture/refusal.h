/* capture/refusal.h: why the kernel refused an event, and what to do about it. */
#pragma once

#include "capture/open_event.h"
#include "event/event.h"

struct refusal {
	const struct event *event;
	const struct site *site;
	int os_code;
	bool is_member;	     /* it was to join a group */
	bool is_unsupported; /* set by refusal_explain(): this machine lacks the event */
};

/* Finds the cause by trying variants of the event. */
NEW_ERROR struct perch_error *refusal_explain(struct refusal *refusal);
