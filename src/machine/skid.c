#include "machine/skid.h"

#include "machine/frame_names.h"
#include "machine/unwinder.h"
#include "unwind/call_sites.h"

enum {
	MOST_CALLS = 4,	     /* that a thread makes between an event and its interrupt */
	UNNAMED_REACH = 256, /* bytes within which code with no name counts as one function */
};

static bool is_in_function_of(const struct frame *leaf, const struct frame *other)
{
	uint64_t offset = other->offset - other->is_return;

	if (other->dso != leaf->dso)
		return false;
	return leaf->symbol ? offset - leaf->symbol->start < leaf->symbol->size
			    : offset - leaf->offset + UNNAMED_REACH < 2 * UNNAMED_REACH;
}

static struct perch_error *calls_function_of(struct unwinder *unwinder, struct frame *caller,
					     const struct frame *leaf, bool *calls)
{
	const struct arch *arch = unwinder->arch;
	struct dso_tables *tables;

	*calls = false;
	if (!arch_can_unwind(arch) || !leaf->symbol || caller->dso != leaf->dso)
		return NULL;
	TRY(frames_look_up_one(&unwinder->resolver->frames, caller, FRAME_SYMBOL));
	if (!caller->symbol)
		return NULL;

	uint64_t key = hash_mix(hash_mix(0, (uintptr_t)caller->symbol), (uintptr_t)leaf->symbol);
	struct map_entry *known = map_find(&unwinder->callers, key);

	if (!known) {
		TRY(unwinder_check_thawed(unwinder));
		TRY(unwind_tables_of(&unwinder->tables, arch, leaf->dso, &tables));
		known = NEED(map_entry(&unwinder->callers, key));
		known->number = tables && call_is_in(tables, arch, caller->symbol, leaf->symbol);
	}
	*calls = known->number;
	return NULL;
}

struct perch_error *skid_undo(struct callchain *callchain, struct unwinder *unwinder, frame_id leaf,
			      uint64_t ip, bool *has_gap)
{
	struct frame *all = unwinder->resolver->frames.all.items;
	const frame_id *ids = callchain->frames.items;
	size_t first = 0;
	bool calls;

	/* The interrupt may have come in a system call, or the leaf's mode may be excluded. */
	while (first < callchain->frames.count && all[ids[first]].cpumode != all[leaf].cpumode)
		first++;
	if (first == callchain->frames.count)
		return NULL;

	size_t end = MIN(callchain->frames.count, first + 1 + MOST_CALLS);

	TRY(frames_look_up_one(&unwinder->resolver->frames, &all[leaf], FRAME_SYMBOL));
	for (size_t i = first; i < end; i++)
		if (is_in_function_of(&all[leaf], &all[ids[i]]))
			return callchain_splice(callchain, 0, i + 1, leaf, ip);
	/* It has returned, to the first frame's function or to one that has made calls since. */
	for (size_t i = first; i < end; i++) {
		TRY(calls_function_of(unwinder, &all[ids[i]], &all[leaf], &calls));
		if (calls)
			return callchain_splice(callchain, 0, i, leaf, ip);
	}
	*has_gap = true;
	return callchain_splice(callchain, 0, first + 1, leaf, ip);
}
