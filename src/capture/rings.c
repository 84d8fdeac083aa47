/* capture/rings.c: the buffers through which the kernel hands over its records. */
#include "capture/rings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "abi/sample.h"
#include "base/clock.h"
#include "base/hash.h"

enum {
	DEFAULT_SIZE = 512 << 10, /* what any user may lock for each CPU */
	TRACKING_SIZE = 256 << 10,
	SMALL_TRACKING_SIZE = 128 << 10, /* if that leaves room for twice the samples */
	TRACKING_SHARE = 16,		 /* or this part of the size for samples, if that is more */
	TRACKING_REST_MS = 5,
	STACKS_IN_A_RING = 512,		 /* an eighth of a second at the default rate */
	DEFAULT_TOTAL_LIMIT = 256 << 20, /* for machines with many CPUs, */
	LEAST_STACKS_IN_A_RING = 128,	 /* unless that leaves a ring fewer than these */
	LARGEST_TRACKING_RECORD = PATH_MAX + 256,
	LARGEST_SIZE = 1 << 30,
	LARGEST_BATCH = 256 << 10, /* room goes back to the kernel after each */
};

static size_t page_size(void)
{
	return getpagesize();
}

static enum ring_kind kind_for(const struct counters *counters, const struct event_list *list,
			       size_t index)
{
	const struct attr *attr = &list->events.items[index].attr;
	bool tracks = counters->last_tracks_tasks && index + 1 == list->events.count;

	if (attr->write_backward)
		return RING_OVERWRITTEN;
	/* Records that have no time keep their order only within one ring. */
	return tracks && (attr->sample_type & PERF_SAMPLE_TIME) ? RING_TRACKING : RING_SAMPLES;
}

static struct perch_error *assign_counters(struct rings *rings, const struct counters *counters,
					   const struct event_list *list)
{
	AUTO(map_release) struct map ring_of_key = {};

	for (size_t i = 0; i < counters->events.count; i++) {
		enum ring_kind kind = kind_for(counters, list, i);

		vec_for_each(counter, &counters->events.items[i].counters) {
			uint32_t cpu_or_thread =
				counter->cpu >= 0 ? counter->cpu : ~counter->thread;
			struct map_entry *entry =
				NEED(map_entry(&ring_of_key, (uint64_t)kind << 32 | cpu_or_thread));

			if (!entry->number) {
				TRY(vec_push(&rings->all,
					     (struct ring){ .kind = kind, .cpu = counter->cpu }));
				entry->number = rings->all.count;
			}
			struct ring *ring = &rings->all.items[entry->number - 1];

			ring->follows_threads |= counter->thread >= 0;
			TRY(vec_push(&ring->writers, counter->fd));
		}
	}
	return NULL;
}

static uint64_t largest_stack_copy(const struct event_list *list)
{
	uint64_t largest = 0;

	vec_for_each(event, &list->events)
		largest = MAX(largest, event->attr.sample_stack_user);
	return largest;
}

static uint64_t default_size(const struct rings *rings, const struct event_list *list)
{
	uint64_t size = DEFAULT_SIZE, count = 0;

	vec_for_each(ring, &rings->all)
		count += ring->kind != RING_TRACKING;
	while (size < STACKS_IN_A_RING * largest_stack_copy(list) &&
	       (2 * size * count <= DEFAULT_TOTAL_LIMIT ||
		size < LEAST_STACKS_IN_A_RING * largest_stack_copy(list)))
		size *= 2;
	return size;
}

static void unmap_all(struct rings *rings)
{
	vec_for_each(ring, &rings->all)
		if (ring->header)
			munmap(TAKE(ring->header), page_size() + ring->size);
}

/* Gives 0, or the errno. */
static int map_ring(struct ring *ring, size_t size)
{
	/* The kernel overwrites a ring whose reader cannot write its position. */
	int protection = PROT_READ | (ring->kind == RING_OVERWRITTEN ? 0 : PROT_WRITE);

	ring->size = MAX(size, page_size());
	void *mapped = mmap(NULL, page_size() + ring->size, protection, MAP_SHARED,
			    ring->writers.items[0], 0);

	if (mapped == MAP_FAILED)
		return errno;
	ring->header = mapped;
	ring->data = (uint8_t *)mapped + page_size();
	return 0;
}

