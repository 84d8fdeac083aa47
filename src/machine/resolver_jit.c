/* machine/resolver_jit.c: an object for the generated code of each program that a pid has run. */
#include "machine/resolver.h"
#include "symbol/jit/jit.h"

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
	object_begin_jit(*object, process->started, last->pointer);
	last->pointer = *object;
	return NULL;
}

/* A forked child has its parent's code as it was then, but for what it has listed itself. */
struct perch_error *machine_locate_jit(struct machine *machine, const struct process *process,
				       struct frame *frame, uint64_t *expiry)
{
	uint64_t time = machine->time, own_expiry = UINT64_MAX;
	bool is_own = false;
	struct object *own;

	/* It is the call, before the return address, that tells which code this is. */
	frame->offset -= frame->is_return;
	if (frame->object->key.pid != process->pid && process->has_generated_code) {
		TRY(machine_jit_object(machine, process, &own));
		TRY(object_jit_of_child(own, frame->object, time, &frame->offset, &own_expiry,
					&is_own));
		frame->object = is_own ? own : frame->object;
		time = process->started ?: time;
	}
	if (!is_own)
		TRY(object_jit_offset(frame->object, time, &frame->offset, expiry));
	if (time != machine->time)
		*expiry = own_expiry;
	frame->offset += frame->is_return;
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
