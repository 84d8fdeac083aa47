/* capture/control.c: --control: commands from another process, one to a line. */
#include "capture/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"

struct control {
	int commands, acknowledgements;
	char line[64]; /* what does not fit is dropped: no command is that long */
	size_t length;
};

static const char *const command_names[] = {
	[CONTROL_ENABLE] = "enable",
	[CONTROL_DISABLE] = "disable",
	[CONTROL_STOP] = "stop",
	[CONTROL_PING] = "ping",
};

/* With O_RDWR, opening does not wait for the other end, and reading never sees it close. */
static struct perch_error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
		return error_new("make one with mkfifo", "--control: '%s' is not a FIFO", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0)
		return error_os(errno, errno == ENOENT ? "make it with mkfifo" : NULL,
				"--control: cannot open '%s'", path);
	return NULL;
}

static struct perch_error *open_number(const char *text, int *fd)
{
	uint64_t number;

	if (!text_to_u64(text, &number) || number > INT_MAX)
		return error_new(NULL, "--control: '%s' is not a descriptor's number", text);
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error_os(errno, NULL, "--control: cannot use descriptor %s", text) : NULL;
}

struct perch_error *control_open(const char *text, struct control **control)
{
	const char *fifos = text_after(text, "fifo:"), *ends = fifos ?: text_after(text, "fd:");

	if (!ends)
		return error_new("write fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]",
				 "--control cannot be '%s'", text);
	AUTO(memory_release) char *copy = NEED(strdup(ends));
	AUTO(control_release) struct control *opened = NEED(calloc(1, sizeof(*opened)));
	__auto_type open_end = fifos ? open_fifo : open_number;
	char *rest = copy;

	opened->commands = opened->acknowledgements = -1;
	TRY(open_end(strsep(&rest, ","), &opened->commands));
	if (rest && *rest)
		TRY(open_end(rest, &opened->acknowledgements));
	*control = TAKE(opened);
	return NULL;
}

void control_close(struct control *control)
{
	if (!control)
		return;
	fd_release(&control->commands);
	fd_release(&control->acknowledgements);
	free(control);
}

int control_fd(const struct control *control)
{
	return control ? control->commands : -1;
}

/* One byte at a time, so that a second command stays where poll(2) sees it. */
static bool read_byte(struct control *control, char *byte)
{
	if (!loop_wait_for_input(control->commands, 0))
		return false;
	ssize_t got = read(control->commands, byte, 1);

	if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
		fd_release(&control->commands);
	return got > 0;
}

static enum control_command command_named(const char *name)
{
	for (size_t command = CONTROL_ENABLE; command < COUNT_OF(command_names); command++)
		if (text_equals(name, command_names[command]))
			return command;
	return CONTROL_NONE;
}

struct perch_error *control_next(struct control *control, enum control_command *command)
{
	bool more = control_fd(control) >= 0;

	*command = CONTROL_NONE;
	/* Input that never ends must not keep the caller from its other work. */
	for (size_t taken = 0; more && taken < PIPE_BUF; taken++) {
		char byte = '\0', copy[sizeof(control->line)] = "";

		more = read_byte(control, &byte);
		if (byte && byte != '\n') {
			if (control->length + 1 < sizeof(control->line))
				control->line[control->length++] = byte;
			continue;
		}
		const char *name = text_trim(memcpy(copy, control->line, control->length));

		/* A sender may leave the newline out, so a pause after a known word ends it too. */
		*command = command_named(name);
		if (more || *command)
			control->length = 0;
		if (*command)
			break;
		if (more && *name)
			return error_new("the commands are enable, disable, stop and ping",
					 "--control: unknown command '%s'", name);
	}
	return NULL;
}

struct perch_error *control_acknowledge(struct control *control)
{
	static const char reply[] = "ack\n"; /* senders expect the NUL too, as perf writes it */

	if (!control || control->acknowledgements < 0 ||
	    fd_write_all(control->acknowledgements, reply, sizeof(reply)))
		return NULL;
	if (errno == EPIPE || errno == EAGAIN) /* nobody reads them */
		return NULL;
	return error_os(errno, NULL, "--control: cannot acknowledge a command");
}
