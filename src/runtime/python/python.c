/*
 * runtime/python/python.c: puts CPython's frames among a sample's native ones.
 *
 * One call of the evaluator, _PyEval_EvalFrameDefault(), has a run of Python frames: one before
 * 3.11, and since then any number. They are shown as its callers, where `-X perf` has them.
 */
#include "runtime/python/bpf.h"
#include "runtime/python/layout.h"
#include "runtime/python/outside.h"
#include "unwind/runtimes.h"

#define MISSING "Python frames"

struct python_process {
	struct python_target target;
	struct python_codes codes;
	struct python_outside *outside;	  /* once it is needed */
	struct map looks;		  /* by tid: a stack that waits for its sample */
	const struct python_stack *stack; /* of the sample at hand; NULL if it was not read then */
	struct map evaluator_offsets;	  /* whether each that was met is in the evaluator */
	VEC(uint32_t) evaluators;	  /* the positions of the sample's */
	const char *why_dropped;
};

static struct perch_error *open_process(struct runtime *runtime)
{
	const struct python_build *build = runtime->binary->layout;
	struct python_process *process = runtime->state;
	struct runtime_host *host = runtime->host;

	process->target = (struct python_target){ .runtime = runtime->bias + build->runtime,
						  .layout = build->layout };
	process->codes.minor = build->layout.minor;
	if (!host->python_bpf)
		TRY(python_bpf_new(host->hook, host->notes, &host->python_bpf));
	return python_bpf_follow(host->python_bpf, runtime->memory.pid, &process->target,
				 &process->codes);
}

static void close_process(struct runtime *runtime)
{
	struct python_process *process = runtime->state;

	if (runtime->host->python_bpf)
		python_bpf_unfollow(runtime->host->python_bpf, runtime->memory.pid,
				    &process->target);
	python_outside_free(process->outside);
	python_codes_release(&process->codes);
	map_for_each_pointer(void, stack, &process->looks)
		free(stack);
	map_release(&process->looks);
	map_release(&process->evaluator_offsets);
	vec_release(&process->evaluators);
}

static struct perch_error *open_outside(struct runtime *runtime)
{
	struct python_process *process = runtime->state;

	return process->outside ? NULL
				: python_outside_new(&process->target, runtime, &process->codes,
						     &process->outside);
}

static struct perch_error *look(struct runtime *runtime, int32_t tid)
{
	struct python_process *process = runtime->state;
	struct map_entry *entry = NEED(map_entry(&process->looks, (uint32_t)tid));
	const struct python_stack *stack;

	free(TAKE(entry->pointer));
	TRY(open_outside(runtime));
	TRY(python_outside_read(process->outside, tid, &stack));
	entry->pointer = memcpy(NEED(malloc(python_stack_size(stack->count))), stack,
				python_stack_size(stack->count));
	return NULL;
}

static struct perch_error *begin(struct runtime *runtime, const struct record *record,
				 enum runtime_need *need)
{
	struct python_process *process = runtime->state;
	const struct sample *sample = &record->sample;

	TRY(python_bpf_drain(runtime->host->python_bpf));
	process->stack =
		sample->time ? python_bpf_stack(runtime->host->python_bpf, &process->target, sample)
			     : map_pointer(&process->looks, (uint32_t)sample->tid);
	if (process->stack && process->stack->end == PYTHON_BROKEN)
		process->stack = NULL;
	runtime->is_patient = process->stack;
	*need = process->stack ? NEEDS_STACK : NEEDS_REGISTERS;
	return NULL;
}

static struct perch_error *list_evaluators(struct runtime *runtime, const struct mixed_stack *stack)
{
	struct python_process *process = runtime->state;

	process->evaluators.count = 0;
	for (uint32_t i = 0; i < stack->native.count; i++) {
		const struct frame *frame = stack->native.items[i].frame;
		uint64_t offset = frame->offset - frame->is_return;
		const struct symbol *symbol;

		if (frame->dso != runtime->binary->dso)
			continue;

		struct map_entry *known = NEED(map_entry(&process->evaluator_offsets, offset));

		if (!known->number) {
			TRY(dso_symbol(frame->dso, offset, &symbol));
			known->number = 1 + (symbol && runtime_is_python_evaluator(symbol->name));
		}
		if (known->number == 2)
			TRY(vec_push(&process->evaluators, i));
	}
	return NULL;
}

/* Under `-X perf`, a trampoline at @position has the name of the function already. */
static bool is_trampoline(const struct runtime *runtime, const struct mixed_stack *mixed,
			  uint32_t position)
{
	const struct python_process *process = runtime->state;
	const struct dso *dso =
		position < mixed->native.count ? mixed->native.items[position].frame->dso : NULL;

	if (process->codes.minor >= 12 && dso && dso->key.kind == DSO_JIT)
		vec_for_each(evaluator, &process->evaluators)
			if (*evaluator + 1 == position)
				return true;
	return false;
}

/* Adds the frames from index *@next up to a mark or the end, and moves *@next there. */
static struct perch_error *add_run(struct runtime *runtime, struct mixed_stack *mixed,
				   const struct python_stack *stack, size_t *next,
				   uint32_t position)
{
	struct python_codes *codes = &((struct python_process *)runtime->state)->codes;

	for (; *next < stack->count && stack->frames[*next].code; ++*next) {
		struct python_code *code = map_pointer(&codes->by_id, stack->frames[*next].code);
		struct runtime_frame frame = { .position = position };
		bool is_first = *next + 1 == stack->count || !stack->frames[*next + 1].code;

		if (!code || !code->name || (is_first && is_trampoline(runtime, mixed, position)))
			continue;
		frame.function = code->name;
		frame.file = code->file;
		TRY(python_code_line(codes, code, stack->frames[*next].offset, &frame.line));
		TRY(runtime_add_frame(runtime, mixed, frame));
	}
	return NULL;
}

