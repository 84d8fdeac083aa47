#include "machine/goroutine.h"

#include "base/text.h"
#include "unwind/go.h"

/* The outermost frame so far, and the return addresses that the kernel found beyond it. */
struct climb {
	const struct goroutine_join *join;
	struct callchain *callchain;
	const struct dso_tables *tables; /* of that frame */
	size_t next;			 /* in the kernel's chain */
	bool owns_record; /* that word is sure to be the frame's own return address */
};

static const struct frame *frame_of(const struct unwinder *unwinder, frame_id id)
{
	return &unwinder->resolver->frames.all.items[id];
}

static frame_id from_top(const struct callchain *callchain, size_t below)
{
	return callchain->frames.items[callchain->frames.count - 1 - below];
}

/* In a prologue or an epilogue, the frame pointer is still or again the caller's. */
static bool points_at_own_record(const struct unwind_state *state, const struct rule *rule)
{
	uint64_t sp = state->registers[state->arch->unwind.sp], fp;

	return rule->kind == RULE_FROM_FP ||
	       (rule->fp_offset && unwind_get(state, state->arch->unwind.fp, &fp) &&
		fp == sp + rule->cfa_offset + rule->fp_offset);
}

/* Around a call of duffzero or duffcopy, x86-64 code makes an extra record just below sp. */
static bool has_extra_record(const struct unwind_state *state)
{
	uint64_t sp = state->registers[state->arch->unwind.sp], fp;

	return !arch_has_link_register(state->arch) &&
	       unwind_get(state, state->arch->unwind.fp, &fp) && fp < sp &&
	       sp - fp <= 2 * sizeof(fp);
}

/* Passes over the kernel's addresses that were unwound too. It lacks those of frameless code. */
static void pass_unwound(struct climb *climb)
{
	const struct goroutine_join *join = climb->join;
	const struct callchain *callchain = climb->callchain;
	const struct words *words = &join->chain->words;
	const struct rule *rules = join->unwinder->rules.items;
	bool has_extra = has_extra_record(join->first), is_in_chain = false;

	climb->next = 1 + has_extra;
	for (size_t i = join->first_user + 1; i < callchain->frames.count; i++) {
		const struct rule *callee = &rules[callchain->frames.items[i - 1]];

		/* Only an interrupted frame's address is not the byte before the kernel's. */
		is_in_chain =
			climb->next < words->count &&
			words->items[climb->next] - callchain->addresses.items[i] <= 1 &&
			(i > join->first_user + 1 || has_extra || callee->trust >= TRUST_GUESS ||
			 callee->kind >= RULE_ROW || points_at_own_record(join->first, callee));
		climb->next += is_in_chain;
		/* For a signal, an arm64 kernel makes a record of the link register. */
		if (callee->kind == RULE_SIGNAL_ROW && arch_has_link_register(join->first->arch))
			climb->next++;
	}
	climb->owns_record =
		is_in_chain || points_at_own_record(join->last, &rules[from_top(callchain, 0)]);
}

static struct perch_error *resolve(const struct climb *climb, uint64_t address, bool is_caller,
				   frame_id *id)
{
	struct unwinder *unwinder = climb->join->unwinder;

	TRY(resolver_frame(unwinder->resolver,
			   (struct sampled_address){ .process = climb->join->process,
						     .address = address,
						     .cpumode = PERF_RECORD_MISC_USER },
			   id));
	return unwinder_know(unwinder, *id, is_caller);
}

static struct perch_error *push(const struct climb *climb, frame_id id, uint64_t address)
{
	TRY(vec_push(&climb->callchain->frames, id));
	return vec_push(&climb->callchain->addresses, address);
}

/* The kernel passes over the caller of a function with no frame, as systemstack before Go 1.21. */
static struct perch_error *fill_gap(const struct climb *climb, frame_id outer, bool *is_filled)
{
	struct unwinder *unwinder = climb->join->unwinder;
	const struct callchain *callchain = climb->callchain;
	size_t count = callchain->frames.count;
	frame_id top = from_top(callchain, 0), id;
	frame_id inner = from_top(callchain, count > climb->join->first_user + 1);
	const struct frame *frameless = frame_of(unwinder, top);
	struct go_gap gap = { .frameless = frameless->offset,
			      .outer = frame_of(unwinder, outer)->offset };
	struct map_entry *known = NEED(map_entry(
		&unwinder->go_gaps, hash_mix(hash_mix(0, (uint64_t)outer << 32 | top), inner)));

