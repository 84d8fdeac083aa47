#include "machine/threads.h"

enum {
	IDLE_TID = 0,
	NO_ID = -1, /* not recorded, or of a thread that has been reaped */
	COMM_LIMIT = 4096,
	FLOOD_OF_MAPS = 1024, /* in a second; a program's start-up makes fewer */
};

static void set_live(struct thread *thread, bool is_live)
{
	if (thread->is_live == is_live)
		return;
	thread->is_live = is_live;
	if (is_live) {
		thread->live_link = &thread->process->live_threads;
		thread->next_live = *thread->live_link;
		*thread->live_link = thread;
		if (thread->next_live)
			thread->next_live->live_link = &thread->next_live;
	} else {
		*thread->live_link = thread->next_live;
		if (thread->next_live)
			thread->next_live->live_link = thread->live_link;
	}
}

static void drop_maps(struct process *process)
{
	maps_release(&process->maps);
	maps_release(&process->maps_before_exec);
	maps_release(&process->recovered_maps);
	process->layout = 0;
}

static struct perch_error *get_process(struct threads *threads, int32_t pid,
				       struct process **process)
{
	struct map_entry *entry = NEED(map_entry(&threads->processes, (uint32_t)pid));

	*process = entry->pointer = entry->pointer ?: NEED(calloc(1, sizeof(**process)));
	(*process)->pid = pid;
	return NULL;
}

static void leave_process(struct threads *threads, struct thread *thread)
{
	set_live(thread, false);
	struct process *process = TAKE(thread->process);

	if (!process || --process->thread_count)
		return;
	map_remove(&threads->processes, map_find(&threads->processes, (uint32_t)process->pid));
	drop_maps(process);
	free(process);
}

/* Moves its name to where it lasts as long as the table. */
static struct perch_error *keep_comm(struct threads *threads, struct thread *thread)
{
	if (thread && thread->comm == thread->own_comm)
		thread->comm = NEED(string_pool_intern(&threads->names, thread->comm, SIZE_MAX));
	return NULL;
}

static struct perch_error *keep_last_name(struct threads *threads, struct thread *thread)
{
	struct map_entry *entry = map_find(&threads->last_names, (uint32_t)thread->tid);

	if (!entry)
		return NULL;
	TRY(keep_comm(threads, thread));
	entry->pointer = (void *)thread->comm;
	return NULL;
}

static void forget(struct threads *threads, struct map_entry *entry)
{
	struct thread *thread = entry->pointer;

	map_remove(&threads->by_tid, entry);
	if (!thread)
		return;
	threads->recent[(uint32_t)thread->tid % RECENT_THREADS] = NULL;
	leave_process(threads, thread);
	map_release(&thread->totals);
	free(thread);
}

static uint64_t key_of(int32_t pid, int32_t tid)
{
	return tid == NO_ID ? 1ULL << 32 | (uint32_t)pid : (uint32_t)tid;
}

/* The one that exited @age exits ago, unless it has run again since. */
static struct map_entry *exited(const struct threads *threads, uint64_t age)
{
	uint64_t number = threads->exit_count - age;
	struct map_entry *entry =
		map_find(&threads->by_tid, threads->recent_exits[number % RECENT_EXITS]);
	const struct thread *thread = entry && threads->exit_count > age ? entry->pointer : NULL;

	return thread && !thread->is_live && thread->exit_number == number ? entry : NULL;
}

/* Counts an exit, if there is such a thread, and lets go of what earlier ones left. */
static struct perch_error *retire(struct threads *threads, uint64_t key)
{
	struct map_entry *entry = map_find(&threads->by_tid, key);
	struct thread *thread = entry ? entry->pointer : NULL;

	if (!thread)
		return NULL;
	thread->exit_number = ++threads->exit_count;
	if ((entry = exited(threads, EXITS_WITH_MAPS))) {
		thread = entry->pointer;
		if (thread->tid == thread->process->pid && !thread->process->live_threads)
			drop_maps(thread->process);
	}
	if ((entry = exited(threads, RECENT_EXITS))) {
		thread = entry->pointer;
		/* A main thread comes back if another calls exec. */
		if (thread->tid != thread->process->pid || !thread->process->live_threads) {
			TRY(keep_last_name(threads, thread));
			forget(threads, entry);
		}
	}
	threads->recent_exits[threads->exit_count % RECENT_EXITS] = key;
	return NULL;
}

