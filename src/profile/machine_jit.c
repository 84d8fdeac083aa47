/* profile/machine_jit.c: an object for the generated code of each program that a pid has run. */
#include "profile/machine.h"
#include "symbol/jit.h"

struct perch_error *machine_jit_object(struct machine *machine, const struct process *process,
				       struct object **object)
{
	struct object_key key = { OBJECT_JIT, .generation = process->started, .pid = process->pid };
	struct map_entry *last = NEED(map_entry(&machine->jits, (uint32_t)process->pid));

	TRY(symbols_object(machine->symbols, &key, object));
	if (last->pointer == *object)
		return NULL;
	if (last->pointer)
		object_end_jit(last->pointer, process->started, true);
	object_begin_jit(*object, process->started);
	last->pointer = *object;
	return NULL;
}

struct perch_error *machine_exit(struct machine *machine, const struct record *record)
{
	const struct record_task *exit = &record->task;
	const struct map_entry *last = map_find(&machine->jits, (uint32_t)exit->pid);
	struct thread *thread;

	TRY(threads_exit(&machine->threads, record));
	if (!last || !last->pointer || exit->tid != exit->pid)
		return NULL;
	TRY(threads_get(&machine->threads, exit->pid, exit->tid, &thread));
	if (!thread->process->live_threads)
		object_end_jit(last->pointer, exit->time, false);
	return NULL;
}
