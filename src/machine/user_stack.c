#include "machine/user_stack.h"

#include "machine/goroutine.h"
#include "machine/guess.h"
#include "machine/roots.h"

enum {
	/* As many as leave room for the kernel's frames and the other fields in one record. */
	DEPTH_LIMIT = 7000,
	/* x86-64 code may use this much below the stack pointer, where the copy starts. */
	RED_ZONE = 128,
	PREFETCHED_BYTES = 8 << 10,
	/* SVE vectors have a power of two of words. */
	FEWEST_VECTOR_WORDS = 2,
	MOST_VECTOR_WORDS = 32,
};

static bool can_unwind(const struct unwinder *unwinder, const struct sample *sample)
{
	return sample->user_registers.abi & PERF_SAMPLE_REGS_ABI_64 &&
	       arch_can_unwind(unwinder->arch);
}

/* An arm64 return address may be signed, in the bits that no user address needs. */
static uint64_t address_mask(const struct unwinder *unwinder)
{
	uint64_t mask = unwinder->resolver->user_address_mask;

	return unwinder->arch->unwind.signs_return_addresses && mask ? mask : UINT64_MAX;
}

static bool start_state(const struct unwinder *unwinder, const struct sample *sample,
			struct unwind_state *state)
{
	const struct arch *arch = unwinder->arch;
	const struct user_stack *stack = &sample->user_stack;
	uint64_t value;

	if (!can_unwind(unwinder, sample))
		return false;
	*state = (struct unwind_state){
		.arch = arch,
		.stack = { stack->copy.data, MIN(stack->used, stack->copy.size) },
		.address_mask = address_mask(unwinder),
		.is_sp_exact = true,
	};
	for (unsigned column = 0; column <= arch->unwind.pc; column++)
		if (registers_get(&sample->user_registers, arch_sampled_number(arch, column),
				  &value))
			unwind_set(state, column, value);
	if (arch->unwind.vector_length &&
	    registers_get(&sample->user_registers, arch->unwind.vector_length, &value))
		state->vector_words = value;
	return unwind_get(state, arch->unwind.pc, &value) &&
	       unwind_get(state, arch->unwind.sp, &state->stack_start);
}

/* One attempt at a stack. */
struct stack_walk {
	struct unwinder *unwinder;
	const struct process *process;
	const struct sample *sample;
	uint64_t pc;	      /* overrides the sampled register; or 0 */
	uint8_t vector_words; /* likewise */
	bool has_late_stack;  /* a precise event's, which may not match the registers */
	bool tracks_all;      /* recover all registers: slow, so only after a row has failed */

	struct unwind_state state;
	bool row_failed;
};

static bool is_simple(const struct rule *rule)
{
	return rule->kind == RULE_FROM_SP || rule->kind == RULE_FROM_FP;
}

static struct perch_error *take_row(struct stack_walk *walk, struct unwind_state *state,
				    frame_id id, bool is_caller, enum step_result *step)
{
	struct cfi_row row;

	TRY(unwinder_look_up(walk->unwinder, id, is_caller, &row));
	if (walk->unwinder->rules.items[id].kind >= RULE_FROM_SP)
		*step = step_by_row(state, &row);
	return NULL;
}

static struct perch_error *follow_rule(struct stack_walk *walk, struct unwind_state *state,
				       frame_id id, bool is_caller, enum step_result *step)
{
	const struct rule *rule = &walk->unwinder->rules.items[id];
	uint64_t result;

	*step = STEP_FAILED;
	if (is_simple(rule) &&
	    !(walk->tracks_all && state->is_sp_exact && rule->trust < TRUST_GUESS))
		*step = step_by_rule(state, rule);
	else if (rule->kind == RULE_ROOT ||
		 (rule->kind == RULE_CLONE_ROW && unwind_get(state, 0, &result) && !result))
		*step = STEP_ROOT;
	else if (rule->kind >= RULE_FROM_SP && state->is_sp_exact)
		return take_row(walk, state, id, is_caller, step);
	return NULL;
}

/* Any step other than one by a simple, trusted rule. @guess has the frame. */
static struct perch_error *take_step(struct stack_walk *walk, const struct guess *guess,
				     enum step_result *step)
{
	struct rule rule = walk->unwinder->rules.items[guess->frame];
	struct unwind_state *state = &walk->state;
	bool has_doubt = rule.trust >= TRUST_GUESS || rule.kind == RULE_FRAME_POINTER ||
			 walk->has_late_stack || walk->vector_words;

