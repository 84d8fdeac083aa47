#include "machine/callchain.h"

#include "machine/deferred.h"
#include "machine/user_stack.h"

enum {
	KERNEL_DEFAULT_MAX_STACK = 127,
	UNWOUND_MAX_STACK = UINT16_MAX
};

/* An unwound chain ends with as many of these as its enum cut_cause. Other tools pass over them. */
#define CUT_MARKER PERF_CONTEXT_HV

static const struct {
	uint64_t marker;
	unsigned cpumode;
} contexts[] = {
	{ PERF_CONTEXT_USER, PERF_RECORD_MISC_USER },
	{ PERF_CONTEXT_KERNEL, PERF_RECORD_MISC_KERNEL },
	{ PERF_CONTEXT_HV, PERF_RECORD_MISC_HYPERVISOR },
	{ PERF_CONTEXT_GUEST_KERNEL, PERF_RECORD_MISC_GUEST_KERNEL },
	{ PERF_CONTEXT_GUEST_USER, PERF_RECORD_MISC_GUEST_USER },
};

static unsigned cpumode_of_marker(uint64_t marker)
{
	for (size_t i = 0; i < COUNT_OF(contexts); i++)
		if (contexts[i].marker == marker)
			return contexts[i].cpumode;
	return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static uint64_t marker_of_cpumode(unsigned cpumode)
{
	for (size_t i = 0; i < COUNT_OF(contexts); i++)
		if (contexts[i].cpumode == cpumode)
			return contexts[i].marker;
	return PERF_CONTEXT_GUEST;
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
	uint32_t tag = machine_place_tag(machine, place);

	for (size_t i = 0; i < count; i++) {
		uint64_t address = words[i];

		if (unlikely(address >= PERF_CONTEXT_MAX)) {
			tag = machine_tag(machine, place.process, cpumode_of_marker(address));
			continue;
		}
		TRY(machine_caller_frame(machine, place.process, tag, address, &frames[depth]));
		addresses[depth++] = address;
		tag |= TAG_RETURN;
	}
	chain->frames.count = chain->addresses.count = depth;
	return NULL;
}

/* The hardware's record of calls that have not returned: each one's source is a caller. */
static struct perch_error *add_branches(struct chain *chain, struct machine *machine,
					struct place place, uint64_t leaf,
					const struct branch_stack *calls)
{
	for (size_t i = 0; i <= calls->count; i++) {
		uint64_t address = i ? branch_at(calls, i - 1).from : leaf;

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

/* Where the thread was in user space. The last call's target is a guess: it may have jumped on. */
static uint64_t user_ip(const struct record *record)
{
	const struct words *words = &record->sample.callchain;
	size_t first = words_before_user(words) + 1;

	if (record_cpumode(record) == PERF_RECORD_MISC_USER && record->sample.ip)
		return record->sample.ip;
	return first < words->count ? words->items[first]
				    : branch_at(&record->sample.branches, 0).to;
}

/* The user addresses of an unwound chain already lie within their calls. */
static struct perch_error *add_unwound(struct chain *chain, struct machine *machine,
				       struct place user, const unaligned_u64 *words, size_t count)
{
	size_t markers = 0;

	while (markers < count && words[count - 1 - markers] == CUT_MARKER)
		markers++;
	chain->cut = markers < CUT_CAUSES ? markers : CUT_NO_INFORMATION;
	for (size_t i = 0; i < count - markers; i++)
		TRY(add_words(chain, machine, user, &words[i], 1));
	return NULL;
}

/* The marker and the user addresses of a chain that the kernel found by frame pointers. */
static struct perch_error *add_followed(struct chain *chain, struct unwinder *unwinder,
					struct place user, const struct sample *sample,
					const unaligned_u64 *words, size_t count)
{
	uint64_t caller;

	if (!sample->user_registers.abi || count < 2 || words[1] >= PERF_CONTEXT_MAX)
		return add_words(chain, unwinder->machine, user, words, count);
	unwinder->has_link_registers = true;
	TRY(add_words(chain, unwinder->machine, user, words, 2));
	TRY(unwinder_leaf_caller(unwinder, chain->frames.items[chain->frames.count - 1], sample,
				 &caller));
	if (caller && (count == 2 || caller != words[2]))
		TRY(add_words(chain, unwinder->machine, user, &(uint64_t){ caller - 1 }, 1));
	user.is_return = true;
	return add_words(chain, unwinder->machine, user, words + 2, count - 2);
}

static size_t count_addresses(const struct words *words)
{
	size_t count = 0;

	for (size_t i = 0; i < words->count; i++)
		count += words->items[i] < PERF_CONTEXT_MAX;
	return count;
}

static enum cut_cause check_depth(const struct attr *attr, const struct words *words)
{
	size_t limit = attr->sample_max_stack ?: KERNEL_DEFAULT_MAX_STACK;

	return words->count >= limit && count_addresses(words) == limit ? CUT_DEPTH_LIMIT
									: CUT_NONE;
}

static struct perch_error *count_lone_hit(struct unwinder *unwinder, frame_id id)
{
	if (unlikely(id >= unwinder->lone_hits.count))
		TRY(vec_resize(&unwinder->lone_hits, (size_t)id + 1));
	unwinder->lone_hits.items[id]++;
	return NULL;
}

struct perch_error *chain_build(struct chain *chain, struct unwinder *unwinder,
				const struct process *process, const struct item *item,
				const struct words *late_frames)
{
	const struct sample *sample = &item->record.sample;
	const struct attr *attr = &item->event->attr;
	const struct words *words = &sample->callchain;
	struct machine *machine = unwinder->machine;
	struct place start = { process, .cpumode = record_cpumode(&item->record) };
	struct place user = { process, .cpumode = PERF_RECORD_MISC_USER };

	chain->frames.count = chain->addresses.count = 0;
	chain->lacks_callers = false;
	if (chain_is_deferred(words)) {
		chain->cut = late_frames ? check_depth(attr, late_frames) : CUT_NEVER_SENT;
		TRY(add_words(chain, machine, start, words->items, words->count - 2));
		return late_frames ? add_words(chain, machine, user, late_frames->items,
					       late_frames->count)
				   : NULL;
	}

	size_t inner = words_before_user(words), outer = words->count - inner;

	chain->cut = CUT_NONE;
	TRY(add_words(chain, machine, start, words->items, inner));
	unwinder->has_other_chains |= attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK ||
				      attr->sample_type & PERF_SAMPLE_STACK_USER ||
				      attr->sample_max_stack == UNWOUND_MAX_STACK;
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.count)
		return add_branches(chain, machine, user, user_ip(&item->record),
				    &sample->branches);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER && sample->user_registers.abi &&
	    (outer < 2 || attr->precise_ip))
		return unwinder_walk(unwinder, process, item,
				     outer < 2 ? 0 : words->items[inner + 1], chain);
	chain->cut = check_depth(attr, words);
	if (!outer)
		return NULL;
	if (attr->sample_max_stack == UNWOUND_MAX_STACK)
		return add_unwound(chain, machine, user, words->items + inner, outer);
	chain->lacks_callers = outer == 2 && !chain->cut;

	size_t first = chain->frames.count;

	TRY(add_followed(chain, unwinder, user, sample, words->items + inner, outer));
	return chain->lacks_callers && chain->frames.count > first
		       ? count_lone_hit(unwinder, chain->frames.items[first])
		       : NULL;
}

struct perch_error *chain_splice(struct chain *chain, size_t at, size_t replaced, frame_id frame,
				 uint64_t address)
{
	size_t rest = chain->frames.count - at - replaced;

	if (replaced != 1) {
		TRY(make_room(chain, 1));
		memmove(chain->frames.items + at + 1, chain->frames.items + at + replaced,
			rest * sizeof(frame));
		memmove(chain->addresses.items + at + 1, chain->addresses.items + at + replaced,
			rest * sizeof(address));
		chain->frames.count = chain->addresses.count = at + 1 + rest;
	}
	chain->frames.items[at] = frame;
	chain->addresses.items[at] = address;
	return NULL;
}

struct perch_error *chain_store(struct chain *chain, const struct frames *frames)
{
	int cpumode = -1;

	chain->words.count = 0;
	for (size_t i = 0; i < chain->frames.count; i++) {
		const struct frame *frame = &frames->all.items[chain->frames.items[i]];

		if (frame->cpumode != cpumode)
			TRY(vec_push(&chain->words, marker_of_cpumode(frame->cpumode)));
		cpumode = frame->cpumode;
		TRY(vec_push(&chain->words,
			     chain->addresses.items[i] -
				     (frame->is_return && cpumode == PERF_RECORD_MISC_USER)));
	}
	if (chain->cut && cpumode != PERF_RECORD_MISC_USER)
		TRY(vec_push(&chain->words, PERF_CONTEXT_USER));
	for (size_t i = 0; i < chain->cut; i++)
		TRY(vec_push(&chain->words, CUT_MARKER));
	return NULL;
}

bool profile_can_unwind(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER &&
	       attr->sample_type & PERF_SAMPLE_REGS_USER;
}

void profile_mark_unwound(struct attr *attr, bool keeps_registers)
{
	if (!keeps_registers) {
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0;
	}
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
	attr->sample_max_stack = UNWOUND_MAX_STACK;
}

void chain_release(struct chain *chain)
{
	vec_release(&chain->frames);
	vec_release(&chain->addresses);
	vec_release(&chain->words);
}