	if (inner != top && frame_of(unwinder, inner)->dso == frameless->dso)
		gap.inner = frame_of(unwinder, inner)->offset;
	if (!known->number)
		known->number = 1 + go_fill_gap(climb->tables, unwinder->arch, &gap);
	*is_filled = known->number > 1;
	if (!*is_filled)
		return NULL;
	uint64_t address =
		callchain->addresses.items[count - 1] - gap.frameless + known->number - 1;

	TRY(resolve(climb, address, true, &id));
	return push(climb, id, address);
}

/*
 * morestack's caller has no frame yet, and its goroutine may move or go to another thread. From
 * cgocallback the frame pointers lead into C, which need not keep them.
 */
static bool ends_chain(const struct go_function *function)
{
	return function->flags & GO_WRITES_SP &&
	       (text_equals(function->name, "runtime.morestack") ||
		text_equals(function->name, "runtime.cgocallback"));
}

/* Adds the kernel's next address, if the code shows that it belongs there. */
static struct perch_error *take_next(struct climb *climb, bool *is_taken)
{
	struct unwinder *unwinder = climb->join->unwinder;
	frame_id top = from_top(climb->callchain, 0), id;
	const struct frame frame = *frame_of(unwinder, top);
	const struct rule rule = unwinder->rules.items[top];
	bool is_caller = rule.trust != TRUST_INTERRUPTS;
	uint64_t address = climb->join->chain->words.items[climb->next++] - is_caller;
	enum relation relation = RELATION_POSSIBLE;
	struct go_function function;

	*is_taken = false;
	if (!go_function_of(climb->tables, frame.offset, &function) || ends_chain(&function))
		return NULL;
	TRY(resolve(climb, address, is_caller, &id));
	const struct rule caller = unwinder->rules.items[id];

	if (frame_of(unwinder, id)->dso != frame.dso ||
	    (is_caller && caller.call <= CALL_PLANTED && caller.kind != RULE_ROOT))
		return NULL;
	if (!go_has_frame(climb->tables, frame.offset)) {
		if (is_caller)
			TRY(fill_gap(climb, id, is_taken));
	} else {
		if (is_caller)
			TRY(unwinder_relate(unwinder, id, top, &relation));
		*is_taken = relation == RELATION_CALLS ||
			    (relation == RELATION_POSSIBLE && climb->owns_record &&
			     rule.trust < TRUST_SWITCHES);
	}
	climb->owns_record = true;
	return *is_taken ? push(climb, id, address) : NULL;
}

/* The usual remedies are for C. */
static enum cut_cause cause_for_go(enum cut_cause cause)
{
	return cause == CUT_COPY_TOO_SMALL   ? CUT_GO_TOO_DEEP
	       : cause == CUT_NO_INFORMATION ? CUT_GO_NO_INFORMATION
					     : cause;
}

struct perch_error *goroutine_continue(const struct goroutine_join *join,
				       struct callchain *callchain)
{
	struct unwinder *unwinder = join->unwinder;
	const struct kernel_chain *chain = join->chain;
	struct climb climb = { .join = join, .callchain = callchain };
	const struct dso *dso = callchain->frames.count > join->first_user
					? frame_of(unwinder, from_top(callchain, 0))->dso
					: NULL;
	bool is_taken = true;

	/* The walk has loaded the tables of each binary that it met. */
	climb.tables = dso ? map_pointer(&unwinder->tables.by_dso, dso->number) : NULL;
	if (!climb.tables || !climb.tables->binary || climb.tables->go->status == GO_NOT_GO)
		return NULL;
	bool has_left = callchain->cut == CUT_OTHER_STACK || callchain->cut == CUT_COPY_TOO_SMALL ||
			callchain->cut == CUT_NOT_COPIED;

	if (!has_left || !chain->words.count || !climb.tables->go->count) {
		callchain->cut = cause_for_go(callchain->cut);
		return NULL;
	}
	TRY(unwinder_check_thawed(unwinder));
	pass_unwound(&climb);
	while (is_taken && climb.next < chain->words.count) {
		TRY(take_next(&climb, &is_taken));
		if (is_taken && unwinder->rules.items[from_top(callchain, 0)].kind == RULE_ROOT) {
			callchain->cut = CUT_NONE;
			return NULL;
		}
	}
	const struct unwind_state *last = join->last;
	bool filled_copy =
		callchain->cut == CUT_COPY_TOO_SMALL &&
		last->registers[last->arch->unwind.sp] - last->stack_start <= last->stack.size;

	if (filled_copy || (is_taken && chain->is_at_limit))
		callchain->cut = CUT_GO_TOO_DEEP;
	else if (callchain->cut != CUT_NOT_COPIED)
		callchain->cut = CUT_GO_SWITCH;
	return NULL;
}
