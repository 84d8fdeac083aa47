#include "record/mapped_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "base/file.h"
#include "symbol/identity.h"

/* What a set has for a file, unless that is a descriptor plus HELD. */
enum {
	NOT_FOUND,
	TAKEN,
	HELD
};

struct mapped_path {
	char text[PATH_MAX + 64];
};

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

/* An inode number proves less than a build id, so then the paths through /proc come first. */
static bool find_path(const struct record_mmap *map, struct mapped_path *path)
{
	uint64_t end = map->start + map->size;

	return (map->build_id.size && try_path(map, path, "%s", map->path)) ||
	       try_path(map, path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid, map->start,
			end) ||
	       try_path(map, path, "/proc/%d/root%s", map->tid, map->path) ||
	       try_path(map, path, "/proc/%d/root%s", map->pid, map->path) ||
	       try_path(map, path, "/proc/%d/exe", map->pid) ||
	       try_path(map, path, "%s", map->path);
}

struct build_id mapped_file_identify(const struct record_mmap *map)
{
	struct mapped_path path;

	return find_path(map, &path) ? identity_of_file(path.text) : (struct build_id){};
}

static uint64_t key_of(const struct record_mmap *map)
{
	uint64_t key = hash_mix(hash_bytes(map->path, strlen(map->path)), map->inode);

	return hash_mix(hash_mix(key, map->inode_generation),
			hash_bytes(&map->build_id, sizeof(map->build_id)));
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

struct perch_error *mapped_files_hold(struct mapped_files *files, const struct record_mmap *map)
{
	AUTO(fd_release) int fd = -1;
	struct mapped_path path;

	if (map->path[0] != '/' || !(map->inode || map->build_id.size) ||
	    get_state(files, key_of(map)) != NOT_FOUND || !find_path(map, &path))
		return NULL;

	AUTO(error_release) struct perch_error *refusal = file_open_regular(path.text, &fd);

	if (!set_state(files, key_of(map), refusal ? TAKEN : HELD + (uint64_t)fd))
		return error_no_memory();
	fd_take(&fd);
	return NULL;
}

int mapped_files_take(struct mapped_files *files, const struct record_mmap *map)
{
	uint64_t state = get_state(files, key_of(map));

	return state >= HELD && set_state(files, key_of(map), TAKEN) ? (int)(state - HELD) : -1;
}

void mapped_files_release(struct mapped_files *files)
{
	vec_for_each(entry, &files->descriptors.entries)
		if (entry->number >= HELD)
			close((int)(entry->number - HELD));
	map_release(&files->descriptors);
}
