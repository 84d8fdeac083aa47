#include "profile/user_stack.h"

enum {
	/* As many as leave room for the kernel's frames and the other fields in one record. */
	DEPTH_LIMIT = 7000,
	/* A read this far above the stack pointer is taken to be in some other stack. */
	LARGEST_STACK = 8 << 20,
	/* x86-64 code may use this much below the stack pointer, where the copy starts. */
	RED_ZONE = 128,
};

bool profile_unwinds_arch(enum arch arch)
{
	return arch == ARCH_X86 || arch == ARCH_ARM64;
}

static const struct unwind_arch *arch_of(const struct unwinder *unwinder,
					 const struct sample *sample)
{
	if (!(sample->user_registers.abi & PERF_SAMPLE_REGS_ABI_64) ||
	    !profile_unwinds_arch(unwinder->arch))
		return NULL;
	return unwinder->arch == ARCH_X86 ? &unwind_x86_64 : &unwind_arm64;
}

/* An arm64 return address may be signed, in the bits that no user address needs. */
static uint64_t address_mask(const struct unwinder *unwinder)
{
	uint64_t highest = unwinder->machine->highest_user_address;

	return unwinder->arch == ARCH_ARM64 && highest ? UINT64_MAX >> __builtin_clzll(highest)
						       : UINT64_MAX;
}

static bool start_state(const struct unwinder *unwinder, const struct sample *sample,
			struct unwind_state *state)
{
	/* The kernel's number for each of DWARF's. On arm64 they are the same. */
	static const uint8_t x86_numbers[] = { 0,  3,  2,  1,  4,  5,  6,  7, 16,
					       17, 18, 19, 20, 21, 22, 23, 8 };
	const struct unwind_arch *arch = arch_of(unwinder, sample);
	const struct user_stack *stack = &sample->user_stack;
	uint64_t value;

	if (!arch)
		return false;
	*state = (struct unwind_state){
		.arch = arch,
		.stack = { stack->copy.data, MIN(stack->used, stack->copy.size) },
		.address_mask = address_mask(unwinder),
		.is_sp_exact = true,
	};
	for (unsigned column = 0; column <= arch->pc; column++)
		if (registers_get(&sample->user_registers,
				  arch == &unwind_x86_64 ? x86_numbers[column] : column, &value))
			unwind_set(state, column, value);
	return unwind_get(state, arch->pc, &value) &&
	       unwind_get(state, arch->sp, &state->stack_start);
}

static struct perch_error *look_up(struct unwinder *unwinder, const struct unwind_arch *arch,
				   frame_id id, struct row *row)
{
	const struct frames *frames = &unwinder->machine->frames;
	const struct frame *frame = &frames->all.items[id];

	TRY(vec_resize(&unwinder->rules, frames->all.count));
	unwinder->rules.items[id].kind = RULE_NONE;
	return frame->object ? unwind_tables_find(&unwinder->tables, arch, frame->object,
						  frame->offset, &unwinder->rules.items[id], row)
			     : NULL;
}

static bool needs_row(const struct rule *rule, bool tracks_all)
{
	return rule->kind == RULE_UNKNOWN || rule->kind >= (tracks_all ? RULE_FROM_SP : RULE_ROW);
}

static enum step take_step(struct unwind_state *state, const struct rule *rule,
			   const struct row *row, bool tracks_all)
{
	uint64_t result;

	if (rule->kind == RULE_FROM_SP || rule->kind == RULE_FROM_FP)
		return tracks_all && state->is_sp_exact ? step_by_row(state, row)
							: step_by_rule(state, rule);
	if (rule->kind == RULE_FRAME_POINTER)
		return step_by_frame_pointer(state);
	if (rule->kind == RULE_ROOT ||
	    (rule->kind == RULE_CLONE_ROW && unwind_get(state, 0, &result) && !result))
		return STEP_ROOT;
	return rule->kind != RULE_NONE && state->is_sp_exact ? step_by_row(state, row)
							     : STEP_FAILED;
}

static enum cut_cause why_stopped(const struct unwind_state *state, const struct rule *rule,
				  const struct user_stack *stack)
{
	if (rule->kind == RULE_NONE)
		return CUT_NO_BINARY;
	if (!state->stack.size)
		return CUT_NOT_COPIED;
	if (!state->left_the_copy)
		return CUT_NO_INFORMATION;

	bool is_near = state->missed_address - state->stack_start < LARGEST_STACK;

	if (is_near && state->stack.size == stack->copy.size)
		return CUT_COPY_TOO_SMALL;
	if (rule->kind == RULE_FRAME_POINTER)
		return CUT_NO_INFORMATION;
	return is_near || state->stack_start - state->missed_address <= RED_ZONE ? CUT_NOT_COPIED
										 : CUT_OTHER_STACK;
}