	if (!has_doubt || rule.kind == RULE_ROOT || rule.kind == RULE_NONE || rule.kind > RULE_ROW)
		return follow_rule(walk, state, guess->frame, guess->callee, step);
	TRY(unwinder_check_thawed(walk->unwinder));
	if (rule.kind != RULE_FRAME_POINTER) {
		struct unwind_state caller = *state;

		TRY(follow_rule(walk, &caller, guess->frame, guess->callee, step));
		if (*step == STEP_DONE)
			TRY(guess_accept(guess, &caller, step));
		/* A return address of 0 is a root only in a frame that is sure to be right. */
		if (*step == STEP_ROOT && guess->callee && rule.trust < TRUST_GUESS &&
		    !walk->vector_words) {
			*state = caller;
			return NULL;
		}
		if (*step == STEP_DONE)
			return NULL;
		state->left_the_copy = caller.left_the_copy;
		state->missed_address = caller.missed_address;
	}
	return guess_caller(guess, step);
}

static enum cut_cause why_stopped(const struct stack_walk *walk, const struct rule *rule)
{
	const struct unwind_state *state = &walk->state;

	if (rule->trust == TRUST_SWITCHES)
		return CUT_OTHER_STACK;
	if (rule->kind == RULE_NONE)
		return CUT_NO_BINARY;
	if (!state->stack.size)
		return CUT_NOT_COPIED;
	if (!state->left_the_copy)
		return walk->has_late_stack && rule->trust < TRUST_GUESS ? CUT_SKID
									 : CUT_NO_INFORMATION;

	bool is_near = state->missed_address - state->stack_start < LARGEST_STACK;

	if (is_near && state->stack.size == walk->sample->user_stack.copy.size)
		return CUT_COPY_TOO_SMALL;
	if (rule->kind == RULE_FRAME_POINTER || (rule->trust == TRUST_GUESS && !is_near))
		return CUT_NO_INFORMATION;
	return is_near || state->stack_start - state->missed_address <= RED_ZONE ? CUT_NOT_COPIED
										 : CUT_OTHER_STACK;
}

/* In compiled code a return address follows a call. If not, the previous step's CFI was wrong. */
static bool is_astray(const struct rule *rule)
{
	return rule->call == CALL_NONE && rule->trust == TRUST_FULL && is_simple(rule);
}

/* The callchain's last frame returns to 0, or to @planted, which follows no call. */
static struct perch_error *check_root(struct stack_walk *walk, const frame_id *planted,
				      struct callchain *callchain)
{
	struct guess guess = { .unwinder = walk->unwinder,
			       .process = walk->process,
			       .state = &walk->state,
			       .frame = callchain->frames.items[callchain->frames.count - 1] };
	bool is_root;

	TRY(unwinder_check_thawed(walk->unwinder));
	TRY(root_check(&guess, planted, &is_root));
	callchain->cut = is_root ? CUT_NONE : CUT_NO_INFORMATION;
	return NULL;
}

/*
 * Handles a return address that follows no call. It is legitimate if a signal handler returns
 * there, or if a coroutine's maker wrote it on the stack, and is then exact rather than one past a
 * call. Only the first kind has a caller. Cuts @callchain if it is neither.
 */
static NEVER_INLINE struct perch_error *meet_uncalled(struct stack_walk *walk,
						      struct sampled_address *sampled, frame_id *id,
						      struct rule *rule,
						      struct callchain *callchain)
{
	struct unwinder *unwinder = walk->unwinder;

	callchain->cut = is_astray(rule) ? CUT_NO_INFORMATION : CUT_NONE;
	if (callchain->cut || rule->kind == RULE_ROOT)
		return NULL;
	sampled->address++;
	TRY(resolver_frame(unwinder->resolver, *sampled, id));
	TRY(unwinder_know(unwinder, *id, false));
	*rule = unwinder->rules.items[*id];
	if (rule->kind == RULE_SIGNAL_ROW || rule->kind == RULE_ROOT)
		return NULL;
	*rule = (struct rule){ .kind = RULE_ROOT };
	return check_root(walk, id, callchain);
}

/* This lookup is on every step's critical path. Callers are few, so their cache fits in L1. */
static ALWAYS_INLINE struct perch_error *rule_at(struct unwinder *unwinder,
						 struct recent_callers *callers,
						 const struct sampled_address *sampled,
						 uint32_t tag, bool is_caller, frame_id *id,
						 struct rule *rule)
{
	struct recent_rule *recent =
		&callers->rules[recent_place(sampled->address, RECENT_RULE_BITS)];

