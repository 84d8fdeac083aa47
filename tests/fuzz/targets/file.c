/* A recording in a file, through the commands that read one. */
#include <sys/mman.h>

#include "base/file.h"
#include "commands.h"
#include "fuzz.h"

static int open_file(struct span input)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	return fd_write_all(fd, input.data, input.size) ? fd : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run_commands(open_file, (struct span){ data, size });
	return 0;
}
