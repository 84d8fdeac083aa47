#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/path.h"

/* Only the reader of standard output may leave early without a word. */
static struct perch_error *refuse(const char *path, int os_code)
{
	if (os_code == ENOMEM)
		return error_no_memory();
	if (path_is_standard_output(path))
		return error_os(os_code, NULL, "cannot write to standard output");
	return error_with_code(
		0, error_os(os_code, "choose another place with -o", "cannot write '%s'", path));
}

/* A link stays a link, and the file keeps its mode. */
static int open_replacement(struct output_file *file, const struct stat *older)
{
	AUTO(memory_release) char *real_path = realpath(file->path, NULL);
	mode_t mode = older->st_mode & 0777;
	int fd = real_path && access(real_path, W_OK) == 0
			 ? draft_open(&file->draft, real_path, mode)
			 : -1;

	if (fd >= 0)
		fchmod(fd, mode);
	return fd;
}

struct perch_error *output_file_open(struct output_file *file, const char *path)
{
	int own_fd = path_descriptor(path, STDOUT_FILENO);
	struct stat older;

	*file = (struct output_file){ output_to(-1), path };
	if (own_fd >= 0)
		file->out.fd = fcntl(own_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (stat(path, &older) == 0)
		file->out.fd = S_ISREG(older.st_mode) ? open_replacement(file, &older)
						      : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (errno == ENOENT && *path)
		file->out.fd = draft_open(&file->draft, path, 0666);
	return file->out.fd < 0 ? refuse(path, errno) : NULL;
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
	*file = (struct output_file){};
}

struct perch_error *output_file_check(const char *path, const char *const *inputs)
{
	AUTO(output_file_release) struct output_file trial = {};
	struct stat output, input;
	bool exists = path_status(path, STDOUT_FILENO, &output);

	for (; exists && S_ISREG(output.st_mode) && *inputs; inputs++)
		if (path_status(*inputs, STDIN_FILENO, &input) && is_same_file(&input, &output))
			return error_new("choose another name with -o",
					 "writing '%s' would destroy the recording", path);
	/* A pipe's reader would take the trial for the end. */
	return exists && S_ISFIFO(output.st_mode) ? NULL : output_file_open(&trial, path);
}