/* A thread may take new names without end, so a name is interned only once a task needs it. */
static struct perch_error *set_comm(struct threads *threads, struct thread *thread,
				    const char *name)
{
	size_t length = strnlen(name, COMM_LIMIT);

	if (!thread->comm || strncmp(thread->comm, name, COMM_LIMIT) != 0)
		thread->task = NULL;
	if (length < sizeof(thread->own_comm))
		thread->comm = memcpy(thread->own_comm, name, length + 1);
	else
		thread->comm = NEED(string_pool_intern(&threads->names, name, length));
	return NULL;
}

static struct perch_error *join_process(struct threads *threads, struct thread *thread, int32_t pid)
{
	struct process *process;

	TRY(get_process(threads, pid, &process));
	process->thread_count++;
	leave_process(threads, thread);
	thread->process = process;
	set_live(thread, thread->tid != NO_ID);
	thread->task = NULL;
	return NULL;
}

struct perch_error *threads_look_up(struct threads *threads, int32_t pid, int32_t tid,
				    struct thread **found)
{
	struct map_entry *entry = NEED(map_entry(&threads->by_tid, key_of(pid, tid)));
	struct thread *thread = entry->pointer;

	if (!thread) {
		AUTO(memory_release) struct thread *added = NEED(calloc(1, sizeof(*added)));

		added->tid = tid;
		if (tid == IDLE_TID)
			TRY(set_comm(threads, added, "swapper"));
		TRY(join_process(threads, added, pid));
		entry->pointer = thread = TAKE(added);
	} else if (thread->process->pid != pid && pid != NO_ID) {
		TRY(join_process(threads, thread, pid));
	}
	*found = threads->recent[(uint32_t)tid % RECENT_THREADS] = thread;
	return NULL;
}

struct perch_error *threads_make_task(struct threads *threads, struct thread *thread)
{
	struct task *task = NEED(arena_new(&threads->tasks, struct task, 1));
	char stand_in[16];

	NEED(map_entry(&threads->last_names, (uint32_t)thread->tid));
	NEED(map_entry(&threads->last_names, (uint32_t)thread->process->pid));
	TRY(keep_comm(threads, thread));
	TRY(keep_comm(threads, map_pointer(&threads->by_tid, (uint32_t)thread->process->pid)));
	if (!thread->comm)
		snprintf(stand_in, sizeof(stand_in), ":%d", thread->tid);
	*task = (struct task){
		.pid = thread->process->pid,
		.tid = thread->tid,
		.comm = thread->comm
				?: NEED(string_pool_intern(&threads->names, stand_in, SIZE_MAX)),
		.number = threads->task_count++,
	};
	task->process = threads_last_name(threads, task->pid) ?: task->comm;
	task->comm_number = NEED(map_entry(&threads->comm_numbers, (uintptr_t)task->comm)) -
			    threads->comm_numbers.entries.items;
	thread->task = task;
	return NULL;
}

const char *threads_last_name(const struct threads *threads, int32_t tid)
{
	const struct map_entry *entry = map_find(&threads->by_tid, (uint32_t)tid);

	if (entry && entry->pointer)
		return ((const struct thread *)entry->pointer)->comm;
	return map_pointer(&threads->last_names, (uint32_t)tid);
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
	if (parent->comm == parent->own_comm)
		child->comm = memcpy(child->own_comm, parent->own_comm, sizeof(child->own_comm));
	else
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
		to->recovered_maps = maps_share(from->recovered_maps);
		to->may_be_in_exec = from->may_be_in_exec;
		/* Each may list other code at the same addresses from here on. */
		to->has_generated_code = from->has_generated_code;
		to->language = from->language;
		to->layout = to->has_generated_code ? ++threads->last_layout : from->layout;
		to->started = fork->time;
	}
	return NULL;
}

