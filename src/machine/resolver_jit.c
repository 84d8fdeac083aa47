/* machine/resolver_jit.c: a dso for the generated code of each program that a pid has run. */
#include "machine/expiry.h"
#include "machine/resolver.h"
#include "symbol/jit/jit.h"

struct perch_error *resolver_jit_dso(struct resolver *resolver, const struct process *process,
				     struct dso **dso)
{
	struct dso_key key = { .kind = DSO_JIT,
			       .generation = process->started,
			       .pid = process->pid };
	struct map_entry *last = NEED(map_entry(&resolver->jits, (uint32_t)process->pid));

	TRY(symbols_dso(resolver->symbols, &key, dso));
	if (last->pointer == *dso)
		return NULL;
	if (last->pointer) {
		dso_end_jit(last->pointer, process->started, true);
		resolver_forget_jit(resolver);
	}
	dso_begin_jit(*dso, process->started, last->pointer);
	last->pointer = *dso;
	return NULL;
}

/* A forked child has the code that its parent had at the fork, except where it lists its own. */
struct perch_error *resolver_locate_jit(struct resolver *resolver, const struct process *process,
					struct frame *frame, uint64_t *expiry)
{
	uint64_t time = resolver->time, own_expiry = UINT64_MAX;
	bool is_own = false;
	struct dso *own;

	/* It is the call, before the return address, that tells which code this is. */
	frame->offset -= frame->is_return;
	if (frame->dso->key.pid != process->pid && process->has_generated_code) {
		TRY(resolver_jit_dso(resolver, process, &own));
		TRY(dso_jit_of_child(own, frame->dso, time, &frame->offset, &own_expiry, &is_own));
		frame->dso = is_own ? own : frame->dso;
		time = process->started ?: time;
	}
	if (!is_own)
		TRY(dso_jit_offset(frame->dso, time, &frame->offset, expiry));
	if (time != resolver->time)
		*expiry = own_expiry;
	frame->offset += frame->is_return;
	frame->dso->language = process->language;
	return NULL;
}

/* The code of an earlier process with the pid ends here, not at the child's first sample. */
struct perch_error *resolver_fork(struct resolver *resolver, const struct record *record)
{
	const struct record_task *fork = &record->task;
	struct thread *child;
	struct dso *own;

	TRY(threads_fork(&resolver->threads, record));
	if (fork->pid != fork->tid || !map_pointer(&resolver->jits, (uint32_t)fork->pid))
		return NULL;
	TRY(threads_get(&resolver->threads, fork->pid, fork->tid, &child));
	return child->process->has_generated_code ? resolver_jit_dso(resolver, child->process, &own)
						  : NULL;
}

struct perch_error *resolver_exit(struct resolver *resolver, const struct record *record)
{
	const struct record_task *exit = &record->task;
	const struct map_entry *last = map_find(&resolver->jits, (uint32_t)exit->pid);
	struct thread *thread;

	TRY(threads_exit(&resolver->threads, record));
	if (!last || !last->pointer || exit->tid != exit->pid)
		return NULL;
	TRY(threads_get(&resolver->threads, exit->pid, exit->tid, &thread));
	if (thread->process->live_threads)
		return NULL;
	dso_end_jit(last->pointer, exit->time, false);
	resolver_forget_jit(resolver);
	return NULL;
}
