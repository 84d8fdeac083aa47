/*
 * runtime/java/unwind.c: a caller's frame has a known size, or a frame pointer. The innermost one
 * may be half made, so its code is scanned. A stack is full of old return addresses, so it is never
 * searched: only the few places where HotSpot keeps one are tried, and each caller is checked.
 */
#include "runtime/java/unwind.h"

#include "runtime/java/interpreter.h"
#include "runtime/java/scopes.h"
#include "unwind/scan.h"

enum {
	PAIR = 2 * JVM_WORD, /* compiled frames are aligned to this */
	ON_STACK = UINT8_MAX,
	LARGEST_ARGUMENTS = 4096,
	LARGEST_REGISTER_AREA = 16 << 10
};

/* Where code that has no frame may keep its return address and its caller's sp. */
struct handover {
	uint8_t return_register; /* or ON_STACK, at sp */
	uint8_t sp_register;
};

/* As the interpreter returns from a method, from a native one, and into code compiled by OSR. */
static const struct handover x86_exits[] = {
	{ X86_R13, X86_RBX },  { ON_STACK, X86_RBX }, { X86_RDI, X86_R11 },
	{ ON_STACK, X86_R11 }, { X86_RCX, X86_RDX },  { ON_STACK, X86_RDX },
};
static const struct handover arm64_exits[] = { { ARM64_LR, ARM64_X9 }, { ARM64_LR, ARM64_X20 } };

struct attempt {
	struct jvm *jvm;
	const struct code_blob *blob;
	struct unwind_state *state;
	uint64_t pc, sp;
	bool is_caller;
	bool may_leave_java; /* the caller may be libjvm's own code */
	enum java_step step; /* JAVA_BETWEEN_FRAMES until a way is found */
};

static bool is_open(const struct attempt *attempt)
{
	return attempt->step == JAVA_BETWEEN_FRAMES;
}

bool java_can_return_to(const struct jvm *jvm, const struct code_blob *blob, uint64_t pc)
{
	return blob->kind == BLOB_INTERPRETER || blob_is_deopt_handler(blob, pc) ||
	       scopes_describe(jvm, blob, pc) || blob_follows_call(blob, pc);
}

bool java_is_return_barrier(const struct code_blob *blob, uint64_t pc)
{
	if (blob->kind != BLOB_STUB)
		return false;

	const char *name = blob_name_at(blob, pc);

	/* With no symbols in libjvm, only the name of the whole blob is known. */
	return !strncasecmp(name, "cont", strlen("cont"))
		       ? strcasestr(name, "barrier") || strcasestr(name, "thaw")
		       : strstr(name, "(continuation") != NULL;
}

static struct rule frame_rule(uint32_t size)
{
	return (struct rule){ .kind = RULE_FROM_SP,
			      .cfa_offset = (int32_t)size,
			      .fp_offset = -PAIR,
			      .return_offset = -JVM_WORD };
}

/* RULE_NONE if no path leads from @pc to a return. */
static struct rule scan(struct jvm *jvm, const struct code_blob *blob, uint64_t pc, bool is_caller)
{
	struct scanned_rule *known = &jvm->scans[hash_mix(is_caller, pc) % JVM_SCANS];
	struct machine_code code = { .bytes = blob->code };
	struct cfi_row row;

	if (known->blob == blob && known->pc == pc)
		return known->rule;
	*known = (struct scanned_rule){ blob, pc, { .kind = RULE_NONE } };
	if (scan_row(blob->arch, &code, pc - blob->code_start - is_caller, is_caller, &row)) {
		struct rule rule = rule_from_row(blob->arch, &row);

		if (rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP)
			known->rule = rule;
	}
	return known->rule;
}

bool java_has_frame(struct jvm *jvm, const struct code_blob *blob, uint64_t pc)
{
	if ((blob->kind != BLOB_METHOD && blob->kind != BLOB_STUB) || blob_is_call_stub(blob, pc))
		return false;

	struct rule rule = scan(jvm, blob, pc, false);

	if (rule.kind == RULE_NONE)
		return blob->frame_size && pc >= blob->frame_complete;
	return rule.fp_offset && (blob->kind != BLOB_METHOD || pc >= blob->frame_complete);
}

