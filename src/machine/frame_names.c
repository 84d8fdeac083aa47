#include "machine/frame_names.h"

#include "base/pool.h"
#include "base/radix_sort.h"

enum {
	FRAMES_PER_TASK = 1024 /* of a file whose symbols are sought */
};

/*
 * A call that never returns can be its function's last instruction, and then the return address
 * lies outside it. In the kernel, a chain also holds interrupted addresses, which can be a
 * function's first, so there the symbol at the address is trusted.
 */
static struct perch_error *find_symbol(struct frame *frame)
{
	const struct symbol *before;

	TRY(dso_function(frame->dso, frame->offset, &frame->symbol));
	if (!frame->is_return || frame->cpumode != PERF_RECORD_MISC_USER || !frame->offset ||
	    (symbol_is_named(frame->symbol) &&
	     (frame->symbol->start != frame->offset || frame->symbol->is_label)))
		return NULL;
	TRY(dso_function(frame->dso, frame->offset - 1, &before));
	if (before || !symbol_is_named(frame->symbol))
		frame->symbol = before;
	return NULL;
}

static uint64_t source_offset(const struct frame *frame)
{
	bool follows_call = frame->is_return && frame->offset &&
			    !(frame->symbol && frame->symbol->start == frame->offset);

	return frame->offset - follows_call;
}

struct perch_error *frame_look_up(struct frame *frame, enum frame_detail detail)
{
	if (frame_is_looked_up(frame, detail))
		return NULL;
	if (!frame->is_named && frame->dso)
		TRY(find_symbol(frame));
	frame->is_named = true;
	if (detail == FRAME_SOURCE && frame->dso)
		TRY(dso_source(frame->dso, source_offset(frame), &frame->source));
	frame->is_located = detail == FRAME_SOURCE;
	return NULL;
}

struct lookup {
	uint64_t key; /* the frame's offset, and later the number of its source_part */
	struct frame *frame;
	bool is_unread; /* that part is */
};

/* A run of one dso's lookups. */
struct lookup_task {
	struct lookup *first, *end;
};

typedef VEC(struct lookup) lookups;

/*
 * Lookups go in steps, and the tasks of a step run in parallel: for each dso, load the symbols;
 * for each run of its frames, find them; for each dso, open the debug information; for each unit
 * of that, find the lines.
 */
struct naming {
	VEC(lookups) lists;	/* one for each dso */
	struct map list_of_dso; /* its position, from 1 */
	size_t frame_count;
	VEC(struct lookup_task) tasks;
	size_t slow_tasks; /* those that have a file to read */
	struct pool *pool;
};

static void naming_release(struct naming *naming)
{
	vec_for_each(list, &naming->lists)
		vec_release(list);
	vec_release(&naming->lists);
	map_release(&naming->list_of_dso);
	vec_release(&naming->tasks);
	pool_release(&naming->pool);
}

static struct perch_error *add_frame(struct naming *naming, struct frame *frame)
{
	struct map_entry *position = NEED(map_entry(&naming->list_of_dso, frame->dso->number));

	if (!position->number) {
		TRY(vec_push(&naming->lists, (lookups){}));
		position->number = naming->lists.count;
	}
	naming->frame_count++;
	return vec_push(&naming->lists.items[position->number - 1],
			(struct lookup){ .key = frame->offset, .frame = frame });
}

static struct perch_error *add_task(struct naming *naming, struct lookup *first, size_t count,
				    bool is_slow)
{
	naming->slow_tasks += is_slow;
	return vec_push(&naming->tasks, (struct lookup_task){ first, first + count });
}

static struct perch_error *run_tasks(struct naming *naming, pool_call *run)
{
	struct calls calls = { .count = naming->tasks.count,
			       .run = run,
			       .context = naming->tasks.items };
	bool is_worth_threads = naming->slow_tasks > 1 || naming->frame_count > FRAMES_PER_TASK;

	naming->tasks.count = naming->slow_tasks = 0;
	if (is_worth_threads && !naming->pool)
		TRY(pool_new(&naming->pool));
	if (naming->pool) {
		pool_start(naming->pool, &calls, false);
		return pool_wait(naming->pool, &calls);
	}
	for (size_t i = 0; i < calls.count; i++)
		TRY(run(calls.context, i, 0));
	return NULL;
}

