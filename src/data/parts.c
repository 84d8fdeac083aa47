/* data/parts.c: opening a recording's file, or the files of its directory. */
#include "data/parts.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/id_list.h"
#include "base/text.h"
#include "data/file_header.h"

static struct perch_error *add_part(struct parts *parts, const char *path,
				    const struct notes *notes, struct recording *recording,
				    struct part **added)
{
	TRY(vec_reserve(&parts->list, parts->list.count + 1));
	*added = NEED(calloc(1, sizeof(**added)));
	parts->list.items[parts->list.count++] = *added;
	(*added)->walk = (struct record_walk){ .input = &(*added)->input,
					       .notes = notes,
					       .recording = recording };
	return byte_stream_open(&(*added)->input, path, &parts->pool);
}

static bool is_of_kind(const char *path, mode_t kind)
{
	struct stat status;

	return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

static struct perch_error *add_threads_parts(struct parts *parts, const char *folder,
					     const struct notes *notes, struct recording *recording)
{
	AUTO(dir_release) DIR *dir = opendir(folder);
	AUTO(vec_release) id_list numbers = {};
	uint64_t number;

	if (!dir)
		return error_os(errno, NULL, "cannot list '%s'", folder);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (text_to_u64(text_after(entry->d_name, "data.") ?: "", &number) &&
		    number <= INT_MAX)
			TRY(id_list_add(&numbers, (int)number));
	vec_for_each(each, &numbers) {
		const char *path =
			NEED(arena_printf(&recording->arena, "%s/data.%d", folder, *each));
		struct part *part;

		if (!is_of_kind(path, S_IFREG))
			continue;
		TRY(add_part(parts, path, notes, recording, &part));
		byte_stream_select(&part->input, 0, part->input.size);
	}
	if (numbers.count && parts->list.count != numbers.items[numbers.count - 1] + 2U) {
		note(notes, NOTE_WARNING,
		     "'%s' lacks some of the files from data.0 to data.%d, and their samples",
		     folder, numbers.items[numbers.count - 1]);
		recording_worsen(recording, RECORDING_DAMAGED);
	}
	/* What is read is one recording, and may be written as one file. */
	features_remove(&recording->features, FEATURE_DIR_FORMAT);
	return NULL;
}

struct perch_error *parts_open(struct parts *parts, const char *path, const struct notes *notes,
			       struct recording *recording)
{
	bool is_folder = !text_equals(path, "-") && is_of_kind(path, S_IFDIR);
	const char *first_path =
		is_folder ? NEED(arena_printf(&recording->arena, "%s/data", path)) : path;
	struct part *first;

	if (is_folder && !is_of_kind(first_path, S_IFREG))
		return error_new("name a perf.data file",
				 "'%s' is a directory, and holds no recording", path);
	TRY(add_part(parts, first_path, notes, recording, &first));
	TRY(file_header_read(&first->input, notes, recording));
	first->walk.is_known_short = recording->state != RECORDING_WHOLE;
	if (is_folder)
		TRY(add_threads_parts(parts, path, notes, recording));
	else if (features_has(&recording->features, FEATURE_DIR_FORMAT))
		note(notes, NOTE_WARNING,
		     "%s is one file of a recording, whose other files may hold the samples; name "
		     "its directory instead",
		     first->input.name);
	return NULL;
}

struct part *parts_next(const struct parts *parts)
{
	struct part *next = NULL;

	vec_for_each(part, &parts->list)
		if (!(*part)->walk.has_ended &&
		    (!next || (*part)->time_reached < next->time_reached))
			next = *part;
	return next;
}

double parts_progress(const struct parts *parts)
{
	double done = 0, all = 0;

	vec_for_each(part, &parts->list) {
		if (!(*part)->input.is_file)
			return -1;
		done += (double)(*part)->input.next;
		all += (double)(*part)->input.end;
	}
	return all > 0 ? done / all : 1;
}

void parts_release(struct parts *parts)
{
	vec_for_each(part, &parts->list) {
		walk_release(&(*part)->walk);
		byte_stream_close(&(*part)->input);
		free(*part);
	}
	vec_release(&parts->list);
	block_pool_release(&parts->pool);
}
