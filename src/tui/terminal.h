/* tui/terminal.h: what may be done with the user's terminal. */
#pragma once

#include "base/text.h"

/* Whether it takes no escape codes. */
static inline bool terminal_is_dumb(void)
{
	return text_equals(getenv("TERM") ?: "dumb", "dumb");
}

/* Whether perch is in the background of the terminal on @fd, and so must leave it alone. */
static inline bool terminal_has_other_job(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}
