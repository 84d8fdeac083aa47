/* symbol/jit/life.c: what /proc says of a JIT's life. */
#include "symbol/jit/life.h"

#include "base/clock.h"
#include "base/file.h"
#include "symbol/state.h"

bool jit_life_of_pid(const struct dso *dso, struct timespec *started, uid_t *owner)
{
	const int fields_to_start = 20; /* after the command's name */
	AUTO(memory_release) char *text = NULL;
	struct stat process;
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%d", dso->key.pid);
	if (!dso->state->symbols->is_this_host || stat(folder, &process) < 0)
		return false;
	error_free(file_read_text(&text, "%s/stat", folder));

	const char *field = text ? strrchr(text, ')') : NULL;
	for (int i = 0; field && i < fields_to_start; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;
	uint64_t time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
			strtoull(field, NULL, 10) * (NS_PER_SEC / sysconf(_SC_CLK_TCK));

	*started = (struct timespec){ time / NS_PER_SEC, time % NS_PER_SEC };
	*owner = process.st_uid;
	return true;
}

void jit_life_complete(struct jit_life *life, const struct dso *dso, uint64_t alive)
{
	struct timespec started;
	uid_t owner;

	if (!alive || !jit_life_of_pid(dso, &started, &owner))
		return;
	struct time_bounds start = sample_clock_at(dso->state->symbols, started);

	if (start.earliest > (int64_t)alive)
		life->ended = life->ended ?: (uint64_t)start.earliest;
	else if (start.earliest > 0 && start.latest <= (int64_t)alive)
		life->started = life->started ?: (uint64_t)start.earliest;
}
