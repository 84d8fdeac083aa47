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

static inline struct perch_error *make_room(struct callchain *callchain, size_t more)
{
	TRY(vec_reserve(&callchain->frames, callchain->frames.count + more));
	return vec_reserve(&callchain->addresses, callchain->frames.count + more);
}

static NEVER_INLINE struct perch_error *find_caller(struct resolver *resolver,
						    const struct process *process, uint32_t tag,
						    uint64_t address, struct recent_frame *recent)
{
	frame_id id;

	TRY(resolver_tagged_frame(resolver, process, tag, address, &id));
	*recent = (struct recent_frame){ address, tag, id };
	return NULL;
}

/* Adds the addresses from *@word up to a marker or @end, and moves *@word there. */
static ALWAYS_INLINE struct perch_error *add_callers(struct callchain *callchain,
						     struct resolver *resolver,
						     const struct process *process, uint32_t tag,
						     const unaligned_u64 **word,
						     const unaligned_u64 *end)
{
	struct recent_frame *recents = callchain->recent->frames;
	frame_id *frames = callchain->frames.items + callchain->frames.count;
	uint64_t *addresses = callchain->addresses.items + callchain->frames.count;
	const unaligned_u64 *words = *word;
	size_t i = 0;

	for (size_t count = end - words; i < count; i++) {
		uint64_t address = words[i];
		struct recent_frame *recent = &recents[recent_place(address, RECENT_FRAME_BITS)];

		if (unlikely(!recent_frame_is(recent, address, tag))) {
			if (address >= PERF_CONTEXT_MAX)
				break;
			TRY(find_caller(resolver, process, tag, address, recent));
		}
		frames[i] = recent->id;
		addresses[i] = address;
	}
	callchain->addresses.count = callchain->frames.count += i;
	*word += i;
	return NULL;
}

/*
 * The first address after each marker is where the CPU was. The others are callers: return
 * addresses or, if they are @within_calls, the byte before. Such a chain has one mode throughout.
 */
static struct perch_error *add_chain(struct callchain *callchain, struct resolver *resolver,
				     const struct sampled_address *start, const unaligned_u64 *word,
				     size_t count, bool within_calls)
{
	struct sampled_address sampled = { .process = start->process,
					   .cpumode = start->cpumode,
					   .is_return = start->is_return };

	TRY(make_room(callchain, count));
	for (const unaligned_u64 *end = word + count; word < end;) {
		if (*word >= PERF_CONTEXT_MAX) {
			sampled.cpumode = within_calls ? sampled.cpumode : cpumode_of_marker(*word);
			sampled.is_return = false;
			word++;
			continue;
		}
		uint32_t tag = resolver_address_tag(resolver, sampled);
		size_t depth = callchain->frames.count++;

		callchain->addresses.items[depth] = *word;
		callchain->frames.items[depth] = callchain->leaf.id;
		if (!recent_frame_is(&callchain->leaf, *word, tag))
			TRY(resolver_tagged_frame(resolver, sampled.process, tag, *word,
						  &callchain->frames.items[depth]));
		word++;
		TRY(add_callers(callchain, resolver, sampled.process,
				within_calls ? tag : tag | TAG_RETURN, &word, end));
	}
	return NULL;
}

static ALWAYS_INLINE struct perch_error *add_words(struct callchain *callchain,
						   struct resolver *resolver,
						   struct sampled_address sampled,
						   const unaligned_u64 *words, size_t count)
{
	return count ? add_chain(callchain, resolver, &sampled, words, count, false) : NULL;
}

