/* runtime/node/node.c: names the JavaScript functions among a sample's native frames. */
#include "base/text.h"
#include "runtime/node/frames.h"
#include "runtime/node/places.h"

#define MISSING "JavaScript frames"
#define WHY_NO_STACK "only a copy of the stack shows some JavaScript frames; use --call-graph dwarf"
#define WHY_GONE \
	"their JavaScript code was too short-lived for perch to be sure of its name; run node " \
	"with --perf-prof --interpreted-frames-native-stack, which leaves files in the current " \
	"folder"
#define WHY_BEHIND \
	"perch fell behind, and read their JavaScript code too late to be sure of its name; " \
	"use a lower -F"
#define WHY_DEOPTIMIZED "V8 was discarding optimized code, which hides the functions in its frame"

/* A recorder that keeps up reads a sample well within this. */
#define BEHIND_NS (100 * NS_PER_MS)

enum {
	LARGEST_CACHE = 64 << 20
};

/* What a builtin has to do with the frames of JavaScript. */
enum role {
	ROLE_UNKNOWN,
	ROLE_NONE,
	ROLE_UNNAMED,	  /* in a stripped binary, until it is seen to interpret */
	ROLE_INTERPRETS,  /* its frame is that of a function that has bytecode */
	ROLE_DEOPTIMIZES, /* it runs in its caller's frame */
};

struct node_process {
	struct v8_frames frames;
	struct map roles; /* by offset among the builtins */
	uint64_t round;
	bool is_behind; /* with the sample at hand */
};

/* One native frame, to be named. */
struct v8_naming {
	struct runtime *runtime;
	struct node_process *process;
	struct mixed_stack *stack;
	uint32_t position;
	const struct native_frame *native;
	struct v8_frame frame;
};

static struct perch_error *open_process(struct runtime *runtime)
{
	struct v8_frames *frames = &((struct node_process *)runtime->state)->frames;

	frames->binary = runtime->binary->dso;
	frames->codes.heap.layout = runtime->binary->layout;
	frames->codes.heap.runtime = runtime;
	frames->codes.heap.memory = &runtime->memory;
	return NULL;
}

static void close_process(struct runtime *runtime)
{
	struct node_process *process = runtime->state;

	v8_frames_release(&process->frames);
	map_release(&process->roles);
}

static struct perch_error *begin(struct runtime *runtime, const struct record *record,
				 enum runtime_need *need)
{
	struct node_process *process = runtime->state;
	struct v8_codes *codes = &process->frames.codes;

	if (process->round != runtime->host->cache.round || !codes->heap.now)
		codes->heap.now = runtime_now(runtime);
	process->round = runtime->host->cache.round;
	codes->heap.sample_time = record->sample.time ?: codes->heap.now;
	process->is_behind = runtime_now(runtime) > codes->heap.sample_time + BEHIND_NS;
	if (v8_lacks_isolate(&codes->owners, &record->sample))
		*need = NEEDS_REGISTERS;
	if (v8_codes_size(codes) > LARGEST_CACHE)
		v8_frames_release(&process->frames);
	return NULL;
}

static struct perch_error *step(struct runtime *runtime, const struct native_frame *native,
				struct unwind_state *state, enum step_result *result, bool *is_own)
{
	struct v8_frames *frames = &((struct node_process *)runtime->state)->frames;
	struct v8_frame frame;

	TRY(v8_examine(frames, native, &frame));
	*is_own = frame.kind != V8_NOT_OURS;
	if (!*is_own)
		return NULL;
	TRY(v8_note_isolate(&frames->codes.owners, &frames->codes.heap, runtime->memory.tid,
			    state));
	return v8_step(frames, &frame, state, result);
}

static struct perch_error *add_name(const struct v8_naming *naming, const char *name,
				    const char *file, uint32_t line)
{
	return runtime_add_frame(naming->runtime, naming->stack,
				 (struct runtime_frame){ .position = naming->position,
							 .replaces = true,
							 .function = name,
							 .file = file,
							 .line = line });
}

static struct perch_error *add_place(const struct v8_naming *naming, const struct v8_place *place)
{
	if (place->hides_callees && naming->position)
		TRY(runtime_add_gap(naming->runtime, naming->stack, naming->position, MISSING,
				    WHY_DEOPTIMIZED));
	for (const struct v8_call *call = place->calls; call < place->calls + place->count; call++)
		TRY(call->function ? add_name(naming, call->function->name,
					      call->function->script->file, call->line)
				   : add_name(naming, "js::(unknown)", NULL, 0));
	return NULL;
}

