/*
 * capture/clock_probe.c: opens an event that records mmaps. Mapping its ring is itself an mmap, and
 * so yields a record with a timestamp.
 */
#include "capture/clock_probe.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/event_site.h"

bool clock_probe(uint64_t *sample_ns, uint64_t *wall_ns)
{
	const struct attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
	};
	AUTO(fd_release)
	int fd = event_site_open(&(struct event_site){ .tid = 0, .cpu = -1, .cgroup = -1 }, &attr,
				 -1);
	size_t size = 2 * getpagesize();
	struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	*wall_ns = clock_ns(CLOCK_REALTIME);
	if (ring == MAP_FAILED)
		return false;
	bool has_record = ring->data_head >= sizeof(*sample_ns) && ring->data_head <= size / 2;

	if (has_record) /* which ends with its time */
		*sample_ns = ((const uint64_t *)((char *)ring + size / 2 + ring->data_head))[-1];
	munmap(ring, size);
	return has_record;
}
