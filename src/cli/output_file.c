#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static struct perch_error *refuse(const char *path, int os_code)
{
	return error_os(os_code, "choose another place with -o", "cannot write '%s'", path);
}

static mode_t usual_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* @older is what is there now, or NULL. */
static struct perch_error *open_stand_in(struct output_file *file, const struct stat *older)
{
	AUTO(memory_release) char *name = NULL;

	file->final_path = older ? realpath(file->path, NULL) : strdup(file->path); /* links stay */
	if (!file->final_path || (older && access(file->path, W_OK) < 0))
		return refuse(file->path, errno);
	name = NEED(malloc(strlen(file->final_path) + sizeof(".XXXXXX")));
	sprintf(name, "%s.XXXXXX", file->final_path);
	file->out.fd = mkostemp(name, O_CLOEXEC);
	if (file->out.fd < 0)
		return refuse(file->path, errno);
	file->stand_in = TAKE(name);
	fchmod(file->out.fd, older ? older->st_mode & 0777 : usual_mode());
	return NULL;
}

struct perch_error *output_file_open(struct output_file *file, const char *path)
{
	struct stat older;

	*file = (struct output_file){ output_to(-1), path };
	if (text_equals(path, "-") || text_equals(path, "/dev/stdout"))
		file->out.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (stat(path, &older) < 0)
		return errno == ENOENT && *path ? open_stand_in(file, NULL) : refuse(path, errno);
	else if (S_ISREG(older.st_mode))
		return open_stand_in(file, &older);
	else
		file->out.fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return file->out.fd < 0 ? refuse(path, errno) : NULL;
}

struct perch_error *output_file_publish(struct output_file *file)
{
	AUTO(error_release) struct perch_error *failure = output_flush(&file->out);

	if (failure)
		return refuse(file->path, file->out.os_code);
	if (close(fd_take(&file->out.fd)) < 0 ||
	    (file->stand_in && rename(file->stand_in, file->final_path) < 0))
		return refuse(file->path, errno);
	free(TAKE(file->stand_in));
	return NULL;
}

void output_file_release(struct output_file *file)
{
	if (!file->path)
		return;
	if (file->stand_in)
		unlink(file->stand_in);
	fd_release(&file->out.fd);
	output_release(&file->out);
	free(file->stand_in);
	free(file->final_path);
	*file = (struct output_file){};
}

struct perch_error *output_file_check(const char *path, const char *const *inputs)
{
	AUTO(output_file_release) struct output_file trial = {};
	struct stat output, input;
	bool exists = stat(path, &output) == 0;

	for (; exists && *inputs; inputs++)
		if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return error_new("choose another name with -o",
					 "writing '%s' would destroy the recording", path);
	/* A pipe's reader would take the trial for the end. */
	return exists && S_ISFIFO(output.st_mode) ? NULL : output_file_open(&trial, path);
}
