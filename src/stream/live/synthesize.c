#include "stream/live/synthesize.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/proc.h"
#include "capture/target.h"
#include "stream/live/mapped_file.h"

void synthesizer_release(struct synthesizer *synthesizer)
{
	bytes_release(&synthesizer->records);
	map_release(&synthesizer->id_of_file);
	arena_release(&synthesizer->arena);
}

struct perch_error *synthesize_add(struct synthesizer *synthesizer, struct record record)
{
	if (record.type == PERF_RECORD_MMAP2 && !synthesizer->attr->mmap2)
		record.type = PERF_RECORD_MMAP;
	if (record.type == PERF_RECORD_MMAP2 && record.mmap.build_id.size)
		record.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record_emit(&synthesizer->records, synthesizer->attr, &record);
	return bytes_check(&synthesizer->records);
}

static struct perch_error *add_namespaces(struct synthesizer *synthesizer, int pid, int tid)
{
	static const char *const kinds[NR_NAMESPACES] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	uint64_t links[2 * NR_NAMESPACES] = {};
	struct stat status;
	char path[64];

	for (size_t i = 0; i < NR_NAMESPACES; i++) {
		snprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, kinds[i]);
		if (stat(path, &status) == 0) {
			links[2 * i] = status.st_dev;
			links[2 * i + 1] = status.st_ino;
		}
	}
	return synthesize_add(
		synthesizer,
		(struct record){
			.type = PERF_RECORD_NAMESPACES,
			.namespaces = { .pid = pid,
					.tid = tid,
					.links = { .items = links, .count = COUNT_OF(links) } } });
}

static struct perch_error *add_thread(struct synthesizer *synthesizer, int tid,
				      const struct proc_thread *thread)
{
	int pid = thread->pid, parent = tid == pid ? thread->parent_pid : pid;

	/* The flag keeps a reader from giving a process its parent's maps. */
	TRY(synthesize_add(synthesizer, (struct record){ .type = PERF_RECORD_FORK,
							 .misc = PERF_RECORD_MISC_FORK_EXEC,
							 .task = { .pid = pid,
								   .parent_pid = parent,
								   .tid = tid,
								   .parent_tid = parent } }));
	TRY(synthesize_add(
		synthesizer,
		(struct record){ .type = PERF_RECORD_COMM,
				 .comm = { .pid = pid, .tid = tid, .name = thread->name } }));
	return synthesizer->attr->namespaces ? add_namespaces(synthesizer, pid, tid) : NULL;
}

static struct perch_error *identify(struct synthesizer *synthesizer, struct record *record)
{
	struct record_mmap *map = &record->mmap;
	struct map_entry *entry = NEED(map_entry(&synthesizer->id_of_file, mapped_file_key(map)));

	if (!entry->pointer) {
		struct file_identity found = mapped_file_identify(map);

		entry->pointer = NEED(arena_copy(&synthesizer->arena, &found, sizeof(found)));
	}
	const struct file_identity *identity = entry->pointer;

	/* As the kernel does, it gives the inode in place of an id that does not fit. */
	if (synthesizer->attr->build_id && identity->build_id.size <= BUILD_ID_FIELD)
		map->build_id = identity->build_id;
	if (identity->stamp && synthesizer->attr->mmap2)
		record_set_stamp(record, identity->stamp);
	return NULL;
}

static bool parse_map(const char *line, struct record_mmap *map)
{
	char rights[5];
	uint64_t end;
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, rights, &map->file_offset, &map->major, &map->minor,
		   &map->inode, &path_at) != 7)
		return false;
	map->size = end - map->start;
	map->protection = (strchr(rights, 'r') ? PROT_READ : 0) |
			  (strchr(rights, 'w') ? PROT_WRITE : 0) |
			  (strchr(rights, 'x') ? PROT_EXEC : 0);
	map->flags = strchr(rights, 's') ? MAP_SHARED : MAP_PRIVATE;
	map->path = line + path_at;
	if (!*map->path || text_after(map->path, "[anon:"))
		map->path = "//anon";
	return strlen(map->path) < PATH_MAX;
}

static struct perch_error *add_map(struct synthesizer *synthesizer, struct record_mmap map)
{
	struct record record = { .type = PERF_RECORD_MMAP2,
				 .misc = PERF_RECORD_MISC_USER,
				 .mmap = map };
	bool is_code = map.protection & PROT_EXEC;

