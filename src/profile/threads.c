#include "profile/threads.h"

enum {
	IDLE_TID = 0,
	NO_ID = -1, /* not recorded, or of a thread that has been reaped */
	COMM_LIMIT = 4096,
};

static void set_live(struct thread *thread, bool is_live)
{
	if (thread->is_live == is_live)
		return;
	thread->is_live = is_live;
	if (is_live)
		LIST_INSERT_HEAD(&thread->process->live_threads, thread, siblings);
	else
		LIST_REMOVE(thread, siblings);
}

static void drop_maps(struct process *process)
{
	maps_release(&process->maps);
	maps_release(&process->maps_before_exec);
	process->layout = 0;
}

static struct perch_error *get_process(struct threads *threads, int32_t pid,
				       struct process **process)
{
	struct map_entry *entry = NEED(map_entry(&threads->processes, (uint32_t)pid));

	if (!entry->pointer) {
		struct process *added = NEED(arena_new(&threads->arena, struct process, 1));

		added->pid = pid;
		entry->pointer = added;
	}
	*process = entry->pointer;
	return NULL;
}

static struct perch_error *set_comm(struct threads *threads, struct thread *thread,
				    const char *name)
{
	const char *comm = NEED(string_pool_intern(&threads->names, name, COMM_LIMIT));

	if (comm != thread->comm)
		thread->task = NULL;
	thread->comm = comm;
	return NULL;
}

static struct perch_error *join_process(struct threads *threads, struct thread *thread, int32_t pid)
{
	set_live(thread, false);
	TRY(get_process(threads, pid, &thread->process));
	set_live(thread, true);
	thread->task = NULL;
	return NULL;
}

struct perch_error *threads_look_up(struct threads *threads, int32_t pid, int32_t tid,
				    struct thread **found)
{
	uint64_t key = tid == NO_ID ? 1ULL << 32 | (uint32_t)pid : (uint32_t)tid;
	struct map_entry *entry = map_find(&threads->by_tid, key);

	if (!entry)
		entry = NEED(map_entry(&threads->by_tid, key));
	struct thread *thread = entry->pointer;

	if (!thread) {
		thread = NEED(arena_new(&threads->arena, struct thread, 1));
		thread->tid = tid;
		if (tid == IDLE_TID)
			TRY(set_comm(threads, thread, "swapper"));
		TRY(join_process(threads, thread, pid));
		set_live(thread, tid != NO_ID);
		entry->pointer = thread;
	} else if (thread->process->pid != pid && pid != NO_ID) {
		TRY(join_process(threads, thread, pid));
	}
	*found = threads->recent[(uint32_t)tid % RECENT_THREADS] = thread;
	return NULL;
}

struct perch_error *threads_make_task(struct threads *threads, struct thread *thread)
{
	struct task *task = NEED(arena_new(&threads->arena, struct task, 1));
	char stand_in[16];

	snprintf(stand_in, sizeof(stand_in), ":%d", thread->tid);
	*task = (struct task){
		.pid = thread->process->pid,
		.tid = thread->tid,
		.comm = thread->comm
				?: NEED(string_pool_intern(&threads->names, stand_in, SIZE_MAX)),
		.number = threads->task_count++,
	};
	thread->task = task;
	return NULL;
}

struct perch_error *threads_fork(struct threads *threads, const struct record *record)
{
	const struct record_task *fork = &record->task;
	struct thread *parent, *child;

	TRY(threads_get(threads, fork->parent_pid, fork->parent_tid, &parent));
	TRY(threads_get(threads, fork->pid, fork->tid, &child));
	if (child == parent)
		return NULL;
	set_live(child, true);
	map_release(&child->totals);
	child->comm = parent->comm;
	child->task = NULL;

	struct process *from = parent->process, *to = child->process;

	if (from == to || fork->pid != fork->tid)
		return NULL;
	drop_maps(to);
	/* The flag marks a process that was already running: its own maps follow. */
	if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC)) {
		to->maps = maps_share(from->maps);
		to->maps_before_exec = maps_share(from->maps_before_exec);
		to->may_be_in_exec = from->may_be_in_exec;
		to->layout = from->layout;
	}
	return NULL;
}

void threads_revive(struct thread *thread)
{
	struct thread *caller = NULL, *other;

	/* An exec ends every other thread first; more than one is left only if records were lost.
	 */
	if (thread->tid == thread->process->pid)
		LIST_FOREACH(other, &thread->process->live_threads, siblings)
			if (!caller || other->last_reading_time > caller->last_reading_time)
				caller = other;
	if (caller) {
		map_release(&thread->totals);
		thread->totals = caller->totals;
		caller->totals = (struct map){};
		set_live(caller, false);
	}
	set_live(thread, true);
}

struct perch_error *threads_rename(struct threads *threads, const struct record *record)
{
	struct thread *thread;

	TRY(threads_get(threads, record->comm.pid, record->comm.tid, &thread));
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		struct process *process = thread->process;

		if (!thread->is_live)
			threads_revive(thread);
		maps_release(&process->maps_before_exec);
		process->may_be_in_exec = true;
		process->maps_before_exec = TAKE(process->maps);
		process->layout = ++threads->last_layout;
	}
	return set_comm(threads, thread, record->comm.name);
}

void threads_end_exec(struct threads *threads, struct process *process)
{
	process->may_be_in_exec = false;
	maps_release(&process->maps_before_exec);
	process->layout = ++threads->last_layout;
}

struct perch_error *threads_exit(struct threads *threads, const struct record *record)
{
	struct thread *thread;

	TRY(threads_get(threads, record->task.pid, record->task.tid, &thread));
	set_live(thread, false);
	map_release(&thread->totals);
	if (!LIST_EMPTY(&thread->process->live_threads))
		return NULL;

	struct process **oldest = &threads->recent_exits[threads->exit_count++ % RECENT_EXITS];

	if (*oldest && *oldest != thread->process && LIST_EMPTY(&(*oldest)->live_threads))
		drop_maps(*oldest);
	*oldest = thread->process;
	return NULL;
}

struct perch_error *threads_map(struct threads *threads, struct process *process,
				const struct mapping *mapping)
{
	process->layout = ++threads->last_layout;
	return maps_insert(&process->maps, mapping);
}

void threads_release(struct threads *threads)
{
	vec_for_each(entry, &threads->by_tid.entries)
		if (entry->pointer)
			map_release(&((struct thread *)entry->pointer)->totals);
	vec_for_each(entry, &threads->processes.entries)
		if (entry->pointer)
			drop_maps(entry->pointer);
	map_release(&threads->by_tid);
	map_release(&threads->processes);
	string_pool_release(&threads->names);
	arena_release(&threads->arena);
}
