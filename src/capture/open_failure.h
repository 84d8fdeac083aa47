/* capture/open_failure.h: why the kernel refused an event, and what to do about it. */
#pragma once

#include "capture/event_site.h"
#include "event/event.h"

struct open_failure {
	const struct event *event;
	const struct event_site *site;
	int os_code;
	bool is_member;	     /* it was to join a group */
	bool is_unsupported; /* set by open_failure_explain(): this machine lacks the event */
};

/* Finds the cause by trying variants of the event. */
NEW_ERROR struct perch_error *open_failure_explain(struct open_failure *failure);
