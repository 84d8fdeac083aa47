#include "runtime/java/interpreter.h"

#include "base/text.h"

/* In bytes from the frame pointer. The JVM exports only some of these. */
enum {
	RETURN_ADDRESS = 8,
	SENDER_SP = -8,
	LAST_SP = -16, /* 0 unless the frame is calling a Java method */
	METHOD = -24,
	X86_BYTECODE = -64,
	ARM64_BYTECODE = -72,
	/* A method has at most 65,535 locals, and as many operands. */
	LARGEST_AREA = 1 << 20,
};

static bool is_x86(const struct unwind_state *state)
{
	return state->arch == &arch_x86_64;
}

static int bytecode_slot(const struct unwind_state *state)
{
	return is_x86(state) ? X86_BYTECODE : ARM64_BYTECODE;
}

static uint64_t value_of(const struct unwind_state *state, unsigned column)
{
	uint64_t value;

	return unwind_get(state, column, &value) ? value : 0;
}

static uint64_t word_at(struct unwind_state *state, uint64_t address)
{
	uint64_t value;

	return unwind_read(state, address, JVM_WORD, &value) ? value : 0;
}

unsigned interpreter_sender_register(const struct jvm *jvm, const struct arch *arch)
{
	if (arch == &arch_x86_64)
		return X86_R13;
	return jvm->layout.version < 20 ? ARM64_X13 : ARM64_X19;
}

bool interpreter_frame_is_at_fp(struct unwind_state *state)
{
	uint64_t fp = value_of(state, state->arch->unwind.fp);
	uint64_t sp = value_of(state, state->arch->unwind.sp);

	if (fp % JVM_WORD || fp + bytecode_slot(state) - sp > LARGEST_AREA)
		return false;

	uint64_t method = word_at(state, fp + METHOD);
	/* On arm64, a frame may lie in the unused part of an interpreted caller's operand stack. */
	uint64_t overlap = is_x86(state) ? 0 : LARGEST_AREA;

	return word_at(state, fp + SENDER_SP) - fp + overlap < LARGEST_AREA + overlap && method &&
	       method % JVM_WORD == 0 && word_at(state, fp + RETURN_ADDRESS);
}

static void leave_by_fp(struct unwind_state *state, struct interpreted_frame *frame)
{
	uint64_t fp = value_of(state, state->arch->unwind.fp);

	frame->caller_fp = word_at(state, fp);
	frame->return_address = word_at(state, fp + RETURN_ADDRESS);
	frame->caller_sp = MAX(word_at(state, fp + SENDER_SP), fp + RETURN_ADDRESS + JVM_WORD);
}

/* The address of the first of these bytes in @part; or 0. */
static uint64_t find_code(const struct code_blob *blob, const struct blob_part *part,
			  const char *bytes)
{
	struct cursor c = cursor_at(blob->code, part->start - blob->code_start, false);
	struct span code = cursor_span(&c, part->end - part->start);
	const uint8_t *at = code.size ? memmem(code.data, code.size, bytes, strlen(bytes)) : NULL;

	return at ? part->start + (at - code.data) : 0;
}

/* The entry pops the return address, pushes the locals, and then the frame word by word. */
static bool enters_on_x86(const struct code_blob *blob, const struct blob_part *part,
			  struct unwind_state *state, struct interpreted_frame *frame)
{
	uint64_t pop = find_code(blob, part, "\x58\x4c\x8d\x74"); /* pop %rax; lea ..., %r14 */
	/* push %rax; push %rbp; mov %rsp, %rbp; push %r13 */
	uint64_t push = find_code(blob, part, "\x50\x55\x48\x8b\xec\x41\x55");
	uint64_t pc = value_of(state, state->arch->unwind.pc), sp = value_of(state, X86_SP);

