/* stream/live/mapped_file.c: tries each path that may lead to a mapped file, and holds it open. */
#include "stream/live/mapped_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "capture/counters.h"
#include "elf/file.h"
#include "symbol/identity.h"

/* What a set has for a file, unless that is a descriptor plus HELD. */
enum {
	NOT_FOUND,
	TAKEN,
	PUT_OFF, /* until it is taken, as descriptors are short */
	HELD
};

struct mapped_path {
	char text[PATH_MAX + 64];
};

static struct file_identity identify(const char *path)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;

	error_free(elf_file_open(path, &file));
	return file ? (struct file_identity){ file->build_id, identity_stamp(file) }
		    : (struct file_identity){};
}

PRINTF(3, 4)
static bool try_path(const struct record_mmap *map, struct mapped_path *path, const char *format,
		     ...)
{
	struct stat status;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path->text, sizeof(path->text), format, arguments);
	va_end(arguments);
	if (!map->build_id.size)
		return stat(path->text, &status) == 0 && status.st_ino == map->inode;

	struct build_id found = identity_of_file(path->text);

	return build_id_equals(&found, &map->build_id);
}

/* Another file may have taken the path, with the same id or inode number, so /proc comes first. */
static bool find_path(const struct record_mmap *map, struct mapped_path *path)
{
	uint64_t end = map->start + map->size;

	return try_path(map, path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid, map->start,
			end) ||
	       try_path(map, path, "/proc/%d/root%s", map->tid, map->path) ||
	       try_path(map, path, "/proc/%d/root%s", map->pid, map->path) ||
	       try_path(map, path, "/proc/%d/exe", map->pid) ||
	       try_path(map, path, "%s", map->path);
}

struct file_identity mapped_file_identify(const struct record_mmap *map)
{
	struct mapped_path path;
	struct file_identity none = {}, found = find_path(map, &path) ? identify(path.text) : none;

	return !map->stamp || map->stamp == found.stamp ? found : none;
}

uint64_t mapped_file_key(const struct record_mmap *map)
{
	const uint64_t parts[] = { hash_bytes(map->path, strlen(map->path)),
				   hash_bytes(&map->build_id, sizeof(map->build_id)),
				   makedev(map->major, map->minor),
				   map->inode,
				   map->inode_generation,
				   map->stamp };

	return hash_bytes(parts, sizeof(parts));
}

static bool set_state(struct mapped_files *files, uint64_t key, uint64_t state)
{
	pthread_mutex_lock(&files->lock);
	struct map_entry *entry = map_entry(&files->descriptors, key);

	if (entry)
		entry->number = state;
	pthread_mutex_unlock(&files->lock);
	return entry;
}

static uint64_t get_state(struct mapped_files *files, uint64_t key)
{
	pthread_mutex_lock(&files->lock);
	const struct map_entry *entry = map_find(&files->descriptors, key);
	uint64_t state = entry ? entry->number : NOT_FOUND;

	pthread_mutex_unlock(&files->lock);
	return state;
}

int mapped_file_open(const struct record_mmap *map)
{
	struct mapped_path path;
	int fd = -1;

	if (map->path[0] == '/' && (map->inode || map->build_id.size) && find_path(map, &path))
		error_free(file_open_regular(path.text, &fd));
	return fd;
}

static bool leaves_spare_files(int fd)
{
	struct rlimit files;

	return getrlimit(RLIMIT_NOFILE, &files) == 0 && (rlim_t)fd + SPARE_FILES < files.rlim_cur;
}

struct perch_error *mapped_files_hold(struct mapped_files *files, const struct record_mmap *map)
{
	uint64_t key = mapped_file_key(map);
	AUTO(fd_release) int fd = get_state(files, key) == NOT_FOUND ? mapped_file_open(map) : -1;

	if (fd < 0)
		return NULL;
	if (!leaves_spare_files(fd))
		return set_state(files, key, PUT_OFF) ? NULL : error_no_memory();
	if (!set_state(files, key, HELD + (uint64_t)fd))
		return error_no_memory();
	fd_take(&fd);
	return NULL;
}

int mapped_files_take(struct mapped_files *files, const struct record_mmap *map)
{
	uint64_t key = mapped_file_key(map), state = get_state(files, key);

	if (state < PUT_OFF || !set_state(files, key, TAKEN))
		return -1;
	return state == PUT_OFF ? mapped_file_open(map) : (int)(state - HELD);
}

void mapped_files_release(struct mapped_files *files)
{
	vec_for_each(entry, &files->descriptors.entries)
		if (entry->number >= HELD)
			close((int)(entry->number - HELD));
	map_release(&files->descriptors);
}