/* Around a call that the JVM never walks through, a compiled method may push registers. */
static struct rule rule_at_call(struct jvm *jvm, const struct code_blob *blob, uint64_t pc)
{
	if (blob->kind == BLOB_METHOD && !scopes_describe(jvm, blob, pc) &&
	    !blob_is_deopt_handler(blob, pc)) {
		struct rule rule = scan(jvm, blob, pc, true);

		if (rule.kind == RULE_FROM_SP && rule.cfa_offset > (int64_t)blob->frame_size)
			return rule;
	}
	return frame_rule(blob->frame_size);
}

static bool is_in_libjvm(const struct jvm *jvm, uint64_t address)
{
	vec_for_each(segment, &jvm->runtime->binary->file->segments)
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    address - jvm->runtime->bias - segment->address < segment->file_size)
			return true;
	return false;
}

/* Whether @caller can be a frame. A guess must also lead on to another. */
static struct perch_error *check(const struct attempt *attempt, struct unwind_state caller,
				 bool is_guess, bool *is_sound)
{
	struct jvm *jvm = attempt->jvm;

	for (bool may_leave_java = attempt->may_leave_java;; is_guess = may_leave_java = false) {
		uint64_t pc = caller.registers[caller.arch->unwind.pc];
		uint64_t sp = caller.registers[caller.arch->unwind.sp];
		const struct code_blob *blob;

		TRY(blob_at(jvm, pc, &blob));
		caller.left_the_copy = false;
		if (!blob)
			*is_sound = jvm_has_code_at(jvm, pc)
					    ? !is_guess || jvm->layout.memory->is_gone
					    : may_leave_java && is_in_libjvm(jvm, pc);
		else if (blob->kind == BLOB_INTERPRETER)
			*is_sound = interpreter_frame_is_at_fp(&caller) || caller.left_the_copy;
		else
			*is_sound = java_is_return_barrier(blob, pc) ||
				    (java_can_return_to(jvm, blob, pc) &&
				     (sp % PAIR == 0 || !scopes_describe(jvm, blob, pc)));
		if (!*is_sound || !is_guess || !blob || blob->kind != BLOB_METHOD)
			return NULL;

		struct rule rule = rule_at_call(jvm, blob, pc);

		if (step_by_rule(&caller, &rule) != STEP_DONE) {
			*is_sound = caller.left_the_copy;
			return NULL;
		}
	}
}

static struct perch_error *try_state(struct attempt *attempt, const struct unwind_state *caller,
				     bool is_guess)
{
	uint64_t sp = caller->registers[caller->arch->unwind.sp];
	bool is_sound = false;

	/* Only the innermost frame can be empty. */
	if (sp >= attempt->sp + attempt->is_caller)
		TRY(check(attempt, *caller, is_guess, &is_sound));
	if (is_sound) {
		*attempt->state = *caller;
		attempt->state->is_sp_exact = true;
		attempt->step = JAVA_STEPPED;
	}
	return NULL;
}

static struct perch_error *try_rule(struct attempt *attempt, struct rule rule, bool is_guess)
{
	if (!is_open(attempt) || rule.kind == RULE_NONE)
		return NULL;

	struct unwind_state caller = *attempt->state;

	caller.left_the_copy = false;
	if (step_by_rule(&caller, &rule) == STEP_DONE)
		return try_state(attempt, &caller, is_guess);
	if (caller.left_the_copy && !is_guess && rule.kind == RULE_FROM_SP) {
		attempt->state->missed_address = caller.missed_address;
		attempt->step = JAVA_NOT_COPIED;
	}
	return NULL;
}

static struct perch_error *try_handover(struct attempt *attempt, struct handover how)
{
	struct unwind_state caller = *attempt->state;
	uint64_t pc, sp;