/* Between this native frame and its caller. Adjacent frames share one mark, at the outermost. */
static struct perch_error *add_gap(const struct v8_naming *naming, const char *why)
{
	struct mixed_stack *stack = naming->stack;

	if (stack->frames.count) {
		struct runtime_frame *last = &stack->frames.items[stack->frames.count - 1];

		if (last->is_gap && last->file == why && last->position == naming->position) {
			last->position++;
			return NULL;
		}
	}
	return runtime_add_gap(naming->runtime, stack, naming->position + 1, MISSING, why);
}

static struct perch_error *add_unnamed(const struct v8_naming *naming)
{
	if (naming->runtime->memory.is_denied)
		return add_gap(naming, "the memory of their process could not be read");
	if (!naming->native->state)
		return add_gap(naming, WHY_NO_STACK);
	return add_gap(naming, naming->process->is_behind ? WHY_BEHIND : WHY_GONE);
}

static struct perch_error *add_compiled(const struct v8_naming *naming,
					const struct v8_bytecode *bytecode)
{
	const struct v8_place *place;

	TRY(v8_compiled_place(&naming->process->frames.codes, naming->frame.code, bytecode,
			      naming->native->pc, naming->native->is_caller, &place));
	return add_place(naming, place);
}

static struct perch_error *add_baseline(const struct v8_naming *naming)
{
	const struct v8_code *code = naming->frame.code;
	const struct v8_layout *layout = naming->runtime->binary->layout;
	const struct unwind_state *state = naming->stack->native.items->state;
	struct v8_slots slots = naming->frame.slots;
	const struct v8_bytecode *bytecode;

	/* While its frame is being made, its closure is in the sampled register for that. */
	if (state && slots.bytecode != code->bytecode)
		unwind_get(state, layout->registers.closure, &slots.closure);
	slots.bytecode = code->bytecode;
	TRY(v8_find_bytecode(&naming->process->frames.codes, &slots, &bytecode));
	return bytecode ? add_compiled(naming, bytecode) : add_unnamed(naming);
}

/* A bytecode's handler has its offset in a register, and stores it only before it calls. */
static uint64_t interpreted_offset(const struct v8_naming *naming)
{
	const struct v8_layout *layout = naming->runtime->binary->layout;
	const struct unwind_state *state = naming->stack->native.items->state;
	uint64_t offset = v8_smi(naming->frame.slots.bytecode_offset), bytecode, in_register;

	/* Baseline code ends in a builtin, and its frame has an object there. */
	if ((uint32_t)naming->frame.slots.bytecode_offset)
		return UINT64_MAX;
	if (naming->position == 1 && unwind_get(state, layout->registers.bytecode, &bytecode) &&
	    bytecode == naming->frame.slots.bytecode &&
	    unwind_get(state, layout->registers.bytecode_offset, &in_register) &&
	    in_register - layout->bytecode_data + 1 < UINT16_MAX)
		offset = in_register;
	return offset - layout->bytecode_data + 1;
}

static struct perch_error *add_interpreted(const struct v8_naming *naming, bool *is_named)
{
	const struct v8_slots *slots = &naming->frame.slots;
	const struct v8_place *place;
	const struct v8_bytecode *bytecode;

	TRY(v8_find_bytecode(&naming->process->frames.codes, slots, &bytecode));
	*is_named = bytecode;
	if (!bytecode)
		return NULL;
	TRY(v8_interpreted_place(&naming->process->frames.codes, bytecode,
				 interpreted_offset(naming), &place));
	return add_place(naming, place);
}

static struct perch_error *symbol_of(const struct v8_naming *naming, const char **name)
{
	const struct runtime_binary *binary = naming->runtime->binary;
	const struct v8_layout *layout = binary->layout;
	const struct symbol *symbol;

	TRY(dso_symbol(binary->dso, layout->builtins_offset + naming->frame.builtin, &symbol));
	*name = symbol_is_named(symbol) ? symbol->name : NULL;
	return NULL;
}

static enum role role_of(const char *name)
{
	if (!name)
		return ROLE_UNNAMED;
	if (text_after(name, "Builtins_InterpreterEntryTrampoline") ||
	    text_after(name, "Builtins_InterpreterEnterAt") ||
	    text_after(name, "Builtins_BaselineOrInterpreterEnterAt") ||
	    text_equals(name, "Builtins_BaselineLeaveFrame"))
		return ROLE_INTERPRETS;
	return text_after(name, "Builtins_DeoptimizationEntry") ? ROLE_DEOPTIMIZES : ROLE_NONE;
}

