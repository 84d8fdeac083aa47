#include "runtime/runtimes.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "capture/privilege.h"
#include "elf/exports.h"
#include "runtime/python/bpf.h"
#include "runtime/runtime.h"
#include "symbol/binary.h"
#include "symbol/jit/jitdump.h"

#define TYPE_OF(name) &name##_runtime,
static const struct runtime_type *const types[] = { RUNTIMES(TYPE_OF) };

enum {
	ROUNDS_BETWEEN_JIT_CHECKS = 64,
	HASTY_NICE = -10
};

struct runtime_process {
	struct runtime *runtimes[COUNT_OF(types)]; /* NULL for those that it lacks */
	bool has_jit_files;
	uint64_t next_jit_check; /* a round */
};

struct runtimes {
	struct runtime_reader reader; /* first */
	struct map binaries;	      /* by dso number; NULL for one that holds no runtime */
	struct map processes;	      /* by pid */
	struct runtime *active[COUNT_OF(types)]; /* for the sample at hand */
	struct runtime_process *process;	 /* likewise */
	bool needs_haste;			 /* in this round */
	_Atomic uint64_t busy_until_ns;
	bool has_warned_of_denial;
	struct runtime_host host;
};

#define for_each_runtime(runtime, list) \
	for (size_t i_ = 0; i_ < COUNT_OF(types); i_++) \
		for (struct runtime *runtime = (list)[i_]; runtime; runtime = NULL)

static void runtime_free(struct runtime *runtime)
{
	if (runtime && runtime->binary->type->close)
		runtime->binary->type->close(runtime);
	free(runtime);
}

static void process_free(struct runtime_process *process)
{
	for_each_runtime(runtime, process->runtimes)
		runtime_free(runtime);
	free(process);
}

static void forget_process(struct runtimes *runtimes, int32_t pid)
{
	struct map_entry *entry = map_find(&runtimes->processes, (uint32_t)pid);

	if (entry && entry->pointer)
		process_free(entry->pointer);
	if (entry)
		map_remove(&runtimes->processes, entry);
}

static struct perch_error *add_runtime(struct runtimes *runtimes, int32_t pid,
				       struct runtime_binary *binary, uint64_t bias)
{
	struct map_entry *entry = NEED(map_entry(&runtimes->processes, (uint32_t)pid));
	struct runtime_process *process = entry->pointer =
		entry->pointer ?: NEED(calloc(1, sizeof(*process)));
	size_t index = 0;

	while (index + 1 < COUNT_OF(types) && types[index] != binary->type)
		index++;

	struct runtime *old = process->runtimes[index];

	/* A binary may have several maps of code, and each part of a recording lists them again. */
	if (old && old->binary == binary && old->bias == bias)
		return NULL;
	runtime_free(TAKE(process->runtimes[index]));
	runtimes->needs_haste = true; /* its first samples will */

	struct runtime *runtime = process->runtimes[index] =
		NEED(calloc(1, sizeof(*runtime) + binary->type->state_size));

	*runtime = (struct runtime){
		.binary = binary,
		.host = &runtimes->host,
		.bias = bias,
		.memory = { .cache = &runtimes->host.cache, .pid = pid, .tid = pid },
		.state = runtime + 1,
	};
	return binary->type->open ? binary->type->open(runtime) : NULL;
}

static struct perch_error *study(struct runtimes *runtimes, struct dso *dso,
				 struct map_entry *entry)
{
	struct elf_file *file;
	uint64_t address = 0;
	size_t index = 0;

	TRY(dso_binary(dso, &file));
	for (; file && !address && index < COUNT_OF(types); index++)
		TRY(elf_export(file, types[index]->telltale, &address));
	if (!address)
		return NULL;

	const struct runtime_type *type = types[index - 1];
	struct runtime_binary *binary = entry->pointer =
		NEED(calloc(1, sizeof(*binary) + type->layout_size));
	const struct arch *arch = arch_from_elf(file->machine);

	*binary = (struct runtime_binary){
		.type = type, .dso = dso, .file = file, .layout = binary + 1, .version = type->name
	};
	if (arch != arch_of_host() || !arch_can_unwind(arch) || !file->is_64_bit)
		binary->why_not = "perch reads only those of x86-64 and arm64";
	else
		TRY(type->study(binary));
	if (binary->why_not)
		note(runtimes->host.notes, NOTE_WARNING, "%s (%s) will have only native frames: %s",
		     binary->version, dso->key.path, binary->why_not);
	return NULL;
}

