#include "tui/thread_menu.h"

#include "output/percent.h"
#include "tui/dialogs.h"

struct thread_share {
	const struct task *task; /* the last name that it had */
	uint64_t period;
};

struct thread_menu {
	struct map positions; /* by tid, plus one */
	VEC(struct thread_share) threads;
	VEC(struct menu_item) items;
	struct arena arena;
};

static void thread_menu_release(struct thread_menu *menu)
{
	map_release(&menu->positions);
	vec_release(&menu->threads);
	vec_release(&menu->items);
	arena_release(&menu->arena);
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_share *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: COMPARE(a->task->tid, b->task->tid);
}

static struct perch_error *sum_threads(struct thread_menu *menu, const struct histogram *histogram,
				       const struct recorded_event *event)
{
	vec_for_each(entry, &histogram->table.entries) {
		const struct histogram_context *context =
			&histogram->contexts.items[entry->context];

		if (context->event != event)
			continue;
		struct map_entry *position =
			NEED(map_entry(&menu->positions, (uint32_t)context->task->tid));

		if (!position->number) {
			TRY(vec_push(&menu->threads,
				     (struct thread_share){ .task = context->task }));
			position->number = menu->threads.count;
		}
		struct thread_share *thread = &menu->threads.items[position->number - 1];

		thread->period += entry->period;
		if (context->task->number > thread->task->number)
			thread->task = context->task;
	}
	vec_sort(&menu->threads, compare_threads);
	return NULL;
}

struct perch_error *thread_menu_run(struct browser *browser)
{
	AUTO(thread_menu_release) struct thread_menu menu = {};
	struct outline *outline = &browser->outline;
	const struct histogram *histogram = &outline->report->histogram;
	const struct recorded_event *event = outline->rows.options.events[0];
	ptrdiff_t chosen = 1;

	TRY(sum_threads(&menu, histogram, event));
	TRY(vec_push(&menu.items, (struct menu_item){ .text = "All threads" }));
	vec_for_each(thread, &menu.threads) {
		const char *text = NEED(arena_printf(
			&menu.arena, "%6.2f%%  %7d  %s",
			percent_of(thread->period, histogram_total(histogram, event).period),
			thread->task->tid, thread->task->comm));

		TRY(vec_push(&menu.items, (struct menu_item){ .text = text }));
	}
	TRY(dialog_menu(browser, "Zoom to a thread", menu.items.items, menu.items.count, &chosen));
	if (chosen < 0)
		return NULL;
	TRY(zoom_set_threads(&outline->zoom, chosen ? ZOOM_THREAD : ZOOM_ALL_THREADS,
			     chosen ? menu.threads.items[chosen - 1].task : NULL));
	return browser_update(browser, outline_build);
}