	if (likely(is_caller && recent_frame_is(&recent->frame, sampled->address, tag))) {
		*id = recent->frame.id;
		*rule = recent->rule;
		return NULL;
	}
	TRY(resolver_frame(unwinder->resolver, *sampled, id));
	TRY(unwinder_know(unwinder, *id, is_caller));
	*rule = unwinder->rules.items[*id];
	if (is_caller)
		*recent = (struct recent_rule){ { sampled->address, tag, *id }, *rule };
	return NULL;
}

static NEVER_INLINE struct perch_error *ask_runtime(struct stack_walk *walk, frame_id id,
						    bool is_caller, enum step_result *step,
						    bool *is_own)
{
	struct unwinder *unwinder = walk->unwinder;
	struct unwind_state *state = &walk->state;

	TRY(vec_push(&unwinder->trail, *state));

	struct native_frame frame = { .frame = &unwinder->resolver->frames.all.items[id],
				      .pc = state->registers[state->arch->unwind.pc],
				      .is_caller = is_caller,
				      .state = &unwinder->trail.items[unwinder->trail.count - 1] };

	return unwinder->runtime->step(unwinder->runtime, &frame, state, step, is_own);
}

static struct perch_error *walk_up(struct stack_walk *walk, struct callchain *callchain)
{
	struct unwinder *unwinder = walk->unwinder;
	struct unwind_state *state = &walk->state;
	struct sampled_address sampled = { .process = walk->process,
					   .cpumode = PERF_RECORD_MISC_USER };
	bool is_careful = walk->tracks_all || walk->has_late_stack || walk->vector_words;
	uint32_t tag = resolver_address_tag(unwinder->resolver, sampled);
	bool is_caller = false;

	for (size_t depth = 0; depth < DEPTH_LIMIT; depth++) {
		enum step_result step = STEP_ROOT;
		bool is_runtime = false;
		struct rule rule;
		frame_id id;

		sampled.address = state->registers[state->arch->unwind.pc] - is_caller;
		TRY(rule_at(unwinder, callchain->recent, &sampled, tag, is_caller, &id, &rule));
		if (unlikely(unwinder->runtime_need))
			TRY(ask_runtime(walk, id, is_caller, &step, &is_runtime));
		if (unlikely(is_runtime)) {
			rule = (struct rule){ .kind = RULE_FRAME_POINTER };
		} else if (unlikely(rule.call <= CALL_PLANTED || rule.kind == RULE_SIGNAL_ROW) &&
			   is_caller) {
			TRY(meet_uncalled(walk, &sampled, &id, &rule, callchain));
			if (callchain->cut)
				return NULL;
			is_caller = false;
		}
		TRY(vec_push(&callchain->frames, id));
		TRY(vec_push(&callchain->addresses, sampled.address));
		if (likely(is_simple(&rule) && rule.trust == TRUST_FULL && !is_careful)) {
			step = step_by_rule(state, &rule);
		} else if (rule.kind != RULE_ROOT && !is_runtime) {
			struct guess guess = {
				.unwinder = unwinder,
				.process = walk->process,
				.state = state,
				.frame = id,
				.callee = is_caller ? &callchain->frames
							       .items[callchain->frames.count - 2]
						    : NULL,
				.has_late_stack = walk->has_late_stack && !depth,
			};

			TRY(take_step(walk, &guess, &step));
		}
		if (step == STEP_ROOT && !state->registers[state->arch->unwind.pc]) {
			walk->row_failed = false;
			return check_root(walk, NULL, callchain);
		}
		if (step != STEP_DONE) {
			walk->row_failed = step == STEP_FAILED && rule.kind >= RULE_ROW && depth;
			callchain->cut = step == STEP_ROOT ? CUT_NONE : why_stopped(walk, &rule);
			return NULL;
		}
		state->left_the_copy = false;
		is_caller = rule.kind != RULE_SIGNAL_ROW && rule.trust != TRUST_INTERRUPTS;
	}
	callchain->cut = CUT_COPY_TOO_SMALL;
	return NULL;
}

/* Unwinds, replacing what @callchain has beyond its first @kept frames. */
static struct perch_error *attempt(struct stack_walk *walk, size_t kept,
				   struct callchain *callchain)
{
	struct unwind_state *state = &walk->state;

