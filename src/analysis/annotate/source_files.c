#include "analysis/annotate/source_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum {
	LARGEST_SOURCE_MIB = 64,
	LONGEST_LINE = 400
};

static struct perch_error *index_lines(struct source_file *file)
{
	const uint8_t *text = file->text.data;
	size_t size = file->text.size;

	for (size_t at = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; at < size;) {
		const uint8_t *end = memchr(text + at, '\n', size - at);

		TRY(vec_push(&file->starts, at));
		at = end ? (size_t)(end - text) + 1 : size;
	}
	return NULL;
}

static bool is_born_after(int fd, struct timespec time)
{
	struct statx status;

	return statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
	       status.stx_mask & STATX_BTIME &&
	       clock_is_later(
		       (struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec },
		       time);
}

/* Only as much as its size says: some files of /proc pass as regular, and never end. */
static struct perch_error *read_source(struct source_file *file, const char *path)
{
	AUTO(fd_release) int fd = -1;
	struct stat status;

	file->path = path;
	TRY(file_open_regular(path, &fd));
	if (fstat(fd, &status) < 0)
		return error_os(errno, NULL, "cannot read '%s'", path);
	if (status.st_size > LARGEST_SOURCE_MIB << 20)
		return error_new(NULL, "'%s' is larger than %d MiB", path, LARGEST_SOURCE_MIB);
	file->modified = status.st_mtim;
	file->inode_changed = status.st_ctim;
	file->is_backdated = is_born_after(fd, status.st_mtim);
	if (!status.st_size)
		return NULL;
	ssize_t size =
		fd_read_all(fd, NEED(bytes_extend(&file->text, status.st_size)), status.st_size);

	file->text.size = MAX(size, 0);
	file->md5 = md5_of(bytes_span(&file->text));
	return size < 0 ? error_os(errno, NULL, "cannot read '%s'", path) : index_lines(file);
}

static const char *without_folders(const char *path, uint64_t count)
{
	path += strspn(path, "/");
	for (const char *slash; count && (slash = strchr(path, '/')); count--)
		path = slash + strspn(slash, "/");
	return path;
}

static struct perch_error *find_source(struct source_files *files, struct source_file *file,
				       const char *path)
{
	const struct source_roots *roots = &files->roots;
	const char *root = roots->prefix ?: roots->symfs;

	if (!root)
		return read_source(file, path);
	const char *moved = NEED(arena_printf(&files->arena, "%s/%s", root,
					      without_folders(path, roots->prefix_strip)));

	file->is_moved = access(moved, F_OK) == 0 || (roots->prefix && access(path, F_OK) < 0);
	return read_source(file, file->is_moved ? moved : path);
}

struct perch_error *source_files_get(struct source_files *files, const char *path,
				     const struct source_file **file)
{
	path = NEED(string_pool_intern(&files->paths, path, PATH_MAX));
	struct map_entry *known = NEED(map_entry(&files->files, (uintptr_t)path));

	*file = known->pointer;
	if (*file)
		return NULL;
	struct source_file *fresh = NEED(arena_new(&files->arena, struct source_file, 1));

	*file = known->pointer = fresh;
	struct perch_error *error = find_source(files, fresh, path);

	if (!error || error->os_code == ENOMEM)
		return error;
	AUTO(error_release) struct perch_error *reason = error;
	fresh->why_not = NEED(arena_strdup(&files->arena, reason->message));
	return NULL;
}

void source_files_release(struct source_files *files)
{
	map_for_each_pointer(struct source_file, file, &files->files) {
		bytes_release(&file->text);
		vec_release(&file->starts);
	}
	map_release(&files->files);
	string_pool_release(&files->paths);
	arena_release(&files->arena);
}

const char *source_file_line(const struct source_file *file, uint32_t number, struct arena *arena)
{
	if (!number || number > file->starts.count)
		return "";
	const char *text = (const char *)file->text.data;
	size_t at = file->starts.items[number - 1], used = 0;
	size_t end = number < file->starts.count ? file->starts.items[number] : file->text.size;
	char line[LONGEST_LINE + 8];

	for (size_t stop = MIN(end, at + LONGEST_LINE); at < stop && isblank((uint8_t)text[at]);)
		at++;
	while (at < end && used < LONGEST_LINE) {
		size_t length = text_utf8_length(text + at, end - at);

		if (length && !text_is_control(text + at, length)) {
			memcpy(line + used, text + at, length);
			used += length;
		} else {
			line[used++] = text[at] && strchr("\t\r\n\f", text[at]) ? ' ' : '?';
		}
		at += MAX(length, 1);
	}
	line[used] = '\0';
	return arena_printf(arena, "%s%s", text_trim(line), end - at > 2 ? " ..." : "");
}
