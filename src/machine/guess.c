#include "machine/guess.h"

#include "base/text.h"
#include "machine/frame_names.h"
#include "unwind/runtimes.h"

enum {
	WORD = 8,
	/* The ABIs align frames to this, and a return address is the second word of such a pair. */
	PAIR = 2 * WORD,
	SEARCHED_SIZE = 1024,
	/* What HotSpot's interpreter and call stub keep below their frame pointer, at least. */
	JVM_FIXED_FRAME = 8 * WORD,
	JVM_LARGEST_ARGUMENTS = 64 << 10,
};

/* How well an address fits as the current frame's return address. */
struct return_check {
	enum {
		NO_CODE,
		NO_CALL,
		WRONG_CALL, /* one that cannot lead to that frame */
		PLAUSIBLE,
		CERTAIN /* a call of that frame's very function */
	} grade;
	struct rule rule;
	const struct dso *dso;
};

static const struct dso *code_at_address(const struct guess *guess, uint64_t address)
{
	const struct mapping *mapping = resolver_mapping(guess->unwinder->resolver, guess->process,
							 PERF_RECORD_MISC_USER, address);

	return mapping && !mapping->is_data ? mapping->dso : NULL;
}

static struct perch_error *judge(const struct guess *guess, uint64_t address,
				 struct return_check *check)
{
	struct unwinder *unwinder = guess->unwinder;
	struct sampled_address sampled = { .process = guess->process,
					   .address = (address & guess->state->address_mask) - 1,
					   .cpumode = PERF_RECORD_MISC_USER };
	enum relation relation = RELATION_POSSIBLE;
	frame_id id;

	*check = (struct return_check){ .dso = code_at_address(guess, sampled.address) };
	if (!check->dso)
		return NULL;
	TRY(resolver_frame(unwinder->resolver, sampled, &id));
	TRY(unwinder_know(unwinder, id, true));
	check->rule = unwinder->rules.items[id];
	if (check->rule.kind == RULE_SIGNAL_ROW) {
		check->grade = PLAUSIBLE;
		return NULL;
	}
	if (check->rule.call == CALL_DIRECT)
		TRY(unwinder_relate(unwinder, id, guess->frame, &relation));
	check->grade = check->rule.call <= CALL_PLANTED ? NO_CALL
		       : relation == RELATION_NONE	? WRONG_CALL
		       : relation == RELATION_CALLS	? CERTAIN
							: PLAUSIBLE;
	return NULL;
}

/* A coroutine's first return address follows no call. A null frame pointer marks it too. */
static bool is_planted(const struct return_check *check, const struct unwind_state *caller)
{
	uint64_t fp;

	return check->grade == NO_CALL &&
	       (check->rule.call == CALL_PLANTED || check->rule.kind == RULE_ROOT ||
		(unwind_get(caller, caller->arch->unwind.fp, &fp) && !fp));
}

static struct perch_error *judge_step(const struct guess *guess, const struct unwind_state *caller,
				      struct return_check *check, enum step_result *step)
{
	enum rule_trust trust = guess->unwinder->rules.items[guess->frame].trust;
	bool is_sound;

	TRY(judge(guess, caller->registers[caller->arch->unwind.pc], check));
	if (trust == TRUST_INTERRUPTS)
		is_sound = check->grade != NO_CODE;
	else if (trust >= TRUST_SWITCHES) /* the other stack is full of old return addresses */
		is_sound = check->grade == CERTAIN;
	else
		is_sound = check->grade >= PLAUSIBLE || is_planted(check, caller);
	*step = is_sound ? STEP_DONE : STEP_FAILED;
	return NULL;
}

struct perch_error *guess_accept(const struct guess *guess, const struct unwind_state *caller,
				 enum step_result *step)
{
	struct return_check check;

	TRY(judge_step(guess, caller, &check, step));
	if (*step == STEP_DONE)
		*guess->state = *caller;
	return NULL;
}

/* Unlike unwind_read(), does not note a miss as the reason why the stack ends. */
static bool peek(const struct guess *guess, uint64_t address, uint64_t *value)
{
	const struct unwind_state *state = guess->state;
	uint64_t at = address - state->stack_start;

	return at < state->stack.size && state->stack.size - at >= WORD &&
	       unwind_read(guess->state, address, WORD, value);
}

