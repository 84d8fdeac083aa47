/* capture/rings.h: the buffers through which the kernel hands over its records. */
#pragma once

#include "base/loop.h"
#include "capture/counters.h"

enum ring_kind {
	RING_TRACKING, /* tasks and maps */
	RING_SAMPLES,
	RING_OVERWRITTEN, /* keeps only the newest records, and is never waited for */
};

struct ring {
	enum ring_kind kind;
	int cpu; /* -1 for a thread's */
	bool follows_threads;
	VEC(int) writers; /* the descriptors of its counters; the first is the mapped one */
	size_t ended;	  /* how many of those, from the first, have no thread left */
	struct perf_event_mmap_page *header;
	const uint8_t *data;
	size_t size;
	uint64_t done; /* the position up to which it has been read */
};

struct ring_remedy {
	char text[96];
};

/* A zeroed set is empty. */
struct rings {
	VEC(struct ring) all;
	size_t size;		   /* of each ring for samples */
	bool is_limited;	   /* they are smaller than was wanted, as no more can be had */
	bool has_been_full;	   /* one of them has, or nearly */
	struct ring_remedy remedy; /* how to get larger ones */
	struct bytes scratch;
	uint64_t rest_end_ns; /* until then, tracking rings do not end a wait */
};

/* Gets whole records, which last until it returns. */
struct ring_reader {
	struct perch_error *(*take)(void *context, enum ring_kind kind, struct span records);
	void *context;
	/* After each tracking ring's records; or NULL. If it @was_full, later ones may be lost. */
	void (*end_tracking)(void *context, bool was_full);
};

/*
 * Gives every counter a ring: one of each kind for each CPU or, failing that, thread. Those for
 * samples get @size bytes, or for 0 a size that suits the events, or else the most that is allowed.
 */
MUST_USE struct perch_error *rings_open(struct rings *rings, const struct counters *counters,
					const struct event_list *list, uint64_t size,
					const struct notes *notes);
/* For one more @counter of the event at @index, on a whole CPU, which may have no ring yet. */
MUST_USE struct perch_error *rings_add(struct rings *rings, const struct counters *counters,
				       const struct event_list *list, size_t index,
				       const struct counter *counter);
/* The size that rings for samples must be given, for the tracking rings to be twice as large. */
uint64_t rings_size_for_more_tracking(const struct rings *rings);
void rings_release(struct rings *rings);

/* loop_wait(), which also ends when a ring wants draining. It may end before the deadline. */
MUST_USE struct perch_error *rings_wait(struct rings *rings, struct loop *loop,
					uint64_t deadline_ns);
/* Brings rings_have_ended() up to date, without waiting. */
MUST_USE struct perch_error *rings_poll(struct rings *rings);
/* Whether they follow threads, and rings_wait() has seen the last of those and their heirs end. */
bool rings_have_ended(const struct rings *rings);
bool rings_have_kind(const struct rings *rings, enum ring_kind kind);
/* Hands over what is new in the rings of @kind, each one's oldest first. */
MUST_USE struct perch_error *rings_drain(struct rings *rings, enum ring_kind kind,
					 const struct ring_reader *reader);
