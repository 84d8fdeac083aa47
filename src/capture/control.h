/* capture/control.h: --control: commands from another process, one to a line. */
#pragma once

#include "base/error.h"

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING
};

struct control;

/* @text is "fd:CONTROL[,ACK]" or "fifo:CONTROL[,ACK]". */
MUST_USE struct perch_error *control_open(const char *text, struct control **control);
void control_close(struct control *control);
DEFINE_RELEASE(control_release, struct control *, control_close)

/* The descriptor to poll; -1 once the other end has gone, or if @control is NULL. */
int control_fd(const struct control *control);
/*
 * The next whole command, or CONTROL_NONE if none waits. Never blocks. An unknown one is an error
 * after which @control still works: warn, acknowledge it and go on.
 */
MUST_USE struct perch_error *control_next(struct control *control, enum control_command *command);
/* Tells the sender that its command has taken effect. */
MUST_USE struct perch_error *control_acknowledge(struct control *control);