/* The hardware's record of calls that have not returned: each one's source is a caller. */
static struct perch_error *add_branches(struct callchain *callchain, struct resolver *resolver,
					struct sampled_address sampled, uint64_t leaf,
					const struct branch_stack *calls)
{
	for (size_t i = 0; i <= calls->count; i++) {
		uint64_t address = i ? branch_at(calls, i - 1).from : leaf;

		TRY(add_words(callchain, resolver, sampled, &address, 1));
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
static struct perch_error *add_unwound(struct callchain *callchain, struct resolver *resolver,
				       struct sampled_address user, const unaligned_u64 *words,
				       size_t count)
{
	size_t markers = 0;

	while (markers < count && words[count - 1 - markers] == CUT_MARKER)
		markers++;
	callchain->cut = markers < CUT_CAUSES ? markers : CUT_NO_INFORMATION;
	return add_chain(callchain, resolver, &user, words, count - markers, true);
}

static struct perch_error *raise_flag(const struct unwinder *unwinder, bool *flag)
{
	if (likely(*flag))
		return NULL;
	TRY(unwinder_check_thawed(unwinder));
	*flag = true;
	return NULL;
}

/* The marker and the user addresses of a chain that the kernel found by frame pointers. */
static ALWAYS_INLINE struct perch_error *add_followed(struct callchain *callchain,
						      struct unwinder *unwinder,
						      struct sampled_address user,
						      const struct sample *sample,
						      const unaligned_u64 *words, size_t count)
{
	uint64_t caller;

	if (!sample->user_registers.abi || count < 2 || words[1] >= PERF_CONTEXT_MAX)
		return add_words(callchain, unwinder->resolver, user, words, count);
	TRY(raise_flag(unwinder, &unwinder->has_link_registers));
	TRY(add_words(callchain, unwinder->resolver, user, words, 2));
	TRY(unwinder_leaf_caller(unwinder, callchain->frames.items[callchain->frames.count - 1],
				 sample, &caller));
	if (caller && (count == 2 || caller != words[2])) {
		callchain->link_index = callchain->frames.count;
		TRY(add_words(callchain, unwinder->resolver, user, &(uint64_t){ caller - 1 }, 1));
	}
	user.is_return = true;
	return add_words(callchain, unwinder->resolver, user, words + 2, count - 2);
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

struct perch_error *callchain_resolve(struct callchain *callchain, struct unwinder *unwinder,
				      const struct process *process, const struct record *record,
				      const struct words *late_frames)
{
	const struct sample *sample = &record->sample;
	const struct attr *attr = &record->event->attr;
	const struct words *words = &sample->callchain;
	struct resolver *resolver = unwinder->resolver;
	struct sampled_address start = { .process = process, .cpumode = record_cpumode(record) };
	struct sampled_address user = { .process = process, .cpumode = PERF_RECORD_MISC_USER };

	recent_check(callchain->recent, resolver);
	callchain->frames.count = callchain->addresses.count = callchain->link_index = 0;
	callchain->lacks_callers = false;
	if (callchain_is_deferred(words)) {
		callchain->cut = late_frames ? check_depth(attr, late_frames) : CUT_NEVER_SENT;
		TRY(add_words(callchain, resolver, start, words->items, words->count - 2));
		return late_frames ? add_words(callchain, resolver, user, late_frames->items,
					       late_frames->count)
				   : NULL;
	}

	size_t inner = words_before_user(words), outer = words->count - inner;

	callchain->cut = CUT_NONE;
	TRY(add_words(callchain, resolver, start, words->items, inner));
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK ||
	    attr->sample_type & PERF_SAMPLE_STACK_USER ||
	    attr->sample_max_stack == UNWOUND_MAX_STACK)
		TRY(raise_flag(unwinder, &unwinder->has_other_chains));
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.count)
		return add_branches(callchain, resolver, user, user_ip(record), &sample->branches);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER && sample->user_registers.abi &&
	    (outer < 2 || arch_can_unwind(unwinder->arch))) {
		struct kernel_chain chain = { .is_at_limit = check_depth(attr, words) };

		if (outer > 1)
			chain.words = (struct words){ .items = words->items + inner + 1,
						      .count = outer - 1 };
		return unwinder_walk(unwinder, process, record, &chain, callchain);
	}
	callchain->cut = check_depth(attr, words);
	if (!outer)
		return NULL;
	if (attr->sample_max_stack == UNWOUND_MAX_STACK)
		return add_unwound(callchain, resolver, user, words->items + inner, outer);
	callchain->lacks_callers = outer == 2 && !callchain->cut;
	callchain->first_user = callchain->frames.count;
	return add_followed(callchain, unwinder, user, sample, words->items + inner, outer);
}

struct perch_error *callchain_splice(struct callchain *callchain, size_t at, size_t replaced,
				     frame_id frame, uint64_t address)
{
	size_t rest = callchain->frames.count - at - replaced;

	if (replaced != 1) {
		TRY(make_room(callchain, 1));
		memmove(callchain->frames.items + at + 1, callchain->frames.items + at + replaced,
			rest * sizeof(frame));
		memmove(callchain->addresses.items + at + 1,
			callchain->addresses.items + at + replaced, rest * sizeof(address));
		callchain->frames.count = callchain->addresses.count = at + 1 + rest;
	}
	callchain->frames.items[at] = frame;
	callchain->addresses.items[at] = address;
	return NULL;
}

struct perch_error *callchain_store(struct callchain *callchain, const struct frames *frames)
{
	int cpumode = -1;

	callchain->words.count = 0;
	for (size_t i = 0; i < callchain->frames.count; i++) {
		const struct frame *frame = &frames->all.items[callchain->frames.items[i]];

		if (frame->cpumode != cpumode)
			TRY(vec_push(&callchain->words, marker_of_cpumode(frame->cpumode)));
		cpumode = frame->cpumode;
		TRY(vec_push(&callchain->words,
			     callchain->addresses.items[i] -
				     (frame->is_return && cpumode == PERF_RECORD_MISC_USER)));
	}
	if (callchain->cut && cpumode != PERF_RECORD_MISC_USER)
		TRY(vec_push(&callchain->words, PERF_CONTEXT_USER));
	for (size_t i = 0; i < callchain->cut; i++)
		TRY(vec_push(&callchain->words, CUT_MARKER));
	return NULL;
}

bool callchain_can_unwind(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER &&
	       attr->sample_type & PERF_SAMPLE_REGS_USER;
}

void callchain_mark_unwound(struct attr *attr, bool keeps_registers)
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

void callchain_release(struct callchain *callchain)
{
	vec_release(&callchain->frames);
	vec_release(&callchain->addresses);
	vec_release(&callchain->words);
}
