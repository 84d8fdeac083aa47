/* runtime/java/java.c: unwinds and names the frames of HotSpot's generated code. */
#include "base/text.h"
#include "runtime/java/interpreter.h"
#include "runtime/java/scopes.h"
#include "runtime/java/unwind.h"

enum gap {
	GAP_NONE,
	GAP_REPLACED,
	GAP_ENDED,
	GAP_BEHIND,
	GAP_BETWEEN_FRAMES,
	GAP_PARKED,
	GAP_NO_FRAME_POINTER,
	GAP_NEEDS_COPY,
};

static const struct {
	const char *label, *explanation;
} gaps[] = {
	[GAP_REPLACED] = { "Java code replaced",
			   "the JVM may have freed code or unloaded classes between the sample and "
			   "the moment when perch read them" },
	[GAP_ENDED] = { "JVM ended",
			"the JVM ended before perch could read the code that they ran" },
	[GAP_BEHIND] = { "perch fell behind",
			 "perch got to these samples so late that the JVM had ended, or may have "
			 "replaced their code; record with a lower -F" },
	[GAP_BETWEEN_FRAMES] = { "between Java frames",
				 "the JVM was rewriting the stack, as it does to throw an "
				 "exception "
				 "or to leave compiled code for the interpreter" },
	[GAP_PARKED] = { "virtual thread",
			 "a virtual thread that has been parked keeps its outer frames on the heap "
			 "until it returns to them" },
	[GAP_NO_FRAME_POINTER] = { "Java callers",
				   "compiled Java methods keep no frame pointer; record with "
				   "--call-graph dwarf" },
	[GAP_NEEDS_COPY] = { "Java frames",
			     "frame pointers do not show which Java method is being interpreted, "
			     "nor "
			     "the caller of code with no frame; record with --call-graph dwarf" },
};

struct java_process {
	struct jvm jvm;
	enum gap last_step; /* why it ended the stack */
};

static void close_process(struct runtime *runtime)
{
	jvm_drop_copies(&((struct java_process *)runtime->state)->jvm);
}

static struct perch_error *begin(struct runtime *runtime, const struct record *record,
				 enum runtime_need *need)
{
	struct java_process *process = runtime->state;
	struct jvm *jvm = &process->jvm;

	TRY(jvm_begin(jvm, runtime, record->sample.time));
	process->last_step = GAP_NONE;
	*need = jvm->layout.code_high ? NEEDS_STACK : NEEDS_NOTHING;
	return NULL;
}

static enum gap why_unknown(const struct jvm *jvm)
{
	const uint64_t far_behind = NS_PER_SEC / 10; /* ten times the usual delay */

	if (runtime_now(jvm->runtime) > jvm->sample_time + far_behind)
		return GAP_BEHIND;
	return jvm->layout.memory->is_gone ? GAP_ENDED : GAP_REPLACED;
}

static struct perch_error *step(struct runtime *runtime, const struct native_frame *frame,
				struct unwind_state *state, enum step_result *result, bool *is_own)
{
	struct java_process *process = runtime->state;
	struct jvm *jvm = &process->jvm;
	const struct code_blob *blob;
	enum java_step done;

	process->last_step = GAP_NONE;
	if (!jvm_has_code_at(jvm, frame->pc))
		return NULL;
	TRY(blob_at(jvm, frame->pc, &blob));
	/* Any C code may call these, and only the general unwinder can check such a caller. */
	if (blob && blob->kind == BLOB_JNI_GETTER)
		return NULL;
	*is_own = true;
	/* describe() marks such an end with its cause. */
	*result = STEP_ROOT;
	if (!blob || (frame->is_caller && !java_can_return_to(jvm, blob, frame->pc) &&
		      !java_is_return_barrier(blob, frame->pc))) {
		process->last_step =
			blob && blob->kind != BLOB_METHOD ? GAP_BETWEEN_FRAMES : why_unknown(jvm);
		return NULL;
	}
	TRY(java_step(jvm, blob, state, frame->is_caller, &done));
	state->left_the_copy = done == JAVA_NOT_COPIED;
	if (done == JAVA_STEPPED || done == JAVA_NOT_COPIED)
		*result = done == JAVA_STEPPED ? STEP_DONE : STEP_FAILED;
	else
		process->last_step = done == JAVA_PARKED ? GAP_PARKED : GAP_BETWEEN_FRAMES;
	return NULL;
}

