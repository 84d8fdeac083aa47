#include "view/event_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

static char *path_of(const char *prefix, const char *event)
{
	char *path;

	if (asprintf(&path, "%s.%s.dump", prefix, event) < 0)
		return NULL;
	char *name = path + strlen(prefix);

	text_mask_controls(name, strlen(name));
	while ((name = strchr(name, '/')))
		*name = '_';
	return path;
}

struct perch_error *event_files_get(struct event_files *files, const char *prefix,
				    const char *event, struct event_file **file)
{
	AUTO(memory_release) char *path = NEED(path_of(prefix, event));

	vec_for_each(known, &files->all) {
		*file = *known;
		if (text_equals((*known)->path, path))
			return NULL;
	}
	TRY(vec_reserve(&files->all, files->all.count + 1));
	/* As private as the recording. */
	AUTO(fd_release) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_os(errno, NULL, "cannot create '%s'", path);
	*file = NEED(malloc(sizeof(**file)));
	**file = (struct event_file){ TAKE(path), output_to(fd_take(&fd)) };
	files->all.items[files->all.count++] = *file;
	return NULL;
}

struct perch_error *event_files_finish(struct event_files *files, const struct notes *notes)
{
	vec_for_each(file, &files->all) {
		struct perch_error *error = output_flush(&(*file)->out);

		if (error)
			return error_wrap(error, "'%s'", (*file)->path);
		note(notes, NOTE_INFO, "wrote %s (%" PRIu64 " samples)", (*file)->path,
		     (*file)->samples);
	}
	return NULL;
}

void event_files_release(struct event_files *files)
{
	vec_for_each(file, &files->all) {
		fd_release(&(*file)->out.fd);
		output_release(&(*file)->out);
		free((*file)->path);
		free(*file);
	}
	vec_release(&files->all);
}
