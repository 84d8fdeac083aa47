/* A recording from a pipe, through the commands that read one. */
#include "base/file.h"
#include "commands.h"
#include "fuzz.h"

/* It holds as much of @input as fits. */
static int open_pipe(struct span input)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	fd_write_all(ends[1], input.data, input.size);
	close(ends[1]);
	return ends[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run_commands(open_pipe, (struct span){ data, size });
	return 0;
}
