/*
 * capture/own_counter.h: a thread reads its own counter, without a system call where the kernel
 * allows it (rdpmc on x86, mrs on arm64).
 */
#pragma once

#include "event/event.h"

struct own_counter {
	int fd;						  /* borrowed */
	const volatile struct perf_event_mmap_page *page; /* NULL if only read(2) will do */
};

struct own_reading {
	uint64_t value;
	uint64_t missed_ns; /* time enabled but not running, as when multiplexed */
	bool is_direct;
};

/* Completes @event's attr, before it is opened. */
void own_counter_configure(struct event *event, bool inherit);
struct own_counter own_counter_map(int fd, const struct attr *attr);
/* Not for a forked child, which does not inherit the mapping. */
void own_counter_unmap(struct own_counter *counter);

/* Only for the counted thread. False if the kernel does not allow it just now. */
bool own_counter_read_directly(const struct own_counter *counter, struct own_reading *reading);
/* For any thread or process. */
MUST_USE struct perch_error *own_counter_read(const struct own_counter *counter, const char *name,
					      struct own_reading *reading);
