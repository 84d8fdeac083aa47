/* stream/live/file_stamps.c: a stamp is given only if the file has not changed since its mmap. */
#include "stream/live/file_stamps.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "capture/clock_probe.h"
#include "elf/file.h"
#include "stream/live/mapped_file.h"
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
struct stamp_moment {
	uint64_t after_ns, before_ns;
	uint64_t earliest_date_ns; /* that a write after the mapping could have */
	uint64_t time;		   /* of its record, by the clock of @attr; or 0 */
	const struct attr *attr;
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
	/* A write may have come while it was read. */
	if (fstat(MAX(file->fd, opened), &status) < 0)
		status = file->status;
	if (stamp != file->stamp) {
		file->had_another_stamp = file->stamp;
		file->stamp = stamp;
		file->since_ns = clock_timespec_ns(status.st_ctim);
		file->written_ns = clock_timespec_ns(status.st_mtim);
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

/* Narrows @mapped by reading the records' clock. That is slow, so it is only for new files. */
static void narrow(struct stamp_moment *mapped)
{
	uint64_t start = clock_ns(CLOCK_REALTIME), end, time;

	if (mapped->attr->use_clockid) {
		time = clock_ns(mapped->attr->clockid);
		end = clock_ns(CLOCK_REALTIME);
	} else if (!clock_probe(&time, &end)) {
		return;
	}
	if (!mapped->time || time < mapped->time)
		return;
	uint64_t age = time - mapped->time, drift = age / 1000;

	mapped->after_ns = MAX(mapped->after_ns, start - age - drift);
	mapped->before_ns = MIN(mapped->before_ns, end - age + drift);
	mapped->earliest_date_ns =
		MAX(mapped->earliest_date_ns, mapped->after_ns - longest_tick_ns);
}

/*
 * Since Linux 6.13, a write to a file whose date was just asked for, as cp and linkers do, gets the
 * exact time. Such a date falls between the ticks.
 */
static bool is_exact_date(uint64_t date_ns)
{
	uint64_t coarse = clock_ns(CLOCK_REALTIME_COARSE);
	uint64_t age = coarse > date_ns ? coarse - date_ns : date_ns - coarse,
		 drift = age / 1000 + 1000;
	struct timespec resolution;

	if (date_ns % 1000 == 0 || clock_getres(CLOCK_REALTIME_COARSE, &resolution) < 0)
		return false;
	uint64_t tick = clock_timespec_ns(resolution);

	return (age + drift) % tick > 2 * drift;
}

static bool is_older(const struct stamped_file *file, struct stamp_moment mapped)
{
	/* Some file systems keep only seconds, or pairs of them. */
	uint64_t rounding = file->since_ns % NS_PER_SEC ? 0 : 2 * NS_PER_SEC;

	return file->since_ns + rounding < mapped.earliest_date_ns ||
	       (file->since_ns < mapped.after_ns && is_exact_date(file->since_ns));
}

/* A date in the future says nothing. */
static bool is_after(uint64_t date_ns, struct stamp_moment mapped)
{
	return date_ns > mapped.before_ns && date_ns < clock_ns(CLOCK_REALTIME);
}

/* Whether the file was as it is now when it was mapped. In a close call, @id_decides says yes. */
static bool was_as_now(const struct stamped_file *file, const struct record_mmap *map,
		       struct stamp_moment mapped, bool id_decides)
{
	if (is_older(file, mapped))
		return true;
	for (int i = 0; i < 3 && mapped.before_ns > mapped.after_ns + NS_PER_MS / 10; i++)
		narrow(&mapped); /* again if we were preempted */
	if (is_older(file, mapped) || (id_decides && !is_after(file->since_ns, mapped)))
		return true;
	/* What is there now may have been mapped again. */
	return !is_after(file->written_ns, mapped) && is_still_mapped(file, map);
}

/* Of a file that could not be read. What it becomes may have the same build id. */
static bool is_being_written(const struct stamped_file *file, const struct record_mmap *map,
			     struct stamp_moment mapped)
{
	struct stat status;

	if (!map->build_id.size || !find_status(file, map, &status) ||
	    clock_timespec_ns(status.st_mtim) < mapped.earliest_date_ns)
		return false;
	struct build_id found = identity_of_file(map->path);

	return !found.size || build_id_equals(&found, &map->build_id);
}

static struct perch_error *stamp_record(struct file_stamps *stamps, struct record *record,
					struct stamp_moment mapped)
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
	if (!file->stamp) {
		if (is_being_written(file, map, mapped))
			record_set_stamp(record, STAMP_UNKNOWN);
		return NULL;
	}
	/* A build id counts until it has been seen on two files. */
	bool id_decides = map->build_id.size && !file->had_another_stamp;
	bool is_sure = is_seen ? was_as_now(file, map, mapped, id_decides) : id_decides;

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
		struct stamp_moment mapped = {
			.after_ns = drained->exact_ns + (time - first),
			.before_ns = now - (last - time),
			.earliest_date_ns =
				MAX(drained->coarse_ns,
				    drained->exact_ns + (time - first) - longest_tick_ns),
			.time = time,
			.attr = &event->attr,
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
