/* capture/lineage.h: which processes descend from which, by /proc. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "base/id_list.h"

struct descendant {
	pid_t pid;
	pid_t ancestor; /* the nearest of the ancestors that were asked about */
};

typedef VEC(struct descendant) descendant_list;

/*
 * Adds each process that descends from one of @ancestors, and is not itself one of them. In
 * @parent_of_pid a process keeps the parent that it was first seen with, even once orphaned.
 */
MUST_USE struct perch_error *lineage_find(struct map *parent_of_pid, const id_list *ancestors,
					  descendant_list *found);