	for (walk->tracks_all = walk->unwinder->runtime_need == NEEDS_REGISTERS;;
	     walk->tracks_all = true) {
		callchain->frames.count = callchain->addresses.count = kept;
		if (walk->unwinder->runtime_need)
			walk->unwinder->trail.count = 0;
		if (!start_state(walk->unwinder, walk->sample, state)) {
			callchain->cut = CUT_ARCHITECTURE;
			return NULL;
		}
		/* Inside execve(), the registers are those of a program whose stack is gone. */
		if (walk->process->may_be_in_exec && kept &&
		    !maps_find(walk->process->maps, state->registers[state->arch->unwind.pc]))
			return NULL;
		if (walk->pc)
			unwind_set(state, state->arch->unwind.pc, walk->pc);
		state->vector_words = state->vector_words ?: walk->vector_words;
		TRY(walk_up(walk, callchain));
		if (!walk->row_failed || walk->tracks_all)
			return NULL;
	}
}

/* Few PMUs give the size of a vector, so each size is tried. Only the true one leads to a root. */
static struct perch_error *try_vector_sizes(struct stack_walk *walk, size_t kept,
					    struct callchain *callchain)
{
	uint8_t first = walk->unwinder->vector_words ?: FEWEST_VECTOR_WORDS;

	TRY(unwinder_check_thawed(walk->unwinder));
	walk->vector_words = first;
	do {
		TRY(attempt(walk, kept, callchain));
		if (!callchain->cut) {
			walk->unwinder->vector_words = walk->vector_words;
			return NULL;
		}
		walk->vector_words = walk->vector_words < MOST_VECTOR_WORDS ? 2 * walk->vector_words
									    : FEWEST_VECTOR_WORDS;
	} while (walk->vector_words != first);
	/* A stack that is cut further up is likely to have the size of the last whole one. */
	walk->vector_words = walk->unwinder->vector_words;
	return attempt(walk, kept, callchain);
}

static NEVER_INLINE struct perch_error *continue_by_chain(const struct stack_walk *walk,
							  size_t kept,
							  const struct kernel_chain *chain,
							  struct callchain *callchain)
{
	struct unwind_state first;
	struct goroutine_join join = { .unwinder = walk->unwinder,
				       .process = walk->process,
				       .first = &first,
				       .last = &walk->state,
				       .first_user = kept,
				       .chain = chain };

	return start_state(walk->unwinder, walk->sample, &first)
		       ? goroutine_continue(&join, callchain)
		       : NULL;
}

/*
 * With PEBS and IBS, the kernel puts the event's ip among the registers of the interrupt, which
 * came later; only the kernel's callchain has the interrupt's ip. In newer kernels, PEBS gives all
 * of the event's registers instead, but still the later stack. So both ips are tried, and every
 * step is checked.
 */
struct perch_error *unwinder_walk(struct unwinder *unwinder, const struct process *process,
				  const struct record *record, const struct kernel_chain *chain,
				  struct callchain *callchain)
{
	const struct user_stack *stack = &record->sample.user_stack;
	size_t kept = callchain->frames.count;
	uint64_t interrupted =
		record->event->attr.precise_ip && chain->words.count ? chain->words.items[0] : 0;
	struct stack_walk walk = {
		.unwinder = unwinder,
		.process = process,
		.sample = &record->sample,
		.pc = interrupted,
		.has_late_stack = record->event->attr.precise_ip &&
				  unwinder->arch->unwind.has_late_precise_stacks &&
				  record_cpumode(record) == PERF_RECORD_MISC_USER,
	};

	/* Each step finds the next, so they would otherwise miss the cache one after another. */
	for (size_t at = 0; at < MIN(stack->used, PREFETCHED_BYTES); at += 64)
		PREFETCH(stack->copy.data + at);
	TRY(attempt(&walk, kept, callchain));
	if (interrupted && (callchain->cut == CUT_SKID ||
			    (callchain->cut && callchain->frames.count == kept + 1))) {
		walk.pc = 0;
		TRY(attempt(&walk, kept, callchain));
	}
	if (callchain->cut && walk.state.needs_vector_words && !walk.state.vector_words)
		TRY(try_vector_sizes(&walk, kept, callchain));
	return callchain->cut ? continue_by_chain(&walk, kept, chain, callchain) : NULL;
}

struct perch_error *unwinder_leaf_caller(struct unwinder *unwinder, frame_id leaf,
					 const struct sample *sample, uint64_t *address)
{
	const struct arch *arch = unwinder->arch;
	uint64_t link;

	*address = 0;
	if (!can_unwind(unwinder, sample) || !arch_has_link_register(arch) ||
	    !registers_get(&sample->user_registers,
			   arch_sampled_number(arch, arch->unwind.return_column), &link))
		return NULL;
	TRY(unwinder_know(unwinder, leaf, false));

	const struct rule *rule = &unwinder->rules.items[leaf];

	if (rule->kind == RULE_FROM_SP && !rule->return_offset)
		*address = link & address_mask(unwinder);
	return NULL;
}