/* One native frame that is being named. */
struct java_naming {
	struct jvm *jvm;
	struct mixed_stack *stack;
	uint32_t position;
	const struct native_frame *native;
	const struct code_blob *blob;
	enum gap gap; /* what may be missing between it and its caller */
};

static struct perch_error *add_name(const struct java_naming *naming, const char *name,
				    const char *file, uint32_t line)
{
	return runtime_add_frame(naming->jvm->runtime, naming->stack,
				 (struct runtime_frame){ .position = naming->position,
							 .replaces = true,
							 .function = name,
							 .file = file,
							 .line = line });
}

static struct perch_error *add_method(struct java_naming *naming, const struct java_method *method,
				      uint32_t index)
{
	if (method)
		return add_name(naming, method->name, method->file,
				index == NO_INDEX ? 0
						  : java_method_line(naming->jvm, method, index));
	naming->gap = why_unknown(naming->jvm);
	return add_name(naming, "[unknown Java code]", NULL, 0);
}

static void tell_of_safepoints(const struct jvm *jvm)
{
	const struct runtime *runtime = jvm->runtime;
	struct jvm_build *build = runtime->binary->layout;

	if (jvm->layout.describes_every_pc || build->has_told_of_safepoints)
		return;
	build->has_told_of_safepoints = true;
	note(runtime->host->notes, NOTE_INFO,
	     "%s records lines and inlined methods only at calls and safepoints, so those between "
	     "are estimated or left out; for exact ones, run java with "
	     "-XX:+UnlockDiagnosticVMOptions "
	     "-XX:+DebugNonSafepoints",
	     runtime->binary->version);
}

/* Where a compiled frame is in its code; 0 if that is unknown, or is outside its body. */
static uint64_t place_in_body(struct java_naming *naming)
{
	const struct native_frame *native = naming->native;
	const struct code_blob *blob = naming->blob;
	uint64_t pc = native->pc;

	if (!blob_is_deopt_handler(blob, pc))
		return native->is_caller || java_has_frame(naming->jvm, blob, pc) ? pc : 0;
	if (!native->state) {
		naming->gap = GAP_NEEDS_COPY;
		return 0;
	}

	struct unwind_state state = *native->state;
	uint64_t slot = state.registers[state.arch->unwind.sp] + blob->original_pc;

	return unwind_read(&state, slot, JVM_WORD, &pc) && scopes_describe(naming->jvm, blob, pc)
		       ? pc
		       : 0;
}

static struct perch_error *name_compiled(struct java_naming *naming)
{
	const struct java_method *method;
	struct java_scopes scopes;

	scopes_at(naming->jvm, naming->blob, place_in_body(naming),
		  naming->native->is_caller ||
			  blob_is_deopt_handler(naming->blob, naming->native->pc),
		  &scopes);
	if (scopes.is_estimate)
		tell_of_safepoints(naming->jvm);
	for (size_t i = scopes.first; i < scopes.end; i++) {
		TRY(java_method_at(naming->jvm, scopes.items[i].method, naming->blob->copied_time,
				   &method));
		TRY(add_method(naming, method, scopes.items[i].index));
	}
	return NULL;
}

static struct perch_error *name_interpreted(struct java_naming *naming)
{
	const struct native_frame *native = naming->native;
	const char *codelet = blob_name_at(naming->blob, native->pc);
	struct interpreted_frame frame = {};
	struct jvm *jvm = naming->jvm;