struct perch_error *guess_returns_by(const struct guess *guess, uint64_t slot, bool *can)
{
	struct return_check check = {};
	uint64_t word;

	if (peek(guess, slot, &word))
		TRY(judge(guess, word, &check));
	*can = check.grade >= PLAUSIBLE;
	return NULL;
}

static struct frame *frame_of(const struct guess *guess, frame_id id)
{
	return &guess->unwinder->resolver->frames.all.items[id];
}

static bool is_generated(const struct dso *dso)
{
	return dso && dso->key.kind == DSO_JIT;
}

/*
 * By default, HotSpot's compiled methods save the frame pointer beside their return address but do
 * not set it. It then still marks the frame of the interpreter, which begins with a pointer to its
 * caller's stack, or of the stub by which libjvm calls Java; and their saved copies lie on the way.
 */
static bool skips_java_frames(const struct guess *guess, struct jit_habits *habits,
			      const struct dso *caller)
{
	const struct unwind_state *state = guess->state;
	uint64_t fp = state->registers[state->arch->unwind.fp],
		 sp = state->registers[state->arch->unwind.sp], word;
	bool is_call_stub =
		caller->key.kind == DSO_FILE && text_equals(caller->short_name, "libjvm.so");
	struct rule *rule = &guess->unwinder->rules.items[guess->frame];

	habits->is_java |= is_call_stub;
	/* Only a compiled method is this small, and both called by Java code and calling it. */
	habits->sets_frame_pointer |= fp - sp < JVM_FIXED_FRAME && is_generated(caller) &&
				      guess->callee &&
				      is_generated(frame_of(guess, *guess->callee)->dso);
	if (habits->sets_frame_pointer || rule->sets_frame_pointer ||
	    !(is_call_stub ||
	      (peek(guess, fp - WORD, &word) && word - fp - PAIR < JVM_LARGEST_ARGUMENTS)))
		return false;
	for (uint64_t at = ROUND_UP(sp, PAIR); at + PAIR + JVM_FIXED_FRAME <= fp; at += PAIR)
		if (peek(guess, at, &word) && word == fp && peek(guess, at + WORD, &word) &&
		    is_generated(code_at_address(guess, word & state->address_mask)))
			return true;
	/* Such a pair can be left from an earlier call, but a compiled caller never lacks it. */
	rule->sets_frame_pointer = guess->callee;
	return false;
}

/* @habits is NULL unless the frame's code is generated. */
static struct perch_error *follow_frame_pointer(const struct guess *guess,
						struct jit_habits *habits, enum step_result *step)
{
	struct unwind_state *state = guess->state, caller = *state;
	struct return_check check;

	if (step_by_frame_pointer(&caller) != STEP_DONE) {
		if (!state->left_the_copy) {
			state->left_the_copy = caller.left_the_copy;
			state->missed_address = caller.missed_address;
		}
		return NULL;
	}
	TRY(judge_step(guess, &caller, &check, step));
	if (*step == STEP_DONE && habits && skips_java_frames(guess, habits, check.dso))
		*step = STEP_FAILED;
	if (*step == STEP_DONE)
		*state = caller;
	return NULL;
}

/*
 * CPython lists a trampoline in a map, which has no CFI, or in a jitdump long after it has run.
 * Without a link register, each has a frame of two words, the first of which is the frame pointer
 * if it keeps one.
 */
static struct perch_error *leave_python_trampoline(const struct guess *guess,
						   struct jit_habits *habits,
						   enum step_result *step)
{
	struct unwind_state *state = guess->state;
	uint64_t sp = state->registers[state->arch->unwind.sp], fp;
	struct rule rule = { .kind = RULE_FROM_SP, .cfa_offset = PAIR, .return_offset = -WORD };

	if (arch_has_link_register(state->arch) || sp % PAIR ||
	    (unwind_get(state, state->arch->unwind.fp, &fp) && fp == sp))
		return NULL;
	if (guess->callee) {
		struct frame *callee = frame_of(guess, *guess->callee);

		if (!callee->dso || callee->dso->key.kind != DSO_FILE)
			return NULL;
		TRY(frame_look_up(callee, FRAME_SYMBOL));
		if (!callee->symbol || !runtime_is_python_evaluator(callee->symbol->name))
			return NULL;
		habits->is_python = true;
	}
	if (!habits->is_python)
		return NULL;

