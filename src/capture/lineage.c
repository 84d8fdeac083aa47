/* capture/lineage.c: which processes descend from which, by /proc. */
#include "capture/lineage.h"

#include "capture/proc.h"

/* 0 if it has none, has gone or is hidden. */
static struct perch_error *parent_of(struct map *parent_of_pid, pid_t pid, pid_t *parent)
{
	const struct map_entry *known = map_find(parent_of_pid, pid);

	if (known) {
		*parent = (pid_t)known->number;
		return NULL;
	}
	TRY(proc_read_parent(pid, parent));
	NEED(map_entry(parent_of_pid, pid))->number = *parent;
	return NULL;
}

struct perch_error *lineage_find(struct map *parent_of_pid, const id_list *ancestors,
				 descendant_list *found)
{
	AUTO(vec_release) id_list present = {};

	TRY(proc_list_processes(&present));
	vec_for_each(pid, &present) {
		pid_t above = *pid;

		/* Bounded, as a pid that was reused can close a loop. */
		for (size_t steps = 0; above && steps <= parent_of_pid->entries.count &&
				       id_list_find(ancestors, above) < 0;
		     steps++)
			TRY(parent_of(parent_of_pid, above, &above));
		if (above != *pid && id_list_find(ancestors, above) >= 0)
			TRY(vec_push(found, (struct descendant){ .pid = *pid, .ancestor = above }));
	}
	return NULL;
}
