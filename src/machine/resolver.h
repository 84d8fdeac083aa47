/*
 * machine/resolver.h: turns an address into a frame, by the maps of the kernel and each process.
 *
 * A cache answers nearly always. Its key is the address and a tag, which holds all else that
 * decides the frame: the cpumode, whether it is a return address, and the layout. A layout is a
 * number for one state of an address space. A change of maps takes a new one, so old answers are
 * never found again.
 */
#pragma once

#include "machine/frames.h"
#include "machine/threads.h"
#include "symbol/jit/jit.h"

enum {
	FRAME_CACHE_BITS = 15,
	TAG_RETURN = 2,
	TAG_CPUMODE_SHIFT = 2,
	TAG_FLAG_BITS = 5
};

/* Workers write these with no lock. Half of one entry and half of another match no address. */
struct cached_frame {
	uint64_t tag_and_id; /* no tag is 0 */
	uint64_t check;	     /* the address, plus a hash of the other half */
};

#define CACHE_CHECK_FACTOR 0xd6e8feb86659fd93ULL

static inline struct cached_frame cached_frame_load(const struct cached_frame *cached)
{
	return (struct cached_frame){ __atomic_load_n(&cached->tag_and_id, __ATOMIC_RELAXED),
				      __atomic_load_n(&cached->check, __ATOMIC_RELAXED) };
}

static inline bool cached_frame_is(struct cached_frame cached, uint64_t address, uint32_t tag)
{
	return !((cached.check - cached.tag_and_id * CACHE_CHECK_FACTOR - address) |
		 (cached.tag_and_id >> 32 ^ tag));
}

/* Set symbols, prefetches_kernel, merges_unmapped, is_64_bit and jit_clock, and zero the rest. */
struct resolver {
	struct symbols *symbols;
	bool prefetches_kernel, merges_unmapped;
	bool is_64_bit;

	struct threads threads;
	struct frames frames;
	struct dso *last_mapped;
	struct mapping kernel;
	/* Modules and BPF programs, which win over the kernel's range. */
	struct maps *kernel_extras;
	uint64_t kernel_layout;
	uint64_t user_address_mask; /* of the bits that the maps so far need; or 0 */
	struct string_pool paths;
	struct map build_ids; /* by pooled path */
	struct map jits;      /* by pid, the generated code of the last program that had any */
	uint64_t time;	      /* of the sample at hand */
	struct jit_clock jit_clock;
	bool marks_gaps; /* the recorder writes MISC_MAP_GAP; its stamped maps show that */
	/* The cache's sets that hold JIT code which is replaced later, and when the first is. */
	VEC(struct cached_frame *) expiring;
	uint64_t first_expiry;
	bool caches_jit;
	uint64_t last_jit_time; /* the cache's answers for generated code may not hold before it */
	uint64_t cache_version; /* changes when answers in the cache cease to hold */
	/* Two entries share a set, the newer first. No set lies in two cache lines. */
	struct cached_frame cache[1 << FRAME_CACHE_BITS][2] __attribute__((aligned(64)));
};

void resolver_release(struct resolver *resolver);

/* Takes in the entries of a BUILD_ID section or record. */
MUST_USE struct perch_error *resolver_add_build_ids(struct resolver *resolver,
						    struct cursor entries);
/* Applies an MMAP or MMAP2 record. */
MUST_USE struct perch_error *resolver_map(struct resolver *resolver, const struct record *record);
/* Whether that would change user_address_mask, for a map in a process. */
bool resolver_widens_addresses(const struct resolver *resolver, const struct record_mmap *mmap);
/* Finds or adds the dso of the code that @process has generated since its last exec. */
MUST_USE struct perch_error *resolver_jit_dso(struct resolver *resolver,
					      const struct process *process, struct dso **dso);
/* Completes a @frame that is in a mapping of generated code, as resolver_locate() does. */
MUST_USE struct perch_error *resolver_locate_jit(struct resolver *resolver,
						 const struct process *process, struct frame *frame,
						 uint64_t *expiry);
/* Applies a FORK record. */
MUST_USE struct perch_error *resolver_fork(struct resolver *resolver, const struct record *record);
/* Applies an EXIT record. */
MUST_USE struct perch_error *resolver_exit(struct resolver *resolver, const struct record *record);
/* Finds or adds an MMAP record's dso, and maps nothing. Leaves *@dso alone if it is no file. */
MUST_USE struct perch_error *resolver_file_of(struct resolver *resolver,
					      const struct record *record, struct dso **dso);
MUST_USE struct perch_error *resolver_ksymbol(struct resolver *resolver,
					      const struct record_ksymbol *ksymbol);

/* NULL if nothing is there. */
const struct mapping *resolver_mapping(const struct resolver *resolver,
				       const struct process *process, unsigned cpumode,
				       uint64_t address);

/* An address in a sample. */
struct sampled_address {
	const struct process *process;
	uint64_t address;
	unsigned cpumode;
	bool is_return;
};

/* A tag has only the low bits of a layout, so two that far apart must not meet in the cache. */
static inline bool resolver_runs_out_of_layouts(const struct resolver *resolver)
{
	return (resolver->threads.last_layout | resolver->kernel_layout) >> (31 - TAG_FLAG_BITS);
}

void resolver_renumber_layouts(struct resolver *resolver);

/* The answer holds for samples before *@expiry. */
MUST_USE struct perch_error *resolver_locate(struct resolver *resolver,
					     const struct sampled_address *sampled,
					     struct frame *frame, uint64_t *expiry);
/* The tag of an address that is no return address. Its low bit is set, so that it is never 0. */
static inline uint32_t resolver_tag(const struct resolver *resolver, const struct process *process,
				    unsigned cpumode)
{
	uint64_t layout =
		cpumode == PERF_RECORD_MISC_KERNEL ? resolver->kernel_layout : process->layout;

	return layout << TAG_FLAG_BITS | cpumode << TAG_CPUMODE_SHIFT | 1;
}

static inline struct cached_frame *resolver_set(struct resolver *resolver, uint64_t address,
						uint32_t tag)
{
	return resolver
		->cache[(address ^ (uint64_t)tag << 32) * HASH_FACTOR >> (64 - FRAME_CACHE_BITS)];
}

/* resolver_tagged_frame() where the cache lacks the answer, which this adds. */
MUST_USE struct perch_error *resolver_find_frame(struct resolver *resolver,
						 const struct process *process, uint32_t tag,
						 uint64_t address, frame_id *id);

/* This runs for every frame of every sample, and nearly always ends in the cache. */
MUST_USE static inline struct perch_error *resolver_tagged_frame(struct resolver *resolver,
								 const struct process *process,
								 uint32_t tag, uint64_t address,
								 frame_id *id)
{
	const struct cached_frame *set = resolver_set(resolver, address, tag);
	struct cached_frame cached =
		cached_frame_load(set + !cached_frame_is(cached_frame_load(set), address, tag));

	*id = cached.tag_and_id;
	return likely(cached_frame_is(cached, address, tag))
		       ? NULL
		       : resolver_find_frame(resolver, process, tag, address, id);
}

static inline uint32_t resolver_address_tag(const struct resolver *resolver,
					    struct sampled_address sampled)
{
	return resolver_tag(resolver, sampled.process, sampled.cpumode) |
	       (sampled.is_return ? TAG_RETURN : 0);
}

MUST_USE static inline struct perch_error *resolver_frame(struct resolver *resolver,
							  struct sampled_address sampled,
							  frame_id *id)
{
	return resolver_tagged_frame(resolver, sampled.process,
				     resolver_address_tag(resolver, sampled), sampled.address, id);
}