static int map_all(struct rings *rings, size_t size, size_t tracking_size)
{
	vec_for_each(ring, &rings->all) {
		int os_code = map_ring(ring, ring->kind == RING_TRACKING ? tracking_size : size);

		if (os_code) {
			unmap_all(rings);
			return os_code;
		}
	}
	return 0;
}

static struct perch_error *share(const struct ring *ring, int writer)
{
	return ioctl(writer, PERF_EVENT_IOC_SET_OUTPUT, ring->writers.items[0]) < 0
		       ? error_os(errno, NULL, "cannot make two events share a buffer")
		       : NULL;
}

static size_t tracking_size_for(uint64_t size)
{
	return MAX(TRACKING_SIZE, size / TRACKING_SHARE);
}

uint64_t rings_size_for_more_tracking(const struct rings *rings)
{
	return 2 * tracking_size_for(rings->size) * TRACKING_SHARE;
}

/* perf_event_mlock_kb is counted for each CPU, but any ring may draw on the total. */
static struct ring_remedy locked_memory_remedy(const struct rings *rings, uint64_t size)
{
	uint64_t total = 0, cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct ring_remedy remedy;

	vec_for_each(ring, &rings->all)
		total += page_size() +
			 (ring->kind == RING_TRACKING ? tracking_size_for(size) : size);
	snprintf(remedy.text, sizeof(remedy.text),
		 "raise 'ulimit -l' or 'sysctl kernel.perf_event_mlock_kb=%llu'",
		 (unsigned long long)ROUND_UP(total / cpus, page_size()) >> 10);
	return remedy;
}

/* Halves *@size until the rings fit in what we may lock. */
static struct perch_error *map_largest(struct rings *rings, uint64_t *size, int *obstacle)
{
	for (const uint64_t wanted = *size;; *size /= 2) {
		size_t tracking_size = tracking_size_for(*size);

		if (*obstacle)
			tracking_size = MIN(tracking_size, *size / 2);
		int os_code = map_all(rings, *size, tracking_size);

		if (os_code == EPERM && tracking_size == TRACKING_SIZE)
			os_code = map_all(rings, *size, SMALL_TRACKING_SIZE);
		if (!os_code)
			break;
		if ((os_code != EPERM && os_code != ENOMEM) || *size <= page_size())
			return error_os(os_code,
					os_code == EPERM ? locked_memory_remedy(rings, wanted).text
							 : NULL,
					"cannot map the kernel's buffers");
		*obstacle = os_code;
	}
	return NULL;
}

struct perch_error *rings_open(struct rings *rings, const struct counters *counters,
			       const struct event_list *list, uint64_t size,
			       const struct notes *notes)
{
	uint64_t wanted = page_size(), stack_copy = largest_stack_copy(list);
	int obstacle = 0;

	TRY(assign_counters(rings, counters, list));
	while (wanted < MIN(size ?: default_size(rings, list), LARGEST_SIZE))
		wanted *= 2;
	uint64_t got = wanted;

	TRY(map_largest(rings, &got, &obstacle));
	rings->size = got;
	rings->is_limited = got < wanted;
	rings->remedy = obstacle == EPERM    ? locked_memory_remedy(rings, wanted)
			: obstacle == ENOMEM ? (struct ring_remedy){ "free some memory" }
					     : (struct ring_remedy){ "raise -m" };
	if (got < wanted || size > LARGEST_SIZE)
		note(notes, size ? NOTE_WARNING : NOTE_DETAIL,
		     "each buffer has %llu KiB, the most that is allowed, not %llu KiB%s%s",
		     (unsigned long long)got >> 10, (unsigned long long)MAX(wanted, size) >> 10,
		     obstacle ? "; for more, " : "", obstacle ? rings->remedy.text : "");
	if (got < 2 * stack_copy)
		return error_new(obstacle
					 ? rings->remedy.text
					 : "raise -m, or lower the size in --call-graph dwarf,SIZE",
				 "a buffer of %llu KiB is too small for stack copies of %llu bytes",
				 (unsigned long long)got >> 10, (unsigned long long)stack_copy);
	vec_for_each(ring, &rings->all)
		for (size_t i = 1; i < ring->writers.count; i++)
			TRY(share(ring, ring->writers.items[i]));
	return NULL;
}