	if (!is_code && !(synthesizer->attr->mmap_data && map.protection))
		return NULL;
	if (!is_code)
		record.misc |= PERF_RECORD_MISC_MMAP_DATA;
	else if (map.inode)
		TRY(identify(synthesizer, &record));
	return synthesize_add(synthesizer, record);
}

/* Of a file's code, which a loader has moved to huge pages. */
static bool may_be_copy(const struct record_mmap *map)
{
	return map->protection & PROT_EXEC &&
	       (text_equals(map->path, "//anon") || text_ends_with(map->path, " (deleted)"));
}

/* Through a thread that lives, since a main thread that has ended shows no maps. */
static struct perch_error *add_maps(struct synthesizer *synthesizer, int pid, int live_tid)
{
	AUTO(memory_release) char *maps = NULL;
	struct perch_error *error = file_read_text(&maps, "/proc/%d/maps", live_tid);

	if (error) {
		synthesizer->unreadable_processes +=
			error->os_code == EACCES || error->os_code == EPERM;
		return proc_unless_absent(error);
	}
	struct record_mmap file = {}, memory = {}; /* the last of each that may still be paired */

	for (char *rest = maps, *line; (line = text_next_line(&rest));) {
		struct record_mmap map = { .pid = pid, .tid = live_tid };

		if (!parse_map(line, &map))
			continue;
		TRY(add_map(synthesizer, map));
		if (may_be_copy(&map) && !(map.inode && map.inode == file.inode)) {
			bool is_copy = file.inode && synthesize_restore_file(&map, &file);

			if (is_copy) {
				TRY(add_map(synthesizer, map));
			} else {
				memory = map;
				file.inode = 0;
			}
		} else if (map.inode) {
			if (memory.size && memory.inode != map.inode &&
			    synthesize_restore_file(&memory, &map))
				TRY(add_map(synthesizer, memory));
			memory.size = 0;
			file = map;
		}
	}
	return NULL;
}

struct perch_error *synthesize_process(struct synthesizer *synthesizer, int pid,
				       const id_list *tids)
{
	AUTO(vec_release) id_list present = {};
	struct proc_thread thread;

	TRY(proc_read_thread(pid, &thread));
	if (!thread.pid)
		return NULL;
	int live_tid = thread.is_zombie ? 0 : pid;

	TRY(add_thread(synthesizer, pid, &thread));
	if (thread.has_siblings)
		TRY(proc_list_threads(pid, &present));
	vec_for_each(tid, &present) {
		if (*tid == pid || (tids && id_list_find(tids, *tid) < 0))
			continue;
		TRY(proc_read_thread(*tid, &thread));
		if (!thread.pid)
			continue;
		TRY(add_thread(synthesizer, *tid, &thread));
		if (!live_tid && !thread.is_zombie)
			live_tid = *tid;
	}
	return live_tid && !synthesizer->without_maps ? add_maps(synthesizer, pid, live_tid) : NULL;
}

/* A cgroup's id is the inode number of its folder. */
static struct perch_error *add_cgroup_tree(struct synthesizer *synthesizer, const char *path,
					   size_t root_length)
{
	AUTO(dir_release) DIR *folder = opendir(path);
	struct stat status;

	if (!folder || fstat(dirfd(folder), &status) < 0)
		return proc_unless_absent(error_os(errno, NULL, "cannot list '%s'", path));
	const char *name = path[root_length] ? path + root_length : "/";

	TRY(synthesize_add(synthesizer, (struct record){ .type = PERF_RECORD_CGROUP,
							 .cgroup = { status.st_ino, name } }));
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || text_equals(entry->d_name, ".") ||
		    text_equals(entry->d_name, ".."))
			continue;
		TRY(add_cgroup_tree(
			synthesizer,
			NEED(arena_printf(&synthesizer->arena, "%s/%s", path, entry->d_name)),
			root_length));
	}
	return NULL;
}

struct perch_error *synthesize_cgroups(struct synthesizer *synthesizer)
{
	AUTO(memory_release) char *root = NULL;

	TRY(target_cgroup_root(&root));
	return add_cgroup_tree(synthesizer, root, strlen(root));
}
