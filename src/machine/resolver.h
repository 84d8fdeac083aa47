/* machine/resolver.h: what is mapped where, in the kernel and in each process, as frames. */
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

/* Zero all but the fields before the gap. */
struct machine {
	struct symbols *symbols;
	bool prefetches_kernel, merges_unmapped;
	bool is_64_bit;

	struct threads threads;
	struct frames frames;
	struct object *last_mapped;
	struct mapping kernel;
	struct maps
		*kernel_extras; /* modules and BPF programs, which win over the kernel's range */
	uint64_t kernel_layout, highest_user_address;
	struct string_pool paths;
	struct map build_ids; /* by pooled path */
	struct map jits;      /* by pid, the generated code of the last program that had any */
	uint64_t time;	      /* of the sample at hand */
	struct jit_clock jit_clock;
	bool marks_gaps; /* its recorder tells when it lost maps, as one that stamps them does */
	/* The cache's sets with generated code that may be replaced, and when the first is. */
	VEC(struct cached_frame *) fleeting;
	uint64_t fleeting_expiry;
	uint64_t cache_version; /* changes when answers in the cache cease to hold */
	/* Two entries share a set, the newer first. No set lies in two cache lines. */
	struct cached_frame {
		uint64_t address;
		uint32_t tag; /* no tag is 0 */
		frame_id id;
	} cache[1 << FRAME_CACHE_BITS][2] __attribute__((aligned(32)));
};

void machine_release(struct machine *machine);

/* Takes in the entries of a BUILD_ID section or record. */
MUST_USE struct perch_error *machine_add_build_ids(struct machine *machine, struct cursor entries);
/* Applies an MMAP or MMAP2 record. */
MUST_USE struct perch_error *machine_map(struct machine *machine, const struct record *record);
/* Finds or adds the object of the code that its present program generates. */
MUST_USE struct perch_error *machine_jit_object(struct machine *machine,
						const struct process *process,
						struct object **object);
/* Completes a @frame that is in a mapping of generated code, as machine_locate() does. */
MUST_USE struct perch_error *machine_locate_jit(struct machine *machine,
						const struct process *process, struct frame *frame,
						uint64_t *expiry);
/* Applies an EXIT record. */
MUST_USE struct perch_error *machine_exit(struct machine *machine, const struct record *record);
/* See profile_file_of(). */
MUST_USE struct perch_error *machine_file_of(struct machine *machine, const struct record *record,
					     struct object **object);
MUST_USE struct perch_error *machine_ksymbol(struct machine *machine,
					     const struct record_ksymbol *ksymbol);

/* NULL if nothing is there. */
const struct mapping *machine_mapping(const struct machine *machine, const struct process *process,
				      unsigned cpumode, uint64_t address);

/* An address in a sample. */
struct place {
	const struct process *process;
	uint64_t address;
	unsigned cpumode;
	bool is_return;
};

void machine_renumber_layouts(struct machine *machine);
void machine_forget_fleeting(struct machine *machine);

/* Call it before asking for a sample's frames. */
static inline void machine_set_time(struct machine *machine, uint64_t time)
{
	machine->time = time;
	if (unlikely((machine->threads.last_layout | machine->kernel_layout) >>
		     (31 - TAG_FLAG_BITS)))
		machine_renumber_layouts(machine);
	if (unlikely(machine->fleeting.count) && time >= machine->fleeting_expiry)
		machine_forget_fleeting(machine);
}

/* The answer holds for samples before *@expiry. */
MUST_USE struct perch_error *machine_locate(struct machine *machine, const struct place *place,
					    struct frame *frame, uint64_t *expiry);
/* All that decides an address's frame: the maps' layout, the cpumode, TAG_RETURN, and a set bit. */
static inline uint32_t machine_tag(const struct machine *machine, const struct process *process,
				   unsigned cpumode)
{
	uint64_t layout =
		cpumode == PERF_RECORD_MISC_KERNEL ? machine->kernel_layout : process->layout;

	return layout << TAG_FLAG_BITS | cpumode << TAG_CPUMODE_SHIFT | 1;
}

static inline struct cached_frame *machine_set(struct machine *machine, uint64_t address,
					       uint32_t tag)
{
	return machine->cache[hash_mix(address, (uint64_t)tag << 32) >> (64 - FRAME_CACHE_BITS)];
}

/* machine_tagged_frame() where the cache lacks the answer, which this adds. */
MUST_USE struct perch_error *machine_find_frame(struct machine *machine,
						const struct process *process, uint32_t tag,
						uint64_t address, frame_id *id);

/* This runs for every frame of every sample, and nearly always ends in the cache. */
MUST_USE static inline struct perch_error *machine_tagged_frame(struct machine *machine,
								const struct process *process,
								uint32_t tag, uint64_t address,
								frame_id *id)
{
	const struct cached_frame *cached = machine_set(machine, address, tag);

	cached += (cached->address != address) | (cached->tag != tag);
	if (unlikely(cached->address != address || cached->tag != tag))
		return machine_find_frame(machine, process, tag, address, id);
	*id = cached->id;
	return NULL;
}

/* The same for addresses that are few and come often: each moves to the front of its set. */
MUST_USE static inline struct perch_error *machine_caller_frame(struct machine *machine,
								const struct process *process,
								uint32_t tag, uint64_t address,
								frame_id *id)
{
	struct cached_frame *set = machine_set(machine, address, tag);

	if (unlikely(set->address != address || set->tag != tag)) {
		struct cached_frame second = set[1];

		if (second.address != address || second.tag != tag)
			return machine_find_frame(machine, process, tag, address, id);
		set[1] = set[0];
		set[0] = second;
	}
	*id = set->id;
	return NULL;
}

static inline uint32_t machine_place_tag(const struct machine *machine, struct place place)
{
	return machine_tag(machine, place.process, place.cpumode) |
	       (place.is_return ? TAG_RETURN : 0);
}

MUST_USE static inline struct perch_error *machine_frame(struct machine *machine,
							 struct place place, frame_id *id)
{
	return machine_tagged_frame(machine, place.process, machine_place_tag(machine, place),
				    place.address, id);
}
