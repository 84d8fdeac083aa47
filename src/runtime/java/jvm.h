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

/* When the JVM last freed things of one kind, as far as its counters show. */
struct purge {
	uint64_t count, time; /* it was no later than @time */
	bool has_count;
};

struct jvm {
	struct jvm_layout layout;
	struct runtime *runtime;
	const struct arch *arch;
	uint64_t sample_time;
	uint64_t round, round_time; /* nothing that is read in the round is older than that */
	struct purge purges[PURGE_KINDS];
	uint64_t change_time; /* of the latest purge or replacement that is known */

	struct arena arena;	       /* the copies, which outlast their places in these: */
	VEC(struct code_blob *) blobs; /* by address */
	struct map methods;	       /* by address */
	struct scanned_rule {
		const struct code_blob *blob;
		uint64_t pc;
		struct rule rule;
	} scans[JVM_SCANS];
};

/* Copies are dropped only between samples, so this bounds what one sample can add. */
static inline bool jvm_is_full(const struct jvm *jvm)
{
	return jvm->arena.total_size > 2ULL * JVM_MOST_COPIED;
}

/* Before each sample. @jvm->layout.code_high stays 0 while the JVM cannot be read. */
MUST_USE struct perch_error *jvm_begin(struct jvm *jvm, struct runtime *runtime, uint64_t time);
void jvm_drop_copies(struct jvm *jvm);
/* Sets *@copy to @size of the process's bytes, or to nothing. */
MUST_USE struct perch_error *jvm_copy(struct jvm *jvm, uint64_t address, uint64_t size,
				      struct span *copy);

/* Reads the counters, and gives a time since which nothing of that kind has been freed. */
uint64_t jvm_last_purge(struct jvm *jvm, enum purge_kind kind);

/* For what has just been read, in the place of @old; or NULL. */
struct lease lease_new(struct jvm *jvm, enum purge_kind kind, const struct lease *old);

/* Whether it stands for the sample, if what it is for cannot have changed since @time. */
static inline bool lease_holds(const struct jvm *jvm, struct lease lease, uint64_t time)
{
	return lease.start <= jvm->sample_time && time <= lease.end;
}