static struct perch_error *add_builtin(const struct v8_naming *naming)
{
	struct map_entry *role = NEED(map_entry(&naming->process->roles, naming->frame.builtin));
	const struct v8_heap *heap = &naming->process->frames.codes.heap;
	const struct v8_slots *slots = &naming->frame.slots;
	bool has_frame = naming->frame.return_address.place == V8_RETURN_IN_FRAME;
	bool is_named = false;
	const char *name;

	if (!role->number) {
		TRY(symbol_of(naming, &name));
		role->number = role_of(name);
	}
	/* The slot for bytecode may hold a left-over, but a builtin's own closure has none. */
	if (role->number == ROLE_UNNAMED && has_frame && slots->bytecode &&
	    v8_bytecode_of(heap, v8_field(heap, slots->closure, heap->layout->closure_shared)) ==
		    slots->bytecode)
		role->number = ROLE_INTERPRETS;
	if (role->number == ROLE_INTERPRETS && has_frame)
		TRY(add_interpreted(naming, &is_named));
	if (is_named)
		return NULL;
	if (naming->native->frame->dso != naming->runtime->binary->dso) {
		TRY(symbol_of(naming, &name));
		TRY(add_name(naming, name ?: "js::(builtin)", NULL, 0));
	}
	if (role->number == ROLE_DEOPTIMIZES && has_frame)
		return add_gap(naming, WHY_DEOPTIMIZED);
	/* With no such slot, the function has yet to start, or has ended. */
	if (role->number == ROLE_INTERPRETS && has_frame &&
	    (slots->bytecode || !naming->native->state))
		return add_unnamed(naming);
	return NULL;
}

/* Wasm is outside V8's heap, and has no header. Its frames have their types, doubled. */
static bool is_wasm(const struct v8_naming *naming)
{
	const struct v8_layout *layout = naming->runtime->binary->layout;
	uint64_t type = naming->frame.slots.marker / 2;

	return type == (uint64_t)layout->wasm_frame || type == (uint64_t)layout->wasm_to_js_frame ||
	       type == (uint64_t)layout->js_to_wasm_frame;
}

static struct perch_error *add_generated(const struct v8_naming *naming)
{
	const struct v8_code *code = naming->frame.code;
	bool is_named = false;

	if (!code)
		return is_wasm(naming) ? add_name(naming, "js::(wasm)", NULL, 0)
				       : add_unnamed(naming);
	if (code->tier == V8_OPTIMIZED)
		return add_compiled(naming, NULL);
	if (code->tier == V8_BASELINE)
		return add_baseline(naming);
	if (code->tier == V8_REGEXP)
		return add_name(naming, "js::(regexp)", NULL, 0);
	/* With --interpreted-frames-native-stack, each function has its copy of the interpreter. */
	if (naming->frame.return_address.place == V8_RETURN_IN_FRAME)
		TRY(add_interpreted(naming, &is_named));
	return is_named ? NULL : add_name(naming, "js::(stub)", NULL, 0);
}

static struct perch_error *describe(struct runtime *runtime, struct mixed_stack *stack)
{
	struct v8_naming naming = { .runtime = runtime, .process = runtime->state, .stack = stack };

	for (; naming.position < stack->native.count; naming.position++) {
		naming.native = &stack->native.items[naming.position];
		TRY(v8_examine(&naming.process->frames, naming.native, &naming.frame));
		if (naming.frame.kind == V8_NOT_OURS)
			continue;
		TRY(naming.frame.kind == V8_BUILTIN ? add_builtin(&naming)
						    : add_generated(&naming));
		/* A chain of frame pointers passes over the caller of code that has no frame. */
		if (!naming.native->state &&
		    naming.frame.return_address.place != V8_RETURN_IN_FRAME)
			TRY(add_gap(&naming, WHY_NO_STACK));
	}
	return NULL;
}

const struct runtime_type node_runtime = {
	.name = "Node",
	.versions = NODE_VERSIONS,
	.language = LANGUAGE_JAVASCRIPT,
	.telltale = "v8dbg_SmiTag",
	.yields_to_jit_files = true,
	.layout_size = sizeof(struct v8_layout),
	.state_size = sizeof(struct node_process),
	.study = v8_study,
	.open = open_process,
	.begin = begin,
	.step = step,
	.describe = describe,
	.close = close_process,
};