static struct perch_error *take_map(struct runtimes *runtimes, const struct record_mmap *map,
				    struct dso *dso)
{
	struct runtime_process *process = map_pointer(&runtimes->processes, (uint32_t)map->pid);

	if (jitdump_is_path(map->path)) {
		if (process)
			process->has_jit_files = true;
		return NULL;
	}
	if (!map_find(&runtimes->binaries, dso->number))
		TRY(study(runtimes, dso, NEED(map_entry(&runtimes->binaries, dso->number))));

	struct runtime_binary *binary = map_pointer(&runtimes->binaries, dso->number);

	if (!binary || binary->why_not)
		return NULL;
	/* V8 maps a part of its code a second time, so only the map of its start places a binary.
	 */
	vec_for_each(segment, &binary->file->segments)
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    segment->offset - map->file_offset < map->size)
			return add_runtime(runtimes, map->pid, binary,
					   map->start - map->file_offset + segment->offset -
						   segment->address);
	return NULL;
}

static struct perch_error *take_fork(struct runtimes *runtimes, const struct record *record)
{
	const struct record_task *task = &record->task;
	const struct runtime_process *parent =
		map_pointer(&runtimes->processes, (uint32_t)task->parent_pid);

	/* One with no time tells of a process that was there before, whose maps follow. */
	if (task->pid == task->parent_pid || task->pid != task->tid || !record->sample.time)
		return NULL;
	forget_process(runtimes, task->pid);
	if (parent)
		for_each_runtime(runtime, parent->runtimes)
			TRY(add_runtime(runtimes, task->pid, runtime->binary, runtime->bias));
	return NULL;
}

static struct perch_error *take(struct runtime_reader *reader, const struct record *record,
				struct dso *dso)
{
	struct runtimes *runtimes = (struct runtimes *)reader;

	if (record_maps_user_code(record->type, record->misc) && dso && dso->key.kind == DSO_FILE)
		return take_map(runtimes, &record->mmap, dso);
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		forget_process(runtimes, record->comm.pid);
	if (record->type == PERF_RECORD_EXIT)
		forget_process(runtimes, record->task.pid);
	return record->type == PERF_RECORD_FORK ? take_fork(runtimes, record) : NULL;
}

static bool knows(const struct runtime_reader *reader, int32_t pid)
{
	return map_pointer(&((const struct runtimes *)reader)->processes, (uint32_t)pid);
}

static struct perch_error *begin(struct runtime_reader *reader, const struct record *record,
				 enum runtime_need *need)
{
	struct runtimes *runtimes = (struct runtimes *)reader;

	runtimes->process = map_pointer(&runtimes->processes, (uint32_t)record->sample.pid);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		struct runtime *runtime = runtimes->process->runtimes[i];
		enum runtime_need own = NEEDS_STACK;

		runtimes->active[i] = NULL;
		if (!runtime || (types[i]->yields_to_jit_files && runtimes->process->has_jit_files))
			continue;
		runtime->memory.tid = record->sample.tid;
		if (types[i]->begin)
			TRY(types[i]->begin(runtime, record, &own));
		runtimes->needs_haste |= !runtime->is_patient;
		runtimes->active[i] = own ? runtime : NULL;
		*need = MAX(*need, own);
	}
	return NULL;
}

static struct perch_error *step(struct runtime_reader *reader, const struct native_frame *frame,
				struct unwind_state *state, enum step_result *result, bool *is_own)
{
	for_each_runtime(runtime, ((struct runtimes *)reader)->active)
		if (runtime->binary->type->step && !*is_own)
			TRY(runtime->binary->type->step(runtime, frame, state, result, is_own));
	return NULL;
}

