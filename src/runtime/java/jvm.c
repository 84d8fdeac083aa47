#include "runtime/java/jvm.h"

enum {
	LARGEST_COPY = 16 << 20
};

uint64_t jvm_last_purge(struct jvm *jvm, enum purge_kind kind)
{
	struct purge *purge = &jvm->purges[kind];
	uint64_t sum = 0, count;
	bool is_read = true;

	for (const uint64_t *counter = jvm->layout.purge_counters[kind]; *counter; counter++) {
		is_read &= memory_read_now(jvm->layout.memory, *counter, &count, sizeof(count));
		sum += count;
	}
	/* What the first reading counts may also have come after the samples that wait. */
	if (!is_read || sum != purge->count)
		purge->time = runtime_now(jvm->runtime);
	purge->has_count = *jvm->layout.purge_counters[kind];
	purge->count = sum;
	jvm->change_time = MAX(jvm->change_time, purge->time);
	return purge->time;
}

static void count_purges(struct jvm *jvm)
{
	for (int kind = 0; kind < PURGE_KINDS; kind++)
		jvm_last_purge(jvm, kind);
}

struct perch_error *jvm_begin(struct jvm *jvm, struct runtime *runtime, uint64_t time)
{
	jvm->runtime = runtime;
	jvm->arch = jvm->arch ?: arch_of_host();
	if (jvm->round != runtime->host->cache.round || jvm->round_time < (time ?: 1)) {
		jvm->round = runtime->host->cache.round;
		if (!jvm->layout.is_final) {
			TRY(jvm_layout_read(&jvm->layout, runtime));
			count_purges(jvm); /* so that a sample with no time comes after them */
		}
		jvm->round_time = MAX(runtime_now(runtime), time);
		count_purges(jvm);
	}
	if (jvm->arena.total_size > JVM_MOST_COPIED)
		jvm_drop_copies(jvm);
	jvm->sample_time = time ?: jvm->round_time;
	return NULL;
}

void jvm_drop_copies(struct jvm *jvm)
{
	vec_release(&jvm->blobs);
	map_release(&jvm->methods);
	arena_release(&jvm->arena);
	memset(jvm->scans, 0, sizeof(jvm->scans));
}

struct perch_error *jvm_copy(struct jvm *jvm, uint64_t address, uint64_t size, struct span *copy)
{
	*copy = (struct span){};
	if (!size || size > LARGEST_COPY || jvm_is_full(jvm))
		return NULL;

	void *bytes = NEED(arena_alloc(&jvm->arena, size, 1));

	/* A cached page may be older than the header that led here. */
	if (memory_read_now(jvm->layout.memory, address, bytes, size))
		*copy = (struct span){ bytes, size };
	return NULL;
}

/* Whatever had the address before, seen or not, was gone by the last purge. */
struct lease lease_new(struct jvm *jvm, enum purge_kind kind, const struct lease *old)
{
	struct lease lease = { jvm_last_purge(jvm, kind), jvm->round_time };

	/* Until version 20 a thread of its own frees code, and no counter shows that. */
	if (old && (old->end >= lease.start || (kind == PURGE_CODE && jvm->layout.version < 20)))
		jvm->change_time = lease.start = runtime_now(jvm->runtime);
	return lease;
}