static bool is_in_code(const struct machine *machine, const struct place *place)
{
	const struct mapping *mapping =
		machine_mapping(machine, place->process, place->cpumode, place->address);

	return mapping && !mapping->is_data;
}

/* One attempt. Tracking every register is slow, and needed only where a row failed without. */
struct walk {
	struct unwind_state state;
	bool tracks_all, row_failed;
};

static struct perch_error *walk_up(struct unwinder *unwinder, struct walk *walk, struct place place,
				   const struct user_stack *stack, struct chain *chain)
{
	struct unwind_state *state = &walk->state;
	struct rule rule = { RULE_SIGNAL_ROW }; /* the first address is exact too */
	struct row row;

	for (size_t depth = 0; depth < DEPTH_LIMIT; depth++) {
		uint64_t pc = state->registers[state->arch->pc];
		frame_id id;

		place.address = pc - (rule.kind != RULE_SIGNAL_ROW);
		/* The frame pointer is a guess: the register may have held anything. */
		if (rule.kind == RULE_FRAME_POINTER && !is_in_code(unwinder->machine, &place)) {
			chain->cut = CUT_NO_INFORMATION;
			return NULL;
		}
		TRY(machine_frame(unwinder->machine, place, &id));
		if (id >= unwinder->rules.count ||
		    needs_row(&unwinder->rules.items[id], walk->tracks_all))
			TRY(look_up(unwinder, state->arch, id, &row));
		rule = unwinder->rules.items[id];
		if (rule.kind == RULE_SIGNAL_ROW) { /* nothing called it */
			place.address = pc;
			TRY(machine_frame(unwinder->machine, place, &id));
		}
		TRY(vec_push(&chain->frames, id));
		TRY(vec_push(&chain->addresses, place.address));

		enum step step = take_step(state, &rule, &row, walk->tracks_all);

		if (step != STEP_DONE) {
			walk->row_failed = step == STEP_FAILED && rule.kind >= RULE_ROW && depth;
			chain->cut =
				step == STEP_ROOT ? CUT_NONE : why_stopped(state, &rule, stack);
			return NULL;
		}
	}
	chain->cut = CUT_COPY_TOO_SMALL;
	return NULL;
}

struct perch_error *unwinder_walk(struct unwinder *unwinder, const struct process *process,
				  const struct sample *sample, struct chain *chain)
{
	struct place place = { process, .cpumode = PERF_RECORD_MISC_USER };
	size_t kernel_depth = chain->frames.count;

	for (struct walk walk = {};; walk.tracks_all = true) {
		chain->frames.count = chain->addresses.count = kernel_depth;
		if (!start_state(unwinder, sample, &walk.state)) {
			chain->cut = CUT_ARCHITECTURE;
			return NULL;
		}
		/* Inside execve(), the registers are those of a program whose stack is gone. */
		if (process->may_be_in_exec && kernel_depth &&
		    !maps_find(process->maps, walk.state.registers[walk.state.arch->pc]))
			return NULL;
		TRY(walk_up(unwinder, &walk, place, &sample->user_stack, chain));
		if (!walk.row_failed || walk.tracks_all)
			return NULL;
	}
}

struct perch_error *unwinder_leaf_caller(struct unwinder *unwinder, frame_id leaf,
					 const struct sample *sample, uint64_t *address)
{
	const struct unwind_arch *arch = arch_of(unwinder, sample);
	uint64_t link;

	*address = 0;
	if (arch != &unwind_arm64 ||
	    !registers_get(&sample->user_registers, arch->return_column, &link))
		return NULL;
	if (leaf >= unwinder->rules.count || unwinder->rules.items[leaf].kind == RULE_UNKNOWN)
		TRY(look_up(unwinder, arch, leaf, &(struct row){}));

	const struct rule *rule = &unwinder->rules.items[leaf];

	if (rule->kind == RULE_FROM_SP && !rule->return_offset)
		*address = link & address_mask(unwinder);
	return NULL;
}

void unwinder_release(struct unwinder *unwinder)
{
	unwind_tables_release(&unwinder->tables);
	vec_release(&unwinder->rules);
}
