#include "cli/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "tui/rescue.h"
#include "tui/terminal.h"

enum {
	FIRST_DRAW_MS = 300,
	REDRAW_MS = 100
};

static atomic_bool is_on_screen;

struct progress progress_start(const char *label)
{
	if (!isatty(STDERR_FILENO) || terminal_is_dumb())
		return (struct progress){};
	return (struct progress){ label, clock_ns(CLOCK_MONOTONIC) + FIRST_DRAW_MS * NS_PER_MS };
}

void progress_update(struct progress *progress, double share)
{
	static const char full[] = "##############################";
	struct winsize size = {};

	if (!progress->label || share < 0 || clock_ns(CLOCK_MONOTONIC) < progress->next_draw_ns)
		return;
	progress->next_draw_ns = clock_ns(CLOCK_MONOTONIC) + REDRAW_MS * NS_PER_MS;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	/* A line that wraps cannot be drawn over. */
	int room = (size.ws_col ?: 80) - (int)(strlen(progress->label) + sizeof(" [] 100%"));
	int width = MIN(room, (int)strlen(full));

	if (width < 0 || terminal_has_other_job(STDERR_FILENO))
		return;
	if (!atomic_exchange(&is_on_screen, true))
		rescue_set(progress_clear);
	fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, width, (int)(share * width), full,
		share * 100);
}

void progress_clear(void)
{
	static const char wipe[] = "\r\033[K";

	if (atomic_exchange(&is_on_screen, false))
		fd_write_all(STDERR_FILENO, wipe, strlen(wipe));
}