	if (!is_open(attempt) || !unwind_get(&caller, how.sp_register, &sp) ||
	    sp - attempt->sp > LARGEST_REGISTER_AREA ||
	    !(how.return_register == ON_STACK ? unwind_read(&caller, attempt->sp, JVM_WORD, &pc)
					      : unwind_get(&caller, how.return_register, &pc)))
		return NULL;
	step_to(&caller, sp, pc);
	return try_state(attempt, &caller, true);
}

/* The return address is where the call left it, under @pushed words. */
static struct perch_error *try_frameless(struct attempt *attempt, int pushed)
{
	const struct code_blob *blob = attempt->blob;
	bool has_link = arch_has_link_register(attempt->state->arch);
	uint64_t link;

	/* The link register may be left from a call that this code made. */
	if (has_link && unwind_get(attempt->state, ARM64_LR, &link) &&
	    link - blob->code_start < blob->code.size && !blob_is_call_stub(blob, attempt->pc) &&
	    blob_part_at(blob, link) == blob_part_at(blob, attempt->pc))
		return NULL;
	return try_rule(
		attempt,
		(struct rule){ .kind = RULE_FROM_SP,
			       .cfa_offset = (has_link ? 2 * pushed : pushed + 1) * JVM_WORD,
			       .return_offset = has_link ? 0 : -JVM_WORD },
		true);
}

static struct perch_error *try_frame_pointer(struct attempt *attempt)
{
	struct unwind_state caller = *attempt->state;

	/* The register may still be that of an outer frame. */
	if (!is_open(attempt) || interpreter_frame_is_at_fp(&caller) ||
	    step_by_frame_pointer(&caller) != STEP_DONE)
		return NULL;
	caller.is_sp_exact = true; /* HotSpot keeps the pair at the top of a frame */
	return try_state(attempt, &caller, true);
}

/* Whether the frame pointer leads to a copy of the link register, and so is this frame's own. */
static bool has_saved_link(struct unwind_state state)
{
	uint64_t link, fp, saved;

	return arch_has_link_register(state.arch) && unwind_get(&state, ARM64_LR, &link) &&
	       unwind_get(&state, state.arch->unwind.fp, &fp) &&
	       unwind_read(&state, fp + JVM_WORD, JVM_WORD, &saved) && saved == link;
}

/*
 * To find the handler of an exception, x86-64 code leaves the frame, and calls the JVM with the
 * return address on top of the stack, or under a word of padding. @size includes that address.
 */
static struct perch_error *leave_thrower(struct attempt *attempt, int32_t size)
{
	for (int32_t padding = 0;
	     padding <= JVM_WORD && !arch_has_link_register(attempt->state->arch);
	     padding += JVM_WORD)
		TRY(try_rule(attempt,
			     (struct rule){ .kind = RULE_FROM_SP,
					    .cfa_offset = size + padding,
					    .return_offset = -size },
			     true));
	return NULL;
}

/* For code that was entered as the interpreter is, such as its entry that computes sqrt at once. */
static struct perch_error *leave_for_sender(struct attempt *attempt)
{
	const struct arch *arch = attempt->state->arch;
	uint8_t link = arch_has_link_register(arch) ? ARM64_LR : ON_STACK;

	return try_handover(attempt, (struct handover){ link, interpreter_sender_register(
								      attempt->jvm, arch) });
}

/*
 * An x86-64 adapter notes its caller's sp in r13, pops the return address into rax, makes room for
 * arguments and pushes it again. The next of those instructions shows how far it has got.
 */
