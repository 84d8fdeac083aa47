#include "cli/progress.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"

enum {
	FIRST_DRAW_MS = 300,
	REDRAW_MS = 100
};

static atomic_bool is_on_screen;

struct progress progress_start(const char *label)
{
	if (!isatty(STDERR_FILENO))
		return (struct progress){};
	return (struct progress){ label, clock_ns(CLOCK_MONOTONIC) + FIRST_DRAW_MS * NS_PER_MS };
}

void progress_update(struct progress *progress, double share)
{
	static const char full[] = "##############################";
	const int width = sizeof(full) - 1;

	if (!progress->label || share < 0 || clock_ns(CLOCK_MONOTONIC) < progress->next_draw_ns)
		return;
	progress->next_draw_ns = clock_ns(CLOCK_MONOTONIC) + REDRAW_MS * NS_PER_MS;
	fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, width, (int)(share * width), full,
		share * 100);
	is_on_screen = true;
}

void progress_clear(void)
{
	if (atomic_exchange(&is_on_screen, false))
		fputs("\r\033[K", stderr);
}
