#include "output/script/event_files.h"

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
	*file = NEED(malloc(sizeof(**file)));
	**file = (struct event_file){ .path = TAKE(path) };
	files->all.items[files->all.count++] = *file;
	struct output_file *output = &(*file)->output;

	TRY(output_file_claim(output, (*file)->path,
			      &(struct output_inputs){ .paths = { prefix } }));
	output_claim_drop(
		TAKE(output->claim)); /* with hundreds of events, descriptors would run out */
	TRY(output_file_open(output, 0600)); /* as private as the recording */
	return NULL;
}

struct perch_error *event_files_finish(struct event_files *files, const struct notes *notes)
{
	vec_for_each(file, &files->all) {
		TRY(output_file_publish(&(*file)->output));
		note(notes, NOTE_INFO, "wrote %s (%" PRIu64 " samples)", (*file)->path,
		     (*file)->samples);
	}
	return NULL;
}

void event_files_release(struct event_files *files)
{
	vec_for_each(file, &files->all) {
		output_file_release(&(*file)->output);
		free((*file)->path);
		free(*file);
	}
	vec_release(&files->all);
}
