/* output/script/event_files.h: --per-event-dump: a file of text for each event. */
#pragma once

#include "base/notes.h"
#include "base/vec.h"
#include "output/output_file.h"

struct event_file {
	char *path;
	struct output_file output;
	uint64_t samples;
};

/* A zeroed set is empty. */
struct event_files {
	VEC(struct event_file *) all;
};

/* Opens PREFIX.EVENT.dump, unless an event of that name already did. */
MUST_USE struct perch_error *event_files_get(struct event_files *files, const char *prefix,
					     const char *event, struct event_file **file);
/* Publishes each file, and says so in a note. */
MUST_USE struct perch_error *event_files_finish(struct event_files *files,
						const struct notes *notes);
void event_files_release(struct event_files *files);
