/*
 * data/destination.h: the file, pipe or device that a recording is written to. A new file gets its
 * name only when it is published, so a failure before that leaves the older one alone.
 */
#pragma once

#include "base/draft.h"
#include "base/notes.h"

struct destination {
	int fd;
	bool can_seek;
	char *label;	    /* for messages */
	struct draft draft; /* until a new file has its name */
};

/*
 * "-" is standard output, and what is behind /dev/fd/N is never replaced. With @may_fill_in_place,
 * an empty file is written as it is, since its maker may hold it open. Close @destination even
 * after a failure.
 */
MUST_USE struct perch_error *destination_open(struct destination *destination, const char *path,
					      bool may_fill_in_place);
/* Gives the file its name; an older one that is not empty becomes NAME.old. */
MUST_USE struct perch_error *destination_publish(struct destination *destination);
/*
 * Call it after the last write. Warns if another program has renamed the file meanwhile, and fails
 * if it was deleted or replaced.
 */
MUST_USE struct perch_error *destination_check_name(const struct destination *destination,
						    const char *path, const struct notes *notes);
/* Discards a file that was not published. */
void destination_close(struct destination *destination);