	if (!pop || !push)
		return false;
	if (pc <= pop || pc == push + 1 || pc == push + 2)
		frame->return_address = word_at(state, pc == push + 2 ? sp + JVM_WORD : sp);
	else if (pc <= push)
		frame->return_address = value_of(state, X86_RAX);
	else if (frame->caller_fp - sp >= -X86_BYTECODE)
		return false;
	else if (frame->caller_fp != sp)
		leave_by_fp(state, frame);
	else
		*frame =
			(struct interpreted_frame){ .caller_fp = word_at(state, sp),
						    .return_address = word_at(state, sp + JVM_WORD),
						    .caller_sp = frame->caller_sp };
	return true;
}

/* The entry stores most of the frame, sets the frame pointer, and soon stores the caller's sp. */
static bool enters_on_arm64(const struct code_blob *blob, const struct blob_part *part,
			    struct unwind_state *state, struct interpreted_frame *frame)
{
	const uint32_t sets_fp = 0x910003fd, immediate = 0xfff << 10; /* add x29, sp, #N */
	const uint64_t size = 4, rest_of_frame = 8 * size;
	struct cursor c = cursor_at(blob->code, part->start - blob->code_start, false);
	uint64_t pc = value_of(state, state->arch->unwind.pc), at = part->start;

	for (uint32_t word; at < part->end; at += size)
		if (word = cursor_u32(&c), (word & ~immediate) == sets_fp && word & immediate)
			break;
	if (at >= part->end || pc > at + rest_of_frame)
		return false;
	frame->return_address = value_of(state, ARM64_LR);
	frame->caller_sp = MAX(frame->caller_sp, value_of(state, state->arch->unwind.sp));
	if (pc > at)
		frame->caller_fp = word_at(state, frame->caller_fp);
	return true;
}

/* Elsewhere, a frame that is calling Java is a caller's, so the code's own has been left. */
static bool is_around_call(const struct blob_part *part)
{
	return strstr(part->name, "invoke") || strstr(part->name, " entry points");
}

struct perch_error *interpreter_frame(struct jvm *jvm, const struct code_blob *blob,
				      struct unwind_state *state, bool is_caller,
				      struct interpreted_frame *frame)
{
	const struct arch *arch = state->arch;
	const struct blob_part *part = blob_part_at(blob, value_of(state, arch->unwind.pc));
	uint64_t fp = value_of(state, arch->unwind.fp);

	*frame = (struct interpreted_frame){
		.caller_fp = fp,
		.caller_sp = value_of(state, interpreter_sender_register(jvm, arch)),
	};
	if (!part)
		return NULL;
	if (!is_caller && text_after(part->name, "method entry point") &&
	    (is_x86(state) ? enters_on_x86 : enters_on_arm64)(blob, part, state, frame)) {
		frame->status = FRAME_FOUND;
		return java_method_at(jvm, value_of(state, is_x86(state) ? X86_RBX : ARM64_X12),
				      UINT64_MAX, &frame->method);
	}
	state->left_the_copy = false;
	if (!interpreter_frame_is_at_fp(state)) {
		frame->status = state->left_the_copy ? FRAME_NOT_COPIED : FRAME_NONE;
		return NULL;
	}
	if (word_at(state, fp + LAST_SP) && !is_around_call(part))
		return NULL;
	TRY(java_method_at(jvm, word_at(state, fp + METHOD), UINT64_MAX, &frame->method));
	frame->status = FRAME_FOUND;
	leave_by_fp(state, frame);
	if (!frame->method)
		return NULL;

	/* The frame's copy of the bytecode pointer is brought up to date only for calls. */
	uint64_t saved = word_at(state, fp + bytecode_slot(state));
	uint64_t live = is_caller ? 0 : value_of(state, is_x86(state) ? X86_R13 : ARM64_X22);
	const struct java_method *method = frame->method;

	frame->index = (live - method->code < method->code_size ? live : saved) - method->code;
	if (method->code_size ? saved - method->code >= method->code_size
			      : saved && saved != method->code)
		frame->method = NULL;
	return NULL;
}
