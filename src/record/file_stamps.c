/* record/file_stamps.c: looks at each mapped file, and proves that it is as it was when mapped. */
#include "record/file_stamps.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "record/mapped_file.h"
#include "symbol/elf_file.h"
#include "symbol/identity.h"

/* The date of a write lags behind the time of day by up to one of the kernel's ticks. */
static const uint64_t longest_tick_ns = 10 * NS_PER_MS;

struct stamped_file {
	int fd; /* with no build id, kept open: its path may be gone by its next run */
	struct stat status;
	uint32_t stamp;	   /* 0 until it has been read */
	uint64_t since_ns; /* the date of the change that gave it that stamp */
	uint64_t written_ns;
	bool had_another_stamp;
};

/* The times of day between which a file was mapped. */
struct moment {
	uint64_t after_ns, before_ns;
};

void file_stamps_begin_drain(struct file_stamps *stamps)
{
	stamps->last_drain = stamps->this_drain;
	stamps->this_drain = (struct drain_time){ .exact_ns = clock_ns(CLOCK_REALTIME),
						  .coarse_ns = clock_ns(CLOCK_REALTIME_COARSE) };
}

/* With a build id, any file at that path will do to show that nothing has changed. */
static bool find_status(const struct stamped_file *file, const struct record_mmap *map,
			struct stat *status)
{
	char path[PATH_MAX + 32];

	if (file->fd >= 0)
		return fstat(file->fd, status) == 0;
	snprintf(path, sizeof(path), "/proc/%d/root%s", map->tid, map->path);
	return stat(path, status) == 0 || stat(map->path, status) == 0;
}

static bool is_unchanged(const struct stat *old, const struct stat *now)
{
	return old->st_size == now->st_size &&
	       clock_timespec_ns(old->st_mtim) == clock_timespec_ns(now->st_mtim) &&
	       clock_timespec_ns(old->st_ctim) == clock_timespec_ns(now->st_ctim);
}

/* *@is_seen is false if it is out of reach, or no binary. */
static struct perch_error *look_at(struct stamped_file *file, const struct record_mmap *map,
				   bool *is_seen)
{
	AUTO(elf_file_release) struct elf_file *binary = NULL;
	struct stat status;

	*is_seen = file->stamp && find_status(file, map, &status) &&
		   is_unchanged(&file->status, &status);
	if (*is_seen)
		return NULL;
	AUTO(fd_release) int opened = file->fd < 0 ? mapped_file_open(map) : -1;

	if (MAX(file->fd, opened) >= 0)
		TRY(error_pass_over(
			elf_file_from_fd(map->path, MAX(file->fd, opened), false, &binary)));
	*is_seen = binary;
	if (!binary)
		return NULL;
	uint32_t stamp = identity_stamp(binary);

	file->status = binary->image->status;
	if (stamp != file->stamp) {
		file->had_another_stamp = file->stamp;
		file->stamp = stamp;
		file->since_ns = clock_timespec_ns(file->status.st_ctim);
		file->written_ns = clock_timespec_ns(file->status.st_mtim);
	}
	if (!map->build_id.size && fd_is_spare(opened))
		file->fd = fd_take(&opened);
	return NULL;
}

/* The kernel lets nobody write to a program that runs, and a library shows what is written. */
static bool is_still_mapped(const struct stamped_file *file, const struct record_mmap *map)
{
	struct stat status;
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/exe", map->tid);
	if (stat(path, &status) == 0 && is_same_file(&status, &file->status))
		return true;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid,
		 map->start, map->start + map->size);
	return lstat(path, &status) == 0;
}

static bool was_as_now(const struct stamped_file *file, const struct record_mmap *map,
		       struct moment mapped)
{
	/* Some file systems keep only seconds, or pairs of them. */
	uint64_t rounding = file->since_ns % NS_PER_SEC ? 0 : 2 * NS_PER_SEC;

	if (file->since_ns + rounding < mapped.after_ns)
		return true;
	/* What is there now may have been mapped again. A date in the future says nothing. */
	if (file->written_ns > mapped.before_ns && file->written_ns < clock_ns(CLOCK_REALTIME))
		return false;
	return is_still_mapped(file, map);
}

static struct perch_error *stamp_record(struct file_stamps *stamps, struct record *record,
					struct moment mapped)
{
	const struct record_mmap *map = &record->mmap;
	struct map_entry *entry = NEED(map_entry(&stamps->files, mapped_file_key(map)));
	struct stamped_file *file = entry->pointer;
	bool is_seen;

	if (!file) {
		file = entry->pointer = NEED(arena_new(&stamps->arena, struct stamped_file, 1));
		file->fd = -1;
	}
	TRY(look_at(file, map, &is_seen));
	if (!file->stamp)
		return NULL;
	/* A build id is proof enough until it has been seen on two files. */
	bool is_sure = (map->build_id.size && !file->had_another_stamp) ||
		       (is_seen && was_as_now(file, map, mapped));

	record_set_stamp(record, is_sure ? file->stamp : STAMP_UNKNOWN);
	return NULL;
}

static uint64_t last_time_of(const struct locator *locator, struct span records)
{
	uint64_t time = 0;

	for (struct live_record live; live_record_next(&records, &live);)
		time = locator_time(locator, live.header.type, live.bytes);
	return time;
}

/* All of @records were made since the last drain began, which dates them on any clock. */
struct perch_error *file_stamps_take(struct file_stamps *stamps, struct span *records)
{
	const struct locator *locator = stamps->locator;
	const struct drain_time *drained = &stamps->last_drain;
	uint64_t now = clock_ns(CLOCK_REALTIME), last = last_time_of(locator, *records), first = 0;
	struct record record;

	stamps->edited.size = 0;
	for (struct live_record live; live_record_next(records, &live);) {
		uint64_t time = locator_time(locator, live.header.type, live.bytes);
		const struct recorded_event *event =
			live.header.type == PERF_RECORD_MMAP2 &&
					record_maps_code(live.header.type, live.header.misc)
				? live_record_parse(locator, &live, &record)
				: NULL;

		first = first ?: time;
		if (!event || (!record.mmap.inode && !record.mmap.build_id.size)) {
			bytes_put(&stamps->edited, live.bytes.data, live.bytes.size);
			continue;
		}
		struct moment mapped = {
			.after_ns = MAX(drained->coarse_ns,
					drained->exact_ns + (time - first) - longest_tick_ns),
			.before_ns = now - (last - time),
		};

		TRY(stamp_record(stamps, &record, mapped));
		record_emit(&stamps->edited, &event->attr, &record);
	}
	*records = bytes_span(&stamps->edited);
	return bytes_check(&stamps->edited);
}

void file_stamps_release(struct file_stamps *stamps)
{
	vec_for_each(entry, &stamps->files.entries)
		if (entry->pointer)
			fd_release(&((struct stamped_file *)entry->pointer)->fd);
	map_release(&stamps->files);
	arena_release(&stamps->arena);
	bytes_release(&stamps->edited);
}
