/* machine/threads.h: the threads and processes that are alive, or lately were. */
#pragma once

#include "base/hash.h"
#include "machine/maps.h"
#include "machine/sample.h"

struct process {
	int32_t pid;
	struct maps *maps;
	/* Inside execve(), a sample's user frames are still those of the old program. */
	bool may_be_in_exec;
	struct maps *maps_before_exec;
	struct maps *recovered_maps; /* read from /proc after a gap: see MISC_MAP_GAP */
	uint64_t layout;	     /* see machine/resolver.h */
	bool has_generated_code;
	uint8_t language; /* of the runtime that it has mapped: see machine/languages.h */
	uint64_t started; /* when its program did, by a fork or an exec; 0 if unknown */
	struct thread *live_threads; /* the first of a list */
	size_t thread_count;	     /* live or not */
	uint64_t burst_start;	     /* the time of the first of @burst_size maps in a second */
	uint32_t burst_size;
	const struct process *snapshot; /* the last copy for workers: see machine/lanes.h */
	uint64_t snapshot_set;		/* which it lasts as long as */
};

struct thread {
	int32_t tid;
	struct process *process;
	const char *comm;	 /* NULL if unknown; else own_comm, or one of threads.names */
	char own_comm[16];	 /* as long as the kernel's names get */
	const struct task *task; /* made when it is first asked for */
	bool is_live;
	uint64_t exit_number;		       /* the value of exit_count at its exit */
	struct thread *next_live, **live_link; /* in that list: the next, and what points to this */
	struct map totals; /* from a counter's id to its last value in this thread */
	uint64_t last_reading_time;
};

enum {
	/* The kernel is still sampled after an EXIT. Maps and names last for this many more. */
	EXITS_WITH_MAPS = 256,
	RECENT_EXITS = 4096,
	RECENT_THREADS = 64,
};

/* A zeroed table is empty. */
struct threads {
	struct map by_tid, processes;
	struct thread *recent[RECENT_THREADS]; /* by the low bits of the tid */
	uint64_t recent_exits[RECENT_EXITS];   /* keys of by_tid */
	uint64_t exit_count;
	uint64_t last_layout;
	uint64_t gap_end;    /* a time before which records of threads and maps were lost; or 0 */
	struct map flooders; /* the pids that have had a large burst of maps since the last loss */
	uint32_t task_count;
	struct map last_names;	 /* by tid, of forgotten threads that a task's tid or pid names */
	struct map comm_numbers; /* the tasks' names, in the order of their numbers */
	struct string_pool names;
	struct arena tasks;
};

void threads_release(struct threads *threads);

MUST_USE struct perch_error *threads_look_up(struct threads *threads, int32_t pid, int32_t tid,
					     struct thread **thread);

/* NULL unless that process is known to have that thread. It lasts until the next threads_exit(). */
static inline struct thread *threads_find(struct threads *threads, int32_t pid, int32_t tid)
{
	struct thread **recent = &threads->recent[(uint32_t)tid % RECENT_THREADS];

	if (unlikely(!*recent || (*recent)->tid != tid))
		*recent = map_pointer(&threads->by_tid, (uint32_t)tid);
	return *recent && (*recent)->process->pid == pid ? *recent : NULL;
}

/* The same, but adds a nameless thread, or moves one to that process, if need be. */
MUST_USE static inline struct perch_error *threads_get(struct threads *threads, int32_t pid,
						       int32_t tid, struct thread **thread)
{
	*thread = threads_find(threads, pid, tid);
	return *thread ? NULL : threads_look_up(threads, pid, tid, thread);
}

/* The last name of a task's tid or pid, good until the next record; NULL if it had none. */
const char *threads_last_name(const struct threads *threads, int32_t tid);
/* Sets thread->task. */
MUST_USE struct perch_error *threads_make_task(struct threads *threads, struct thread *thread);

/* The present task of a thread, which is added, nameless, if it is unknown. */
MUST_USE static inline struct perch_error *threads_get_task(struct threads *threads, int32_t pid,
							    int32_t tid, const struct task **task)
{
	struct thread *thread;

	TRY(threads_get(threads, pid, tid, &thread));
	if (!thread->task)
		TRY(threads_make_task(threads, thread));
	*task = thread->task;
	return NULL;
}

MUST_USE struct perch_error *threads_fork(struct threads *threads, const struct record *record);
MUST_USE struct perch_error *threads_rename(struct threads *threads, const struct record *record);
MUST_USE struct perch_error *threads_exit(struct threads *threads, const struct record *record);
MUST_USE struct perch_error *threads_map(struct threads *threads, struct process *process,
					 const struct mapping *mapping);
/* The same for a MISC_RECOVERED record, which only counts where nothing else is mapped. */
MUST_USE struct perch_error *threads_recover_map(struct threads *threads, struct process *process,
						 const struct mapping *mapping);
/*
 * A gap is a time in which records of threads and maps were lost. This forgets every map and name,
 * as any may have been replaced, and takes none until @end.
 */
void threads_begin_gap(struct threads *threads, uint64_t end);
/*
 * For a recorder that marks no gaps, such as perf. The first counts a map of code. After a LOST
 * record, the second forgets the maps of each process that made so many that some were likely lost.
 */
MUST_USE struct perch_error *threads_count_map(struct threads *threads, struct process *process,
					       uint64_t time);
void threads_forget_floods(struct threads *threads);
/* Whether @record dates from a gap, so that a record lost from another ring may have undone it. */
bool threads_is_in_gap(const struct threads *threads, const struct record *record);
/* Drops the maps from before an exec, once the new program has been sampled. */
void threads_end_exec(struct threads *threads, struct process *process);
/* @thread runs again after its EXIT. If it is a main thread, one that called exec has its tid. */
void threads_revive(struct thread *thread);
