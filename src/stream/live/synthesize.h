/* stream/live/synthesize.h: records, from /proc, for what was there before sampling began. */
#pragma once

#include "abi/record.h"
#include "base/hash.h"
#include "base/id_list.h"

/* Set attr and without_maps, and zero the rest. */
struct synthesizer {
	const struct attr *attr; /* tells which records are wanted, and their trailer */
	bool without_maps;
	struct bytes records;  /* grows; the caller may empty it. Their time is 0. */
	struct map id_of_file; /* saves reading a library again for each process */
	struct arena arena;
	size_t unreadable_processes; /* whose maps we may not see */
};

void synthesizer_release(struct synthesizer *synthesizer);
MUST_USE struct perch_error *synthesize_add(struct synthesizer *synthesizer, struct record record);

/* The threads in @tids, or all for NULL, and the maps. Adds nothing if the process has gone. */
MUST_USE struct perch_error *synthesize_process(struct synthesizer *synthesizer, int pid,
						const id_list *tids);
MUST_USE struct perch_error *synthesize_cgroups(struct synthesizer *synthesizer);
/* The kernel, its modules and BPF programs. Sets *@is_hidden if we may not see their addresses. */
MUST_USE struct perch_error *synthesize_kernel(struct synthesizer *synthesizer, bool *is_hidden);
/* The loaded BPF programs, given CAP_SYS_ADMIN. Ends @kernel before them, or perf has no names. */
MUST_USE struct perch_error *synthesize_bpf(struct synthesizer *synthesizer,
					    struct record_mmap *kernel);

/* If @map is a copy of code from @neighbour's file, at its own address, makes it map that file. */
bool synthesize_restore_file(struct record_mmap *map, const struct record_mmap *neighbour);
