#include "profile/chain.h"

#include "profile/deferred.h"

enum {
	KERNEL_DEFAULT_MAX_STACK = 127
};

static unsigned cpumode_of_context(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static struct perch_error *make_room(struct chain *chain, size_t more)
{
	TRY(vec_reserve(&chain->frames, chain->frames.count + more));
	return vec_reserve(&chain->addresses, chain->frames.count + more);
}

/* The first address after each marker is where the CPU was; the others are return addresses. */
static struct perch_error *add_words(struct chain *chain, struct machine *machine,
				     struct place place, const unaligned_u64 *words, size_t count)
{
	TRY(make_room(chain, count));
	frame_id *frames = chain->frames.items;
	uint64_t *addresses = chain->addresses.items;
	size_t depth = chain->frames.count;

	for (size_t i = 0; i < count; i++) {
		place.address = words[i];
		if (unlikely(place.address >= PERF_CONTEXT_MAX)) {
			place.cpumode = cpumode_of_context(place.address);
			place.is_return = false;
			continue;
		}
		TRY(machine_frame(machine, place, &frames[depth]));
		addresses[depth++] = place.address;
		place.is_return = true;
	}
	chain->frames.count = chain->addresses.count = depth;
	return NULL;
}

/* The hardware's record of calls that have not returned: each one's source is a caller. */
static struct perch_error *add_branches(struct chain *chain, struct machine *machine,
					struct place place, const struct branch_stack *calls)
{
	for (size_t i = 0; i <= calls->count; i++) {
		uint64_t address = i ? branch_at(calls, i - 1).from : branch_at(calls, 0).to;

		TRY(add_words(chain, machine, place, &address, 1));
	}
	return NULL;
}

static size_t words_before_user(const struct words *words)
{
	size_t count = 0;

	while (count < words->count && words->items[count] != PERF_CONTEXT_USER)
		count++;
	return count;
}

struct perch_error *chain_build(struct chain *chain, struct machine *machine,
				const struct process *process, const struct item *item,
				const struct words *late_frames)
{
	const struct sample *sample = &item->record.sample;
	const struct attr *attr = &item->event->attr;
	const struct words *words = &sample->callchain;
	struct place start = { process, .cpumode = record_cpumode(&item->record) };
	struct place user = { process, .cpumode = PERF_RECORD_MISC_USER };
	size_t limit = attr->sample_max_stack ?: KERNEL_DEFAULT_MAX_STACK;

	chain->frames.count = chain->addresses.count = 0;
	chain->cut = CUT_NONE;
	if (chain_is_deferred(words)) {
		TRY(add_words(chain, machine, start, words->items, words->count - 2));
		if (!late_frames)
			chain->cut = CUT_NEVER_SENT;
		else if (late_frames->count == limit)
			chain->cut = CUT_DEPTH_LIMIT;
		return late_frames ? add_words(chain, machine, user, late_frames->items,
					       late_frames->count)
				   : NULL;
	}
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.count) {
		TRY(add_words(chain, machine, start, words->items, words_before_user(words)));
		return add_branches(chain, machine, user, &sample->branches);
	}
	TRY(add_words(chain, machine, start, words->items, words->count));
	if (sample->user_stack.used)
		chain->cut = CUT_NOT_UNWOUND;
	else if (chain->frames.count == limit)
		chain->cut = CUT_DEPTH_LIMIT;
	return NULL;
}

void chain_release(struct chain *chain)
{
	vec_release(&chain->frames);
	vec_release(&chain->addresses);
}