struct perch_error *rings_add(struct rings *rings, const struct counters *counters,
			      const struct event_list *list, size_t index,
			      const struct counter *counter)
{
	struct ring added = { .kind = kind_for(counters, list, index), .cpu = counter->cpu };

	vec_for_each(ring, &rings->all)
		if (ring->kind == added.kind && ring->cpu == added.cpu)
			return share(ring, counter->fd) ?: vec_push(&ring->writers, counter->fd);
	TRY(vec_reserve(&rings->all, rings->all.count + 1));
	TRY(vec_push(&added.writers, counter->fd));
	int os_code = map_ring(&added, added.kind == RING_TRACKING ? tracking_size_for(rings->size)
								   : rings->size);

	if (os_code) {
		vec_release(&added.writers);
		return error_os(os_code, NULL, "cannot map the kernel's buffers");
	}
	rings->all.items[rings->all.count++] = added;
	return NULL;
}

void rings_release(struct rings *rings)
{
	unmap_all(rings);
	vec_for_each(ring, &rings->all)
		vec_release(&ring->writers);
	vec_release(&rings->all);
	bytes_release(&rings->scratch);
}

/* A ring wakes all of its writers, so it is enough to poll one that still has a thread. */
static struct pollfd what_to_poll(const struct ring *ring, bool tracking_rests)
{
	bool wakes = ring->kind == RING_SAMPLES || (ring->kind == RING_TRACKING && !tracking_rests);

	return (struct pollfd){ .fd = ring->ended < ring->writers.count
					      ? ring->writers.items[ring->ended]
					      : -1,
				.events = wakes ? POLLIN : 0 };
}

static void pass_ended_writers(struct ring *ring, struct pollfd polled)
{
	while (polled.revents & (POLLHUP | POLLERR)) {
		ring->ended++;
		polled = what_to_poll(ring, true);
		poll(&polled, 1, 0);
	}
}

/*
 * Every record in a tracking ring wakes us, so after one has, those rings are not polled for input
 * for TRACKING_REST_MS.
 */
struct perch_error *rings_wait(struct rings *rings, struct loop *loop, uint64_t deadline_ns)
{
	bool tracking_rests = clock_ns(CLOCK_MONOTONIC) < rings->rest_end_ns;
	size_t position = loop->added.count;

	vec_for_each(ring, &rings->all) {
		struct pollfd wanted = what_to_poll(ring, tracking_rests);

		TRY(loop_add(loop, wanted.fd, wanted.events));
	}
	if (tracking_rests)
		deadline_ns = MIN(deadline_ns, loop_deadline_in(TRACKING_REST_MS));
	TRY(loop_wait(loop, deadline_ns));
	vec_for_each(ring, &rings->all) {
		struct pollfd polled = loop->polled.items[position++];

		if (ring->kind == RING_TRACKING && (polled.revents & POLLIN))
			rings->rest_end_ns = loop_deadline_in(TRACKING_REST_MS);
		pass_ended_writers(ring, polled);
	}
	return NULL;
}

struct perch_error *rings_poll(struct rings *rings)
{
	AUTO(loop_release) struct loop loop = {};

	return rings_wait(rings, &loop, LOOP_NOW);
}

bool rings_have_ended(const struct rings *rings)
{
	bool any = false;

	vec_for_each(ring, &rings->all) {
		if (ring->follows_threads && ring->ended < ring->writers.count)
			return false;
		any |= ring->follows_threads;
	}
	return any;
}

bool rings_have_kind(const struct rings *rings, enum ring_kind kind)
{
	vec_for_each(ring, &rings->all)
		if (ring->kind == kind)
			return true;
	return false;
}

static size_t offset_of(const struct ring *ring, uint64_t position)
{
	return position & (ring->size - 1);
}

/* Records are aligned to 8 bytes, so the ring's end never cuts a header. */
static size_t record_size_at(const struct ring *ring, uint64_t position)
{
	return ((const struct perf_event_header *)(ring->data + offset_of(ring, position)))->size;
}