/* Only a lookup shows whether a perf-PID.map is this process's own. */
static struct perch_error *check_jit_files(struct runtime_process *process,
					   const struct mixed_stack *stack, uint64_t round)
{
	vec_for_each(native, &stack->native) {
		const struct frame *frame = native->frame;
		const struct symbol *symbol;

		if (round < process->next_jit_check || !frame->dso ||
		    frame->dso->key.kind != DSO_JIT)
			continue;
		TRY(dso_symbol(frame->dso, frame->offset - frame->is_return, &symbol));
		process->has_jit_files |= symbol != NULL;
		process->next_jit_check = round + ROUNDS_BETWEEN_JIT_CHECKS;
	}
	return NULL;
}

/* Each runtime's frames are in order already, and nearly always there is one runtime. */
static void sort_frames(struct mixed_stack *stack)
{
	struct runtime_frame *frames = stack->frames.items;

	for (size_t i = 1; i < stack->frames.count; i++) {
		struct runtime_frame frame = frames[i];
		size_t at = i;

		for (; at && 2 * frames[at - 1].position + frames[at - 1].replaces >
				     2 * frame.position + frame.replaces;
		     at--)
			frames[at] = frames[at - 1];
		frames[at] = frame;
	}
}

static void warn_if_denied(struct runtimes *runtimes, const struct runtime *runtime)
{
	if (!runtime->memory.is_denied || runtimes->has_warned_of_denial)
		return;
	runtimes->has_warned_of_denial = true;
	note(runtimes->host.notes, NOTE_WARNING,
	     "the functions of %s in process %d will lack names, as its memory cannot be read; to "
	     "get them, %s",
	     runtime->binary->version, runtime->memory.pid, PRIVILEGE_REMEDY("SYS_PTRACE"));
}

static struct perch_error *describe(struct runtime_reader *reader, struct mixed_stack *stack)
{
	struct runtimes *runtimes = (struct runtimes *)reader;

	for_each_runtime(runtime, runtimes->active) {
		const struct runtime_type *type = runtime->binary->type;

		if (type->yields_to_jit_files)
			TRY(check_jit_files(runtimes->process, stack, runtimes->host.cache.round));
		if (!type->yields_to_jit_files || !runtimes->process->has_jit_files)
			TRY(type->describe(runtime, stack));
		warn_if_denied(runtimes, runtime);
	}
	sort_frames(stack);
	return NULL;
}

struct perch_error *runtimes_new(struct sample_hook *hook, const struct notes *notes,
				 struct runtimes **made)
{
	struct runtimes *runtimes = *made = NEED(calloc(1, sizeof(*runtimes)));

	runtimes->reader = (struct runtime_reader){
		.take = take, .knows = knows, .begin = begin, .step = step, .describe = describe
	};
	runtimes->host.notes = notes;
	runtimes->host.hook = hook;
	return NULL;
}

void runtimes_free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	map_for_each_pointer(struct runtime_process, process, &runtimes->processes)
		process_free(process);
	map_for_each_pointer(struct runtime_binary, binary, &runtimes->binaries) {
		arena_release(&binary->arena);
		free(binary);
	}
	python_bpf_free(runtimes->host.python_bpf);
	map_release(&runtimes->processes);
	map_release(&runtimes->binaries);
	free(runtimes);
}

struct runtime_reader *runtimes_reader(struct runtimes *runtimes)
{
	return &runtimes->reader;
}

struct perch_error *runtimes_begin_round(struct runtimes *runtimes)
{
	/* On a busy machine this thread would fall behind. Only a privileged one may overtake. */
	if (runtimes->needs_haste && !runtimes->busy_until_ns)
		setpriority(PRIO_PROCESS, gettid(), HASTY_NICE);
	if (runtimes->needs_haste)
		runtimes->busy_until_ns = clock_ns(CLOCK_MONOTONIC) + NS_PER_SEC / 4;
	runtimes->needs_haste = false;
	runtimes->host.cache.round++;
	return python_bpf_begin_round(runtimes->host.python_bpf);
}

bool runtimes_are_busy(const struct runtimes *runtimes)
{
	return clock_ns(CLOCK_MONOTONIC) < runtimes->busy_until_ns;
}

struct perch_error *runtimes_look(struct runtimes *runtimes, int32_t pid, int32_t tid)
{
	const struct runtime_process *process = map_pointer(&runtimes->processes, (uint32_t)pid);

	if (process)
		for_each_runtime(runtime, process->runtimes)
			if (runtime->binary->type->look)
				TRY(runtime->binary->type->look(runtime, tid));
	return NULL;
}
