/* capture/rings.h: the ring buffers through which the kernel hands over its records. */
#pragma once

#include "base/loop.h"
#include "capture/counters.h"

enum ring_kind {
	RING_TRACKING, /* the tracker's records of tasks and maps; see capture/sampling.h */
	RING_SAMPLES,
	RING_OVERWRITTEN, /* --overwrite: keeps only the newest records, and never ends a wait */
};

struct ring {
	enum ring_kind kind;
	int cpu; /* -1 for a ring that belongs to a thread */
	bool follows_threads;
	VEC(int) writers; /* the descriptors of its counters; the first is the mapped one */
	size_t ended;	  /* how many leading writers have hung up, as their threads have ended */
	struct perf_event_mmap_page *header;
	const uint8_t *data;
	size_t size;
	uint64_t done; /* bytes read so far: the ring's data_tail */
};

struct ring_remedy {
	char text[96];
};

/* A zeroed set is empty. */
struct rings {
	VEC(struct ring) all;
	size_t size;		   /* bytes in each ring for samples */
	bool is_limited;	   /* they are smaller than was wanted, as no more can be had */
	bool has_been_full;	   /* a ring for samples has been full, or nearly */
	struct ring_remedy remedy; /* how to get larger ones */
	struct bytes scratch;
	uint64_t rest_end_ns; /* until then, tracking rings do not end a wait */
};

/* Receives drained records. They are whole, and valid only until take() returns. */
struct ring_reader {
	struct perch_error *(*take)(void *context, enum ring_kind kind, struct span records);
	void *context;
	/* Optional; after each tracking ring's records. If it @was_full, some may be lost. */
	void (*end_tracking)(void *context, bool was_full);
};

/*
 * Gives every counter a ring: one of each kind for each CPU or, for counters on no CPU, each
 * thread. Rings for samples get @size bytes (0: a size that suits the events), or the most that is
 * allowed if that is less.
 */
MUST_USE struct perch_error *rings_open(struct rings *rings, const struct counters *counters,
					const struct event_list *list, uint64_t size,
					const struct notes *notes);
/* Connects a new CPU-wide @counter of event @index to its CPU's ring, which is mapped if needed. */
MUST_USE struct perch_error *rings_add(struct rings *rings, const struct counters *counters,
				       const struct event_list *list, size_t index,
				       const struct counter *counter);
/* The @size to give rings_open() for the tracking rings to be twice as large as now. */
uint64_t rings_size_for_more_tracking(const struct rings *rings);
void rings_release(struct rings *rings);

/* loop_wait(), which also ends when a ring wants draining. It may end before the deadline. */
MUST_USE struct perch_error *rings_wait(struct rings *rings, struct loop *loop,
					uint64_t deadline_ns);
/* Brings rings_have_ended() up to date, without waiting. */
MUST_USE struct perch_error *rings_poll(struct rings *rings);
/* Whether the rings follow threads, and a wait has seen those and all their children end. */
bool rings_have_ended(const struct rings *rings);
bool rings_have_kind(const struct rings *rings, enum ring_kind kind);
/* Hands over what is new in the rings of @kind, each one's oldest first. */
MUST_USE struct perch_error *rings_drain(struct rings *rings, enum ring_kind kind,
					 const struct ring_reader *reader);
