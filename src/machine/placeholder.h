/*
 * machine/placeholder.h: the samples with which a recorder stands in for CPU time that it could not
 * sample. They are ordinary records of a made-up process, so every command, and perf too, counts
 * them.
 */
#pragma once

#include "abi/record.h"
#include "machine/frame.h"

#define PLACEHOLDER_NAME "[unsampled]" /* of that process, of its mapping and of the function */

enum {
	PLACEHOLDER_PID = -2,
	PLACEHOLDER_ADDRESS = 0x1000, /* plus the cause */
	KERNEL_TIME_ADDRESS =
		0x1000, /* in kernel mode: a thread's time where no clock may sample */
};

/* Recordings store these numbers, so new ones go at the end. */
enum unsampled_cause {
	UNSAMPLED_SHORT_TASKS,
	UNSAMPLED_THROTTLED,
	UNSAMPLED_LET_GO,
	UNSAMPLED_UNCOUNTED,
	UNSAMPLED_CAUSES
};

/*
 * An omission is something that a recording lacks, where no placeholder can say how much. Each is
 * stored as a COMM record of that process, whose tid is OMISSION_FIRST_TID minus its number, so new
 * ones go at the end.
 */
enum omission {
	OMISSION_LET_GO,       /* the kernel stopped sampling a process, at a setuid exec */
	OMISSION_UNKNOWN_MODE, /* unsampled time that may as well have been in the kernel */
	OMISSION_PLACEHOLDERS, /* inject, choosing by task, dropped some placeholders */
	OMISSION_TIME_BEGINS,  /* inject --time dropped all from here, */
	OMISSION_TIME_ENDS,    /* up to here */
	OMISSIONS,
	OMISSION_FIRST_TID = -3
};

/* Makes @record tell of @omission. Its time and event stay. */
void omission_store(enum omission omission, struct record *record);
/* OMISSIONS if @record tells of none. */
enum omission omission_of(const struct record *record);
/* The cause and, after a semicolon, any remedy. NULL for one that the user asked for. */
const char *omission_explanation(enum omission omission);

/* Names the frame at KERNEL_TIME_ADDRESS. */
void placeholder_name_kernel_time(struct frame *frame);
/* Names a frame of that process. */
void placeholder_name(struct frame *frame);
/* The cause and, after a semicolon, any remedy. */
const char *unsampled_explanation(uint64_t cause);
/* The same, or NULL if @frame is no placeholder's. */
const char *placeholder_explanation(const struct frame *frame);
