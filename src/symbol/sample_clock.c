/* symbol/sample_clock.c: from a time of day to the samples' clock, with its doubt. */
#include "symbol/sample_clock.h"

#include "base/clock.h"
#include "symbol/state.h"

/* Times from here on, over a century, could overflow the sums below. */
#define TOO_LATE_NS (1ULL << 62)
/* A file's timestamp is that of the last timer tick. */
#define TICK_NS (10 * NS_PER_MS)
/* The samples' clock starts earlier in a boot than the others do. */
#define BOOT_DOUBT_NS (10 * NS_PER_SEC)

static struct time_bounds widen(int64_t earliest, int64_t latest, int64_t distance, int64_t doubt)
{
	doubt += llabs(distance) / SAMPLE_CLOCK_DRIFT_ONE_IN;
	return (struct time_bounds){ earliest - doubt, latest + doubt };
}

struct time_bounds sample_clock_at(const struct symbols *symbols, struct timespec time)
{
	const struct symbols_options *options = &symbols->options;

	if (options->symfs || !symbols->is_this_host ||
	    (uint64_t)time.tv_sec >= TOO_LATE_NS / NS_PER_SEC)
		return TIME_UNKNOWN;
	int64_t wall = time.tv_sec * NS_PER_SEC + time.tv_nsec;

	if (options->clock.wall_ns &&
	    (options->clock.wall_ns | options->clock.sample_ns) < TOO_LATE_NS) {
		int64_t since = wall - options->clock.wall_ns,
			at = options->clock.sample_ns + since;

		/* Some file systems keep whole seconds. */
		return widen(at, at + (time.tv_nsec ? TICK_NS : NS_PER_SEC), since, NS_PER_MS);
	}
	/* The samples' clock stands still in a suspend, which may have come before or after. */
	int64_t now = clock_ns(CLOCK_REALTIME), boot = now - clock_ns(CLOCK_BOOTTIME);

	if (options->ended_by.tv_sec && options->ended_by.tv_sec < boot / (int64_t)NS_PER_SEC)
		return TIME_UNKNOWN;
	return widen(wall - now + clock_ns(CLOCK_MONOTONIC_RAW), wall - boot, now - boot,
		     BOOT_DOUBT_NS);
}
