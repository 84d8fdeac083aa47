#include "output/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/path.h"

/* A closed pipe ends perch silently only if it is standard output. */
static struct perch_error *refuse(const char *path, int os_code)
{
	if (os_code == ENOMEM)
		return error_no_memory();
	if (path_is_standard_output(path))
		return error_os(os_code, NULL, "cannot write to standard output");
	return error_with_code(
		0, error_os(os_code, "choose another place with -o", "cannot write '%s'", path));
}

/* A link stays a link, and an older file keeps its mode. */
static int open_draft(struct output_file *file, const struct stat *older, mode_t mode)
{
	AUTO(memory_release) char *real_path = path_follow(file->path);

	if (!real_path || (older && access(real_path, W_OK) < 0))
		return -1;
	int fd = draft_open(&file->draft, real_path, older ? older->st_mode & 0777 : mode);

	if (fd >= 0 && older)
		fchmod(fd, older->st_mode & 0777);
	return fd;
}

struct perch_error *output_file_open(struct output_file *file, mode_t mode)
{
	const char *path = file->path;
	int own_fd = path_descriptor(path, STDOUT_FILENO);
	struct stat older;

	if (own_fd >= 0)
		file->out.fd = fcntl(own_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (stat(path, &older) == 0)
		file->out.fd = S_ISREG(older.st_mode) ? open_draft(file, &older, mode)
						      : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (errno == ENOENT && *path)
		file->out.fd = open_draft(file, NULL, mode);
	return file->out.fd < 0 ? refuse(path, errno) : NULL;
}

struct perch_error *output_file_claim(struct output_file *file, const char *path,
				      const struct output_inputs *inputs)
{
	AUTO(output_file_release) struct output_file trial = { .out.fd = -1, .path = path };
	struct stat status;

	*file = trial;
	TRY(output_claim_take(path, OUTPUT_REPLACES, inputs, &file->claim));
	/* A FIFO is not opened on trial: its reader would see the close as the end. */
	if (path_status(path, STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode))
		return NULL;
	return output_file_open(&trial, 0600);
}

struct perch_error *output_file_publish(struct output_file *file)
{
	AUTO(error_release) struct perch_error *failure = output_flush(&file->out);

	if (failure)
		return refuse(file->path, file->out.os_code);
	if (file->draft.path ? !draft_publish(&file->draft, file->out.fd)
			     : close(fd_take(&file->out.fd)) < 0)
		return refuse(file->path, errno);
	return NULL;
}

void output_file_release(struct output_file *file)
{
	if (!file->path)
		return;
	draft_release(&file->draft);
	fd_release(&file->out.fd);
	output_release(&file->out);
	output_claim_release(&file->claim);
	*file = (struct output_file){};
}
