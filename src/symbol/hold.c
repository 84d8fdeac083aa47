/* symbol/hold.c: keeps a path usable after its process has gone, through a descriptor. */
#include <fcntl.h>

#include "base/file.h"
#include "symbol/state.h"

struct perch_error *symbols_hold(struct symbols *symbols, const char *path, const char **held)
{
	AUTO(fd_release) int fd = open(path, O_PATH | O_CLOEXEC);

	*held = NULL;
	if (!fd_is_spare(fd))
		return NULL;
	*held = NEED(arena_printf(&symbols->arena, "/proc/self/fd/%d", fd));
	TRY(vec_push(&symbols->held_fds, fd));
	fd_take(&fd);
	return NULL;
}