/* The caller of the native frame that holds @address on the stack, from position @from on. */
static uint32_t caller_at(const struct mixed_stack *mixed, uint64_t address, uint32_t from)
{
	for (uint32_t i = from; i < mixed->native.count; i++) {
		const struct unwind_state *state = mixed->native.items[i].state;

		if (state->registers[state->arch->unwind.sp] > address)
			return i;
	}
	return mixed->native.count;
}

static size_t count_runs(const struct python_stack *stack)
{
	size_t count = 0;

	for (size_t i = 0; i < stack->count; i++)
		count += stack->frames[i].code &&
			 (i + 1 == stack->count || !stack->frames[i + 1].code);
	return count;
}

/*
 * Where no address places them, runs of frames are paired with the evaluator's calls. That is done
 * from the root if it can be, as the innermost call may have no frame yet, or be missing from a
 * chain of frame pointers.
 */
static uint32_t pair_run(const struct python_process *process, const struct mixed_stack *mixed,
			 size_t run, size_t runs)
{
	size_t count = process->evaluators.count;

	if (!mixed->is_cut && process->stack->end == PYTHON_WHOLE && count <= runs + 1) {
		if (run + count < runs)
			return count ? 1 : mixed->native.count;
		run += count - runs;
	}
	return run < count ? process->evaluators.items[run] + 1 : mixed->native.count;
}

static struct perch_error *add_whole(struct runtime *runtime, struct mixed_stack *mixed)
{
	const struct python_process *process = runtime->state;
	const struct python_stack *stack = process->stack;
	size_t runs = count_runs(stack), run = 0;
	uint32_t position = 1;

	for (size_t next = 0, mark; next < stack->count; next++) {
		for (mark = next; mark < stack->count && stack->frames[mark].code;)
			mark++;
		if (mark == next)
			continue;

		uint64_t address = mark < stack->count ? stack->frames[mark].address : 0;
		uint32_t place = address && mixed->native.items->state
					 ? caller_at(mixed, address, position)
					 : pair_run(process, mixed, run, runs);

		position = MAX(position, place);
		TRY(add_run(runtime, mixed, stack, &next, position));
		run++;
	}
	if (stack->end == PYTHON_TOO_DEEP)
		return runtime_add_gap(runtime, mixed, position, MISSING,
				       "they have more Python frames than perch reads, which is "
				       "over a thousand, or 640 before Python 3.11");
	vec_for_each(evaluator, &process->evaluators)
		if (*evaluator >= position && !is_trampoline(runtime, mixed, *evaluator + 1))
			return runtime_add_gap(
				runtime, mixed, *evaluator + 1, MISSING,
				"their outer Python frames belong to another greenlet "
				"or interpreter");
	return NULL;
}

static struct perch_error *explain_drops(struct runtime *runtime, const struct mixed_stack *mixed,
					 const char **why)
{
	const char *remedy = python_bpf_why_not(runtime->host->python_bpf);
	struct python_process *process = runtime->state;

	if (!remedy) {
		*why = "BPF was not yet reading their process, or they are a tracepoint's, so only "
		       "the Python frames that the sample itself shows are kept; for a start that "
		       "matters, begin with a short sleep";
		return NULL;
	}
	if (!process->why_dropped)
		process->why_dropped = NEED(arena_printf(
			&process->codes.arena,
			"Python frames that could not be shown to belong to the sample were "
			"dropped; "
			"to get all, %s%s",
			remedy,
			mixed->native.items->state ? "" : ", or for most use --call-graph dwarf"));
	*why = process->why_dropped;
	return NULL;
}

static struct perch_error *add_proven(struct runtime *runtime, struct mixed_stack *mixed)
{
	struct python_process *process = runtime->state;
	const char *why;

	TRY(open_outside(runtime));
	TRY(explain_drops(runtime, mixed, &why));
	vec_for_each(position, &process->evaluators) {
		const struct python_stack *stack = NULL;
		size_t next = 0;

		if (is_trampoline(runtime, mixed, *position + 1))
			continue;
		if (mixed->native.items[*position].state) {
			TRY(python_outside_prove(process->outside, mixed, *position, &stack));
			TRY(add_run(runtime, mixed, stack, &next, *position + 1));
		}
		if (!stack || stack->end != PYTHON_WHOLE)
			TRY(runtime_add_gap(runtime, mixed, *position + 1, MISSING, why));
	}
	return NULL;
}

static struct perch_error *describe(struct runtime *runtime, struct mixed_stack *mixed)
{
	const struct python_process *process = runtime->state;

	TRY(list_evaluators(runtime, mixed));
	if (process->stack && count_runs(process->stack))
		return add_whole(runtime, mixed);
	return process->evaluators.count ? add_proven(runtime, mixed) : NULL;
}

const struct runtime_type python_runtime = {
	.name = "CPython",
	.versions = PYTHON_VERSIONS,
	.language = LANGUAGE_PYTHON,
	.telltale = "_PyEval_EvalFrameDefault",
	.layout_size = sizeof(struct python_build),
	.state_size = sizeof(struct python_process),
	.study = python_study,
	.open = open_process,
	.begin = begin,
	.describe = describe,
	.look = look,
	.close = close_process,
};