static struct perch_error *leave_x86_adapter(struct attempt *attempt)
{
	struct machine_code code = { .bytes = attempt->blob->code };
	uint64_t start = attempt->pc - attempt->blob->code_start;
	struct shape shape;

#define IS(at, bytes) \
	code_has(&code, at, (struct span){ (const uint8_t *)(bytes), sizeof(bytes) - 1 })
	if (IS(start - 1, "\x58\x4c\x8b\xec")) /* pop %rax; mov %rsp, %r13 */
		return try_handover(attempt, (struct handover){ X86_RAX, X86_SP });
	for (uint64_t at = start; at - start < LARGEST_ARGUMENTS; at += shape.size) {
		shape = shape_at(&arch_x86_64, &code, at);

		bool is_in_rax = IS(at, "\x50") || IS(at, "\x48\x89\x04\x24"); /* push, or store */

		if (is_in_rax || (shape.flow == FLOW_JUMP && shape_is_indirect(shape))) {
			TRY(try_handover(attempt, (struct handover){ is_in_rax ? X86_RAX : ON_STACK,
								     X86_R13 }));
			/* On the way to compiled code, r13 may be used to move arguments. */
			return try_frameless(attempt, 0);
		}
		if (!shape.size || IS(at, "\x49\x8b\xe5")) /* mov %r13, %rsp, after patching */
			break;
		if (shape.flow == FLOW_JUMP || IS(at, "\x58") || IS(at, "\x4c\x8b\xec") ||
		    IS(at, "\x4c\x8d\x6c\x24")) /* lea N(%rsp), %r13 */
			return try_frameless(attempt, 0);
	}
#undef IS
	return NULL;
}

/*
 * To have its caller patched, an x86-64 adapter calls the JVM under an area of saved registers
 * whose size depends on the CPU. One of them is the sp that it came with, which is just above.
 */
static struct perch_error *leave_patching_adapter(struct attempt *attempt)
{
	const uint64_t reach = 40 * JVM_WORD;
	struct unwind_state caller = *attempt->state;
	uint64_t word, pc;

	for (uint64_t at = attempt->sp; is_open(attempt) && at - attempt->sp < LARGEST_ARGUMENTS &&
					unwind_read(&caller, at, JVM_WORD, &word);
	     at += JVM_WORD) {
		uint64_t saved_rax;

		if (word - at > reach || !unwind_read(&caller, word, JVM_WORD, &pc) ||
		    !unwind_read(&caller, word - 4 * JVM_WORD, JVM_WORD, &saved_rax) ||
		    saved_rax != pc)
			continue;
		step_to(&caller, word + JVM_WORD, pc);
		TRY(try_state(attempt, &caller, true));
	}
	return NULL;
}

static struct perch_error *leave_adapter(struct attempt *attempt)
{
	if (!arch_has_link_register(attempt->state->arch)) {
		if (!attempt->is_caller)
			TRY(leave_x86_adapter(attempt));
		return leave_patching_adapter(attempt);
	}
	if (!attempt->is_caller) {
		TRY(leave_for_sender(attempt));
		TRY(try_frameless(attempt, 0));
	}
	return try_frame_pointer(attempt);
}

static struct perch_error *leave_interpreter(struct attempt *attempt)
{
	struct unwind_state caller = *attempt->state;
	bool is_x86 = !arch_has_link_register(caller.arch);
	struct interpreted_frame frame;

	TRY(interpreter_frame(attempt->jvm, attempt->blob, &caller, attempt->is_caller, &frame));
	if (frame.status == FRAME_FOUND) {
		step_to(&caller, frame.caller_sp, frame.return_address);
		unwind_set(&caller, caller.arch->unwind.fp, frame.caller_fp);
		return try_state(attempt, &caller, !frame.method && !attempt->is_caller);
	}
	for (size_t i = 0; i < (is_x86 ? COUNT_OF(x86_exits) : COUNT_OF(arm64_exits)); i++)
		if (!attempt->is_caller)
			TRY(try_handover(attempt, is_x86 ? x86_exits[i] : arm64_exits[i]));
	if (!attempt->is_caller)
		TRY(leave_for_sender(attempt));
	if (strstr(blob_name_at(attempt->blob, attempt->pc), "exception handling"))
		TRY(leave_thrower(attempt, PAIR));
	if (is_open(attempt) && frame.status == FRAME_NOT_COPIED) {
		attempt->state->missed_address = caller.missed_address;
		attempt->step = JAVA_NOT_COPIED;
	}
	return NULL;
}

