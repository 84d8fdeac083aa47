/* unwind/step.c: applies a rule, a row or the frame pointer. */
#include "unwind/step.h"

#include "unwind/evaluate.h"

enum {
	WORD = 8
};

static bool is_small(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static bool is_plain(const struct recovery *recovery)
{
	return recovery->kind == RECOVER_SAME || (recovery->kind == RECOVER_AT_OFFSET &&
						  recovery->offset && is_small(recovery->offset));
}

struct rule rule_from_row(const struct arch *arch, const struct cfi_row *row)
{
	const struct recovery *cfa = &row->cfa, *fp = &row->columns[arch->unwind.fp];
	const struct recovery *address = &row->columns[row->return_column];

	if (address->kind == RECOVER_UNDEFINED)
		return (struct rule){ .kind = RULE_ROOT };
	if (row->is_signal_frame)
		return (struct rule){ .kind = RULE_SIGNAL_ROW };
	if (cfa->kind != RECOVER_REGISTER ||
	    (cfa->column != arch->unwind.sp && cfa->column != arch->unwind.fp) ||
	    !is_small(cfa->offset) || !is_plain(fp) || !is_plain(address) ||
	    row->return_column != arch->unwind.return_column ||
	    row->columns[arch->unwind.sp].kind != RECOVER_SAME)
		return (struct rule){ .kind = RULE_ROW };
	return (struct rule){ .kind = cfa->column == arch->unwind.sp ? RULE_FROM_SP : RULE_FROM_FP,
			      .cfa_offset = cfa->offset,
			      .fp_offset = fp->offset,
			      .return_offset = address->offset };
}

static enum step_result arrive(struct unwind_state *state, uint64_t sp, uint64_t address)
{
	unwind_set(state, state->arch->unwind.sp, sp);
	unwind_set(state, state->arch->unwind.pc, address & state->address_mask);
	return address ? STEP_DONE : STEP_ROOT;
}

/* In an epilogue, a register that has been popped is still said to be in its slot. */
static bool was_popped(const struct unwind_state *state, uint64_t slot)
{
	return slot < state->registers[state->arch->unwind.sp];
}

/* If sp is only a lower bound, the CFA comes from fp, which points at the saved fp. */
static bool find_cfa(const struct unwind_state *state, const struct rule *rule, uint64_t *cfa)
{
	bool uses_sp = rule->kind == RULE_FROM_SP && state->is_sp_exact;
	bool uses_slot = rule->kind == RULE_FROM_SP && !state->is_sp_exact;

	if (!unwind_get(state, uses_sp ? state->arch->unwind.sp : state->arch->unwind.fp, cfa))
		return false;
	*cfa += uses_slot ? -(int64_t)rule->fp_offset : rule->cfa_offset;
	return !uses_slot || rule->fp_offset;
}

ALWAYS_INLINE enum step_result step_by_rule(struct unwind_state *state, const struct rule *rule)
{
	const struct arch *arch = state->arch;
	uint64_t cfa, address, fp;

	if (!find_cfa(state, rule, &cfa) || cfa < state->registers[arch->unwind.sp])
		return STEP_FAILED;
	if (rule->return_offset && !was_popped(state, cfa + rule->return_offset)) {
		if (!unwind_read(state, cfa + rule->return_offset, WORD, &address))
			return STEP_FAILED;
	} else if (!arch_has_link_register(arch) ||
		   !unwind_get(state, arch->unwind.return_column, &address)) {
		return STEP_FAILED;
	}
	state->known &= 1ULL << arch->unwind.fp;
	if (rule->fp_offset && !was_popped(state, cfa + rule->fp_offset)) {
		if (!unwind_read(state, cfa + rule->fp_offset, WORD, &fp))
			return STEP_FAILED;
		unwind_set(state, arch->unwind.fp, fp);
	}
	state->is_sp_exact = true;
	return arrive(state, cfa, address);
}

enum step_result step_by_frame_pointer(struct unwind_state *state)
{
	const struct arch *arch = state->arch;
	uint64_t fp, caller_fp, address;

	if (!unwind_get(state, arch->unwind.fp, &fp) || fp % WORD ||
	    fp < state->registers[arch->unwind.sp] || !unwind_read(state, fp, WORD, &caller_fp) ||
	    !unwind_read(state, fp + WORD, WORD, &address) || !address)
		return STEP_FAILED;
	state->known = 0;
	unwind_set(state, arch->unwind.fp, caller_fp);
	state->is_sp_exact = !arch_has_link_register(arch);
	return arrive(state, fp + 2 * WORD, address);
}

enum step_result step_to(struct unwind_state *state, uint64_t sp, uint64_t address)
{
	state->known &= 1ULL << state->arch->unwind.fp;
	return arrive(state, sp, address);
}

static bool recover(struct unwind_state *state, const struct recovery *how, unsigned column,
		    const uint64_t *cfa, uint64_t *value)
{
	uint64_t slot = (cfa ? *cfa : 0) + how->offset;

	switch (how->kind) {
	case RECOVER_REGISTER:
		if (!unwind_get(state, how->column, value))
			return false;
		*value += how->offset;
		return true;
	case RECOVER_IS_OFFSET:
		*value = slot;
		return true;
	case RECOVER_IS_EXPRESSION:
		return unwind_evaluate(how->expression, state, cfa, value);
	case RECOVER_AT_EXPRESSION:
		if (!unwind_evaluate(how->expression, state, cfa, &slot))
			return false;
		break;
	case RECOVER_AT_OFFSET:
		break;
	default:
		return how->kind == RECOVER_SAME && unwind_get(state, column, value);
	}
	if (was_popped(state, slot) && column != state->arch->unwind.pc)
		return unwind_get(state, column, value);
	return unwind_read(state, slot, WORD, value);
}

enum step_result step_by_row(struct unwind_state *state, const struct cfi_row *row)
{
	const struct arch *arch = state->arch;
	const struct recovery *return_rule = &row->columns[row->return_column];
	uint64_t cfa, address, value;

	if (return_rule->kind == RECOVER_UNDEFINED)
		return STEP_ROOT;
	if ((return_rule->kind == RECOVER_SAME && row->return_column == arch->unwind.pc) ||
	    !recover(state, &row->cfa, 0, NULL, &cfa) ||
	    !recover(state, return_rule, row->return_column, &cfa, &address))
		return STEP_FAILED;

	struct unwind_state caller = *state;

	caller.known = 0;
	caller.is_sp_exact = true;
	for (unsigned column = 0; column < CFI_COLUMNS; column++)
		if (recover(state, &row->columns[column], column, &cfa, &value))
			unwind_set(&caller, column, value);
	/* A call overwrites the link register; an interruption does not. */
	if (!row->is_signal_frame)
		caller.known &= ~(1ULL << arch->unwind.return_column);
	if (row->columns[arch->unwind.sp].kind != RECOVER_SAME &&
	    !unwind_get(&caller, arch->unwind.sp, &cfa))
		return STEP_FAILED;
	if (cfa == state->registers[arch->unwind.sp] &&
	    address == state->registers[arch->unwind.pc])
		return STEP_FAILED;
	*state = caller;
	return arrive(state, cfa, address);
}
