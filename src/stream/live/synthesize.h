/* stream/live/synthesize.h: records for what was there before the kernel began to report, from
 * /proc. */
#pragma once

#include "abi/record.h"
#include "base/hash.h"
#include "base/id_list.h"

/* Set the first two; the rest starts zeroed. */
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
/* The kernel, its modules and BPF programs. Sets *@is_hidden if their addresses are kept from us.
 */
MUST_USE struct perch_error *synthesize_kernel(struct synthesizer *synthesizer, bool *is_hidden);
/* The loaded BPF programs, given CAP_SYS_ADMIN. Ends @kernel before them, or perf has no names. */
MUST_USE struct perch_error *synthesize_bpf(struct synthesizer *synthesizer,
					    struct record_mmap *kernel);

/* If @map holds a copy of the code of @neighbour's file, where that belongs, makes it a map of it.
 */
bool synthesize_restore_file(struct record_mmap *map, const struct record_mmap *neighbour);
