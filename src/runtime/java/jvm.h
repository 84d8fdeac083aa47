/*
 * runtime/java/jvm.h: one JVM, and the copies of its code and methods.
 *
 * The JVM frees both and uses their addresses again, and is read later than it is sampled. So each
 * copy has a lease: the times at which it is known to have been what lay at its address.
 */
#pragma once

#include "runtime/java/layout.h"

enum {
	JVM_MOST_COPIED = 64 << 20, /* bytes; then all copies are dropped */
	JVM_SCANS = 1024
};

/* By the samples' clock. */
struct lease {
	uint64_t start, end;
};

struct jvm {
	struct jvm_layout layout;
	struct runtime *runtime;
	uint64_t sample_time;
	uint64_t round, round_time; /* nothing that is read in the round is older than that */
	uint64_t unload_count, unload_time; /* no class is known to have been unloaded later */
	bool has_unload_count;
	uint64_t change_time; /* the latest start of a lease */
	uint64_t call_stub_return;

	struct arena arena;	      /* the copies, which outlast their places in these: */
	VEC(struct code_blob *) blobs; /* by address */
	struct map methods;	      /* by address */
	struct scanned_rule {
		const struct code_blob *blob;
		uint64_t pc;
		struct rule rule;
	} scans[JVM_SCANS];
};

static inline void jvm_count_unloads(struct jvm *jvm)
{
	uint64_t count;

	if (!jvm->layout.unload_counter ||
	    !memory_read_now(jvm->layout.memory, jvm->layout.unload_counter, &count, sizeof(count)))
		return;
	if (jvm->has_unload_count && count != jvm->unload_count)
		jvm->unload_time = runtime_now(jvm->runtime);
	jvm->unload_count = count;
	jvm->has_unload_count = true;
}

/*
 * For what has just been read. It may have taken the place of a class that was never seen, or, if
 * it @is_newcomer, of something that went at an unknown time.
 */
static inline struct lease lease_new(struct jvm *jvm, bool is_newcomer)
{
	jvm_count_unloads(jvm);

	uint64_t start = is_newcomer ? runtime_now(jvm->runtime) : jvm->unload_time;

	jvm->change_time = MAX(jvm->change_time, start);
	return (struct lease){ start, jvm->round_time };
}

/* Once the JVM has ended no lease can be renewed, so a recent one stands. */
static inline bool lease_outlasts_jvm(const struct jvm *jvm, struct lease lease)
{
	return jvm->layout.memory->is_gone && jvm->unload_time <= lease.end &&
	       jvm->sample_time <= lease.end + NS_PER_SEC;
}

/* Sets *@copy to @size of the process's bytes, or to nothing. */
MUST_USE static inline struct perch_error *jvm_copy(struct jvm *jvm, uint64_t address,
						    uint64_t size, struct span *copy)
{
	const uint64_t largest = 16 << 20;

	*copy = (struct span){};
	if (!size || size > largest || jvm->arena.total_size > JVM_MOST_COPIED + largest)
		return NULL;

	void *bytes = NEED(arena_alloc(&jvm->arena, size, 1));

	if (size < CACHED_PAGE_SIZE ? memory_read(jvm->layout.memory, address, bytes, size)
				    : memory_read_now(jvm->layout.memory, address, bytes, size))
		*copy = (struct span){ bytes, size };
	return NULL;
}