static void copy_out(const struct ring *ring, uint64_t position, size_t size, uint8_t *to)
{
	size_t before_end = MIN(size, ring->size - offset_of(ring, position));

	memcpy(to, ring->data + offset_of(ring, position), before_end);
	memcpy(to + before_end, ring->data, size - before_end);
}

/* The size of the next run of whole records that the ring's end does not cut. */
static size_t next_batch(const struct ring *ring, uint64_t head)
{
	size_t room = MIN(head - ring->done, ring->size - offset_of(ring, ring->done)), batch = 0;

	for (room = MIN(room, LARGEST_BATCH); batch < room;) {
		size_t size = record_size_at(ring, ring->done + batch);

		if (!size || size > room - batch)
			break;
		batch += size;
	}
	return batch;
}

/* The kernel tells of a loss only with the next record that fits, and there may never be one. */
static bool is_nearly_full(const struct ring *ring, uint64_t tail)
{
	uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);

	size_t largest = ring->kind == RING_TRACKING ? MIN(LARGEST_TRACKING_RECORD, ring->size / 8)
						     : MIN(RECORD_MAX_SIZE, ring->size / 2);

	return head - tail + largest > ring->size;
}

static struct perch_error *drain_forward(struct rings *rings, struct ring *ring,
					 const struct ring_reader *reader)
{
	struct bytes *scratch = &rings->scratch;
	uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	bool was_full = false;

	while (ring->done != head) {
		struct span records = { ring->data + offset_of(ring, ring->done),
					next_batch(ring, head) };

		if (!records.size) {
			records.size = record_size_at(ring, ring->done);
			if (records.size < RECORD_HEADER_SIZE || records.size > head - ring->done)
				return error_new(NULL,
						 "the kernel's buffer holds a damaged record");
			scratch->size = 0;
			copy_out(ring, ring->done, records.size,
				 NEED(bytes_extend(scratch, records.size)));
			records.data = scratch->data;
		}
		TRY(reader->take(reader->context, ring->kind, records));
		ring->done += records.size;
		__atomic_store_n(&ring->header->data_tail, ring->done, __ATOMIC_RELEASE);
		was_full |= is_nearly_full(ring, ring->done - records.size);
	}
	rings->has_been_full |= was_full && ring->kind == RING_SAMPLES;
	if (ring->kind == RING_TRACKING && reader->end_tracking)
		reader->end_tracking(reader->context, was_full);
	return NULL;
}

/* The head counts down, so the newest record is at it. The oldest may be partly overwritten. */
static struct span copy_newest(struct ring *ring, uint8_t *room)
{
	uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
	size_t fresh = MIN(ring->done - head, ring->size), copied = 0;

	while (copied < fresh) {
		size_t size = record_size_at(ring, head + copied);

		if (size < RECORD_HEADER_SIZE || size > fresh - copied)
			break;
		copy_out(ring, head + copied, size, room + ring->size - copied - size);
		copied += size;
	}
	ring->done = head;
	return (struct span){ room + ring->size - copied, copied };
}

static struct perch_error *drain_backward(struct rings *rings, struct ring *ring,
					  const struct ring_reader *reader)
{
	struct bytes *scratch = &rings->scratch;

	scratch->size = 0;
	uint8_t *room = NEED(bytes_extend(scratch, ring->size));

	if (ioctl(ring->writers.items[0], PERF_EVENT_IOC_PAUSE_OUTPUT, 1) < 0)
		return error_os(errno, NULL, "cannot pause the kernel's buffer");
	struct span records = copy_newest(ring, room);

	if (ioctl(ring->writers.items[0], PERF_EVENT_IOC_PAUSE_OUTPUT, 0) < 0)
		return error_os(errno, NULL, "cannot resume the kernel's buffer");
	return reader->take(reader->context, ring->kind, records);
}

struct perch_error *rings_drain(struct rings *rings, enum ring_kind kind,
				const struct ring_reader *reader)
{
	__auto_type drain = kind == RING_OVERWRITTEN ? drain_backward : drain_forward;

	vec_for_each(ring, &rings->all)
		if (ring->kind == kind)
			TRY(drain(rings, ring, reader));
	return NULL;
}
