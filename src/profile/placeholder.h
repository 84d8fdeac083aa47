/*
 * profile/placeholder.h: the samples with which a recorder stands in for CPU time that it could not
 * sample. They are ordinary records of a made-up process, so every view, and perf too, counts them.
 */
#pragma once

#include "profile/frame.h"

#define PLACEHOLDER_NAME "[unsampled]" /* of that process, of its mapping and of the function */

enum {
	PLACEHOLDER_PID = -2,
	PLACEHOLDER_ADDRESS = 0x1000, /* plus the cause */
};

/* Recordings store these numbers, so new ones go at the end. */
enum unsampled_cause {
	UNSAMPLED_SHORT_TASKS,
	UNSAMPLED_THROTTLED,
	UNSAMPLED_LET_GO,
	UNSAMPLED_UNCOUNTED,
	UNSAMPLED_CAUSES
};

/* Names a frame of that process. */
void placeholder_name(struct frame *frame);
/* The cause and, after a semicolon, any remedy. NULL if @frame is no placeholder's. */
const char *placeholder_explanation(const struct frame *frame);
