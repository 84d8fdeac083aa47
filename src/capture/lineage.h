/* capture/lineage.h: which processes descend from which, by /proc. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "base/id_list.h"

/* Zeroed is empty. A process keeps the parent that it was first seen with, even once orphaned. */
struct lineage {
	struct map parent_of_pid;
};

struct descendant {
	pid_t pid;
	pid_t ancestor; /* the nearest of the ancestors that were asked about */
};

typedef VEC(struct descendant) descendant_list;

/* Adds each process that descends from one of @ancestors, and is not itself one of them. */
MUST_USE struct perch_error *lineage_find(struct lineage *lineage, const id_list *ancestors,
					  descendant_list *found);
void lineage_release(struct lineage *lineage);