	if (native->state) {
		struct unwind_state state = *native->state;

		TRY(interpreter_frame(jvm, naming->blob, &state, native->is_caller, &frame));
	} else if (naming->position + 1 == naming->stack->native.count ||
		   !blob_part_at(naming->blob, native[1].pc)) {
		naming->gap = GAP_NEEDS_COPY; /* one for each run of such frames */
	}
	if (frame.method)
		return add_method(naming, frame.method, frame.index);
	/* If no class has been unloaded, deoptimization has not filled the frame in yet. */
	if (frame.status == FRAME_FOUND)
		naming->gap = jvm->layout.memory->is_gone ||
					      !jvm->purges[PURGE_CLASSES].has_count ||
					      jvm->change_time > jvm->sample_time
				      ? why_unknown(jvm)
				      : GAP_BETWEEN_FRAMES;
	return add_name(naming,
			native->state && text_after(codelet, "method entry point")
				? codelet
				: naming->blob->name,
			NULL, 0);
}

/* What a chain of frame pointers may have passed over, after this frame. */
static enum gap gap_in_chain(const struct java_naming *naming)
{
	const struct code_blob *blob = naming->blob;
	struct jvm *jvm = naming->jvm;
	uint64_t pc = naming->native->pc;

	if (java_is_return_barrier(blob, pc))
		return GAP_PARKED;
	if (pc == jvm->layout.call_stub_return || blob->kind == BLOB_INTERPRETER)
		return GAP_NONE;
	if (!jvm->layout.keeps_frame_pointer)
		return GAP_NO_FRAME_POINTER;
	return naming->native->is_caller || java_has_frame(jvm, blob, pc) ? GAP_NONE
									  : GAP_NEEDS_COPY;
}

static struct perch_error *name_frame(struct java_naming *naming)
{
	const struct native_frame *native = naming->native;
	const struct code_blob *blob;

	TRY(blob_at(naming->jvm, native->pc, &blob));
	if (!blob || (blob->kind == BLOB_METHOD && native->is_caller &&
		      !java_can_return_to(naming->jvm, blob, native->pc)))
		return add_method(naming, NULL, 0);
	naming->blob = blob;
	naming->gap = native->state ? GAP_NONE : gap_in_chain(naming);
	if (!native->is_caller && blob_is_call_stub(blob, native->pc))
		return add_name(naming, "static_stub", NULL, 0);
	if (blob->kind == BLOB_METHOD)
		return name_compiled(naming);
	if (blob->kind == BLOB_INTERPRETER)
		return name_interpreted(naming);
	if (native->pc == naming->jvm->layout.call_stub_return)
		return add_name(naming, "call_stub", NULL, 0);
	return add_name(naming, blob_name_at(blob, native->pc), NULL, 0);
}

static struct perch_error *describe(struct runtime *runtime, struct mixed_stack *stack)
{
	struct java_process *process = runtime->state;

	for (uint32_t i = 0; i < stack->native.count; i++) {
		struct java_naming naming = { .jvm = &process->jvm,
					      .stack = stack,
					      .position = i,
					      .native = &stack->native.items[i] };

		if (!jvm_has_code_at(naming.jvm, naming.native->pc))
			continue;
		TRY(name_frame(&naming));
		if (i + 1 == stack->native.count && !naming.gap)
			naming.gap = process->last_step;
		if (naming.gap)
			TRY(runtime_add_gap(runtime, stack, i + 1, gaps[naming.gap].label,
					    gaps[naming.gap].explanation));
	}
	return NULL;
}

const struct runtime_type java_runtime = {
	.name = "HotSpot",
	.versions = "HotSpot 17 to 25",
	.language = LANGUAGE_JAVA,
	.telltale = "gHotSpotVMStructs",
	.layout_size = sizeof(struct jvm_build),
	.state_size = sizeof(struct java_process),
	.study = jvm_study,
	.begin = begin,
	.step = step,
	.describe = describe,
	.close = close_process,
};