/* For compiled methods and stubs. */
static struct perch_error *leave_code(struct attempt *attempt)
{
	const struct code_blob *blob = attempt->blob;
	bool is_method = blob->kind == BLOB_METHOD;
	bool is_whole =
		blob->frame_size && (attempt->is_caller || attempt->pc >= blob->frame_complete);

	if (is_whole && attempt->is_caller)
		TRY(try_rule(attempt, rule_at_call(attempt->jvm, blob, attempt->pc), !is_method));
	if (!is_open(attempt))
		return NULL;
	attempt->may_leave_java = !is_method;
	TRY(try_rule(attempt, scan(attempt->jvm, blob, attempt->pc, attempt->is_caller),
		     !is_method));
	attempt->may_leave_java = false;
	if (is_whole && !attempt->is_caller)
		TRY(try_rule(attempt, frame_rule(blob->frame_size), !is_method));
	if (has_saved_link(*attempt->state))
		TRY(try_frame_pointer(attempt));
	for (int pushed = 0; !attempt->is_caller && pushed < 2; pushed++)
		TRY(try_frameless(attempt, pushed));
	if (!is_whole && blob->frame_size) {
		struct rule unsaved = frame_rule(blob->frame_size);

		unsaved.fp_offset = 0;
		TRY(try_rule(attempt, unsaved, true));
	}

	const char *name = blob_name_at(blob, attempt->pc);

	/* On x86-64 it has one more word under its return address. */
	if (strstr(name, "entry_barrier"))
		TRY(try_rule(attempt,
			     (struct rule){ .kind = RULE_FROM_FP,
					    .cfa_offset = PAIR + JVM_WORD,
					    .fp_offset = -PAIR - JVM_WORD,
					    .return_offset = -JVM_WORD },
			     true));
	if (strstr(name, "unwind_exception") || strcasestr(name, "forward"))
		TRY(leave_thrower(attempt, JVM_WORD));
	return try_frame_pointer(attempt);
}

/* The stubs by which C calls Java keep a frame pointer. */
static enum java_step leave_java(struct unwind_state *state)
{
	if (step_by_frame_pointer(state) != STEP_DONE)
		return state->left_the_copy ? JAVA_NOT_COPIED : JAVA_BETWEEN_FRAMES;
	state->is_sp_exact = true;
	return JAVA_STEPPED;
}

struct perch_error *java_step(struct jvm *jvm, const struct code_blob *blob,
			      struct unwind_state *state, bool is_caller, enum java_step *step)
{
	struct attempt attempt = { .jvm = jvm,
				   .blob = blob,
				   .state = state,
				   .pc = state->registers[state->arch->unwind.pc],
				   .sp = state->registers[state->arch->unwind.sp],
				   .is_caller = is_caller,
				   .step = JAVA_BETWEEN_FRAMES };

	if (java_is_return_barrier(blob, attempt.pc))
		attempt.step = JAVA_PARKED;
	else if (attempt.pc == jvm->layout.call_stub_return ||
		 (blob->kind == BLOB_UPCALL &&
		  (is_caller || scan(jvm, blob, attempt.pc, false).kind == RULE_FROM_FP)))
		attempt.step = leave_java(state);
	else if (blob->kind == BLOB_INTERPRETER)
		TRY(leave_interpreter(&attempt));
	else if (!is_caller && blob_is_call_stub(blob, attempt.pc))
		TRY(try_frameless(&attempt, 0));
	else if (blob->kind == BLOB_METHOD || blob->kind == BLOB_STUB)
		TRY(leave_code(&attempt));
	else if (blob->kind == BLOB_ADAPTER)
		TRY(leave_adapter(&attempt));
	else if (!is_caller)
		TRY(try_frameless(&attempt, 0));

	uint64_t frame_end = attempt.sp + MAX(blob->frame_size, JVM_WORD);

	if (is_open(&attempt) && frame_end - state->stack_start > state->stack.size) {
		state->missed_address = frame_end;
		attempt.step = JAVA_NOT_COPIED;
	}
	*step = attempt.step;
	return NULL;
}