/* Neighbours then share their symbol, and what the CPU has cached. */
static struct perch_error *sort_task(const struct lookup_task *task)
{
	return radix_sort(task->first, task->end - task->first, sizeof(*task->first));
}

static struct perch_error *load_symbols(void *tasks, size_t i, size_t worker UNUSED)
{
	const struct lookup_task *task = (struct lookup_task *)tasks + i;

	TRY(sort_task(task));
	return frame_look_up(task->first->frame, FRAME_SYMBOL);
}

static struct perch_error *look_up_all(const struct lookup_task *task, enum frame_detail detail)
{
	const int ahead = 8;

	for (const struct lookup *lookup = task->first; lookup < task->end; lookup++) {
		if (task->end - lookup > ahead)
			PREFETCH(lookup[ahead].frame);
		TRY(frame_look_up(lookup->frame, detail));
	}
	return NULL;
}

static struct perch_error *find_symbols(void *tasks, size_t i, size_t worker UNUSED)
{
	return look_up_all((struct lookup_task *)tasks + i, FRAME_SYMBOL);
}

static struct perch_error *find_parts(void *tasks, size_t i, size_t worker UNUSED)
{
	const struct lookup_task *task = (struct lookup_task *)tasks + i;

	for (struct lookup *lookup = task->first; lookup < task->end; lookup++) {
		struct source_part part;

		TRY(dso_source_part(lookup->frame->dso, source_offset(lookup->frame), &part));
		lookup->key = part.number;
		lookup->is_unread = part.is_unread;
	}
	return sort_task(task);
}

static struct perch_error *find_sources(void *tasks, size_t i, size_t worker UNUSED)
{
	return look_up_all((struct lookup_task *)tasks + i, FRAME_SOURCE);
}

static struct perch_error *name_all(struct naming *naming)
{
	vec_for_each(list, &naming->lists)
		TRY(add_task(naming, list->items, list->count,
			     dso_symbols_are_unread(list->items->frame->dso)));
	TRY(run_tasks(naming, load_symbols));
	vec_for_each(list, &naming->lists) {
		/* The other kinds are looked up under a lock. */
		size_t step = list->items->frame->dso->key.kind == DSO_FILE ? FRAMES_PER_TASK
									    : list->count;

		for (size_t i = 0; i < list->count; i += step)
			TRY(add_task(naming, list->items + i, MIN(step, list->count - i), false));
	}
	return run_tasks(naming, find_symbols);
}

static struct perch_error *locate_all(struct naming *naming)
{
	vec_for_each(list, &naming->lists)
		TRY(add_task(naming, list->items, list->count,
			     dso_source_is_unread(list->items->frame->dso)));
	TRY(run_tasks(naming, find_parts));
	vec_for_each(list, &naming->lists)
		for (size_t i = 0, end = 0; i < list->count; i = end) {
			while (end < list->count && list->items[end].key == list->items[i].key)
				end++;
			TRY(add_task(naming, list->items + i, end - i, list->items[i].is_unread));
		}
	return run_tasks(naming, find_sources);
}

struct perch_error *frames_look_up(struct frames *frames, const frame_id *ids, size_t count,
				   enum frame_detail detail)
{
	/* The kernel comes last, as its symbols are already loading. */
	for (int is_kernel = 0; is_kernel < 2; is_kernel++) {
		AUTO(naming_release) struct naming naming = {};

		for (size_t i = 0; i < count; i++) {
			struct frame *frame = &frames->all.items[ids ? ids[i] : i];

			if (!frame->dso)
				TRY(frame_look_up(frame, detail));
			else if (!frame_is_looked_up(frame, detail) &&
				 (frame->cpumode == PERF_RECORD_MISC_KERNEL) == is_kernel)
				TRY(add_frame(&naming, frame));
		}
		TRY(name_all(&naming));
		if (detail == FRAME_SOURCE)
			TRY(locate_all(&naming));
	}
	return NULL;
}