	struct unwind_state caller = *state;

	return step_by_rule(&caller, &rule) == STEP_DONE ? guess_accept(guess, &caller, step)
							 : NULL;
}

/* A function that has made no frame has its return address where its call left it. */
static struct perch_error *leave_frameless(const struct guess *guess, bool takes_generated,
					   enum step_result *step)
{
	struct unwind_state caller = *guess->state;
	bool is_pushed = !arch_has_link_register(caller.arch);
	struct rule rule = { .kind = RULE_FROM_SP,
			     .cfa_offset = is_pushed ? WORD : 0,
			     .return_offset = is_pushed ? -WORD : 0 };
	struct return_check check;

	if (step_by_rule(&caller, &rule) != STEP_DONE)
		return NULL;
	TRY(judge(guess, caller.registers[caller.arch->unwind.pc], &check));
	if (check.grade < PLAUSIBLE || (is_generated(check.dso) && !takes_generated))
		return NULL;
	/* A link register may as well be left from a call that the function itself made. */
	if (is_pushed || check.grade == CERTAIN ||
	    check.dso != frame_of(guess, guess->frame)->dso) {
		*guess->state = caller;
		*step = STEP_DONE;
	}
	return NULL;
}

/* For generated code that could not be read. */
static struct perch_error *leave_generated(const struct guess *guess, enum step_result *step)
{
	const struct unwind_state *state = guess->state;
	uint32_t number = frame_of(guess, guess->frame)->dso->number;

	TRY(vec_cover(&guess->unwinder->habits, number));

	struct jit_habits *habits = &guess->unwinder->habits.items[number];

	TRY(leave_python_trampoline(guess, habits, step));
	/* HotSpot aligns its frames, so this is a prologue, an epilogue or a stub that has none. */
	if (habits->is_java && !guess->callee && state->registers[state->arch->unwind.sp] % PAIR)
		TRY(leave_frameless(guess, true, step));
	if (*step == STEP_FAILED)
		TRY(follow_frame_pointer(guess, habits, step));
	return *step == STEP_FAILED && !guess->callee ? leave_frameless(guess, false, step) : NULL;
}

/*
 * The first return address above the stack pointer may be left from an earlier call. It is believed
 * only if its call is of this very function, or if it is a thread's root, which never calls twice.
 */
static struct perch_error *search_stack(const struct guess *guess, enum step_result *step)
{
	struct unwind_state *state = guess->state;
	uint64_t sp = state->registers[state->arch->unwind.sp], word;
	bool is_first = true;

	for (uint64_t at = sp | WORD; at - sp < SEARCHED_SIZE && peek(guess, at, &word);
	     at += PAIR) {
		struct return_check check;

		TRY(judge(guess, word, &check));
		if (check.grade == CERTAIN ||
		    (is_first && check.grade == PLAUSIBLE &&
		     (check.rule.kind == RULE_ROOT || check.rule.trust == TRUST_STARTS))) {
			*step = step_to(state, at + WORD, word);
			state->is_sp_exact = !arch_has_link_register(state->arch);
			return NULL;
		}
		is_first &= check.grade <= NO_CALL;
		if (!is_first && !guess->has_late_stack)
			break;
	}
	return NULL;
}

struct perch_error *guess_caller(const struct guess *guess, enum step_result *step)
{
	const struct rule rule = guess->unwinder->rules.items[guess->frame];

	*step = STEP_FAILED;
	if (rule.trust < TRUST_GUESS && rule.kind != RULE_FRAME_POINTER)
		return guess->has_late_stack ? search_stack(guess, step) : NULL;
	if (rule.trust == TRUST_STARTS) {
		*step = STEP_ROOT;
		return NULL;
	}
	if (is_generated(frame_of(guess, guess->frame)->dso))
		return leave_generated(guess, step);
	TRY(follow_frame_pointer(guess, NULL, step));
	if (rule.trust == TRUST_SWITCHES)
		return NULL;
	if (*step == STEP_FAILED && !guess->callee)
		TRY(leave_frameless(guess, false, step));
	return *step == STEP_FAILED ? search_stack(guess, step) : NULL;
}