void threads_revive(struct thread *thread)
{
	struct thread *caller = NULL, *other;

	/* An exec ends all other threads first; several are left only if records were lost. */
	if (thread->tid == thread->process->pid)
		for (other = thread->process->live_threads; other; other = other->next_live)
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

bool threads_is_in_gap(const struct threads *threads, const struct record *record)
{
	return record->sample.time && record->sample.time < threads->gap_end;
}

void threads_begin_gap(struct threads *threads, uint64_t end)
{
	threads->gap_end = MAX(threads->gap_end, end);
	vec_for_each(entry, &threads->by_tid.entries) {
		struct thread *thread = entry->pointer;

		if (!thread || thread->tid == IDLE_TID)
			continue;
		drop_maps(thread->process);
		thread->process->may_be_in_exec = false;
		thread->comm = NULL;
		thread->task = NULL;
	}
}

struct perch_error *threads_count_map(struct threads *threads, struct process *process,
				      uint64_t time)
{
	if (time - process->burst_start > NS_PER_SEC) {
		process->burst_start = time;
		process->burst_size = 0;
	}
	if (++process->burst_size >= FLOOD_OF_MAPS)
		NEED(map_entry(&threads->flooders, (uint32_t)process->pid));
	return NULL;
}

void threads_forget_floods(struct threads *threads)
{
	vec_for_each(flooder, &threads->flooders.entries) {
		const struct map_entry *entry = map_find(&threads->processes, flooder->key);

		if (entry && entry->pointer)
			drop_maps(entry->pointer);
		threads->gap_end = MAX(threads->gap_end, 1);
	}
	map_release(&threads->flooders);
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
		process->may_be_in_exec = !threads_is_in_gap(threads, record);
		process->started = record->sample.time;
		process->has_generated_code = false;
		process->language = LANGUAGE_NATIVE;
		process->maps_before_exec = TAKE(process->maps);
		process->layout = ++threads->last_layout;
	}
	return threads_is_in_gap(threads, record) ? NULL
						  : set_comm(threads, thread, record->comm.name);
}

void threads_end_exec(struct threads *threads, struct process *process)
{
	process->may_be_in_exec = false;
	maps_release(&process->maps_before_exec);
	maps_release(&process->recovered_maps);
	process->layout = ++threads->last_layout;
}

struct perch_error *threads_exit(struct threads *threads, const struct record *record)
{
	struct thread *thread;

	TRY(threads_get(threads, record->task.pid, record->task.tid, &thread));
	set_live(thread, false);
	map_release(&thread->totals);

	int32_t pid = thread->process->pid, tid = thread->tid;
	bool ends_process = !thread->process->live_threads;

	TRY(retire(threads, key_of(pid, tid)));
	if (ends_process && tid != pid)
		TRY(retire(threads, key_of(pid, pid)));
	if (ends_process && pid != NO_ID)
		TRY(retire(threads, key_of(pid, NO_ID)));
	return NULL;
}

struct perch_error *threads_recover_map(struct threads *threads, struct process *process,
					const struct mapping *mapping)
{
	process->layout = ++threads->last_layout;
	return maps_insert(&process->recovered_maps, mapping);
}

struct perch_error *threads_map(struct threads *threads, struct process *process,
				const struct mapping *mapping)
{
	const struct mapping *known = maps_find(process->maps, mapping->start);

	/* A heap is told of each time that it grows back, and a new layout empties the cache. */
	if (known && known->dso == mapping->dso && known->bias == mapping->bias &&
	    known->is_data == mapping->is_data && known->last >= mapping->last)
		return NULL;
	process->layout = ++threads->last_layout;
	return maps_insert(&process->maps, mapping);
}

void threads_release(struct threads *threads)
{
	while (threads->by_tid.entries.count)
		forget(threads, &threads->by_tid.entries.items[threads->by_tid.entries.count - 1]);
	map_release(&threads->by_tid);
	map_release(&threads->processes);
	map_release(&threads->last_names);
	map_release(&threads->comm_numbers);
	map_release(&threads->flooders);
	string_pool_release(&threads->names);
	arena_release(&threads->tasks);
}
