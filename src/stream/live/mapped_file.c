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

static bool is_mapped_file(const struct record_mmap *map, int fd)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;
	struct stat status;

	if (!map->build_id.size)
		return fstat(fd, &status) == 0 && status.st_ino == map->inode;
	error_free(elf_file_from_fd(map->path, fd, false, &file));
	return file && build_id_equals(&file->build_id, &map->build_id);
}

/* Opens first and checks afterwards, as a path in /proc goes the moment that its process ends. */
PRINTF(3, 4)
static bool try_path(const struct record_mmap *map, int *fd, const char *format, ...)
{
	char path[PATH_MAX + 64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	error_free(file_open_regular(path, fd));
	if (*fd >= 0 && !is_mapped_file(map, *fd))
		close(fd_take(fd));
	return *fd >= 0;
}

/* Another file may have taken the path, with the same id or inode number, so /proc comes first. */
static bool try_paths(const struct record_mmap *map, int *fd)
{
	return try_path(map, fd, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid, map->start,
			map->start + map->size) ||
	       try_path(map, fd, "/proc/%d/root%s", map->tid, map->path) ||
	       try_path(map, fd, "/proc/%d/root%s", map->pid, map->path) ||
	       try_path(map, fd, "/proc/%d/exe", map->pid) || try_path(map, fd, "%s", map->path);
}

struct file_identity mapped_file_identify(const struct record_mmap *map)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;
	AUTO(fd_release) int fd = -1;
	struct file_identity none = {}, found = none;

	if (try_paths(map, &fd))
		error_free(elf_file_from_fd(map->path, fd, false, &file));
	if (file)
		found = (struct file_identity){ file->build_id, identity_stamp(file) };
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
	bool is_file = map->path[0] == '/' && (map->inode || map->build_id.size);
	int fd = -1;

	return is_file && try_paths(map, &fd) ? fd : -1;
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
