/* api/counters.c: counts events around a piece of the calling thread's own code. */
#include "capture/counters.h"

#include <errno.h>
#include <perch/counters.h>
#include <sys/mman.h>

#include "api/caller.h"
#include "capture/own_counter.h"

struct counter_slot {
	struct own_counter counter;
	struct own_reading start, end;
	struct perch_count count;
	bool has_warned;
};

struct perch_counters {
	struct warnings warnings;
	struct event_list list;
	struct target target;
	struct counters opened;
	VEC(struct counter_slot) slots;
	pthread_t counted_thread;
	bool *has_pages; /* in a page that a fork wipes, as the child loses the counters' pages */
};

static bool has_pages(const struct perch_counters *counters)
{
	return counters->has_pages && *counters->has_pages;
}

void perch_counters_close(struct perch_counters *counters)
{
	if (!counters)
		return;
	if (has_pages(counters))
		vec_for_each(slot, &counters->slots)
			own_counter_unmap(&slot->counter);
	if (counters->has_pages)
		munmap(counters->has_pages, getpagesize());
	vec_release(&counters->slots);
	counters_release(&counters->opened);
	target_release(&counters->target);
	event_list_release(&counters->list);
	warnings_release(&counters->warnings);
	free(counters);
}

static bool *page_wiped_by_fork(void)
{
	bool *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	if (page == MAP_FAILED)
		return NULL;
	*page = madvise(page, getpagesize(), MADV_WIPEONFORK) == 0;
	return page;
}

static struct perch_error *configure(struct event_list *list, bool inherit)
{
	vec_for_each(event, &list->events) {
		if (event->tool || event->is_cpu_wide)
			return error_with_code(EINVAL,
					       error_new("'perch stat' shows it",
							 "%s cannot be counted for one thread",
							 event->name));
		own_counter_configure(event, inherit);
		/* A member that joins a running group would wait for the next context switch. */
		event->attr.disabled = event == &list->events.items[event->leader];
	}
	return NULL;
}

/* One text may give an event on each of several PMUs. */
static const char *distinct_name(const struct event_list *list, size_t index)
{
	const struct event *event = &list->events.items[index];

	vec_for_each(other, &list->events)
		if (other != event && other->first_match == event->first_match)
			return event->name_on_pmu ?: event->name;
	return event->name;
}

static struct perch_error *add_slot(struct perch_counters *counters, size_t index)
{
	struct opened_event *opened = &counters->opened.events.items[index];
	const struct event *event = &counters->list.events.items[index];

	if (opened->open_error)
		return TAKE(opened->open_error);
	if (opened->lost_kernel && !attr_is_clock(&event->attr))
		note(&counters->warnings.notes, NOTE_WARNING,
		     "%s leaves out what happens in the kernel, for want of privilege; ask for "
		     "that with :u, or run as root, or 'sysctl kernel.perf_event_paranoid=1'",
		     event->name);
	struct counter_slot slot = { .counter = { .fd = opened->counters.items[0].fd },
				     .count = { .size = sizeof(slot.count),
						.name = distinct_name(&counters->list, index) } };

	TRY(vec_reserve(&counters->slots, index + 1));
	if (has_pages(counters))
		slot.counter = own_counter_map(slot.counter.fd, &event->attr);
	return vec_push(&counters->slots, slot);
}

static inline struct perch_error *read_slot(struct counter_slot *slot, bool is_own,
					    struct own_reading *reading)
{
	if (is_own && slot->counter.page && own_counter_read_directly(&slot->counter, reading))
		return NULL;
	return own_counter_read(&slot->counter, slot->count.name, reading);
}

/* On another thread, the registers would hold another's counts. */
static bool is_counted_thread(const struct perch_counters *counters)
{
	return has_pages(counters) && pthread_equal(pthread_self(), counters->counted_thread);
}

/* The first event is read last here and first at the end, so it counts the least of our work. */
struct perch_error *perch_counters_begin(struct perch_counters *counters)
{
	bool is_own = is_counted_thread(counters);

	for (size_t i = counters->slots.count; i--;) {
		struct counter_slot *slot = &counters->slots.items[i];

		TRY(read_slot(slot, is_own, &slot->start));
	}
	return NULL;
}

static struct perch_error *read_ends(struct perch_counters *counters)
{
	bool is_own = is_counted_thread(counters);

	vec_for_each(slot, &counters->slots)
		TRY(read_slot(slot, is_own, &slot->end));
	return NULL;
}

static struct perch_error *warn_of_gaps(struct perch_counters *counters)
{
	vec_for_each(slot, &counters->slots) {
		if (!slot->count.missed_ns || slot->has_warned)
			continue;
		note(&counters->warnings.notes, NOTE_WARNING,
		     "%s had no hardware counter for part of the time (missed_ns), so its count is "
		     "too low; count fewer events at once",
		     slot->count.name);
		/* With nobody to hear it, every such end must fail. */
		slot->has_warned = counters->warnings.hear;
	}
	return warnings_deliver(&counters->warnings, NULL);
}

struct perch_error *perch_counters_end(struct perch_counters *counters)
{
	bool has_new_gap = false;

	TRY(read_ends(counters));
	vec_for_each(slot, &counters->slots) {
		const struct own_reading *start = &slot->start, *end = &slot->end;

		slot->count.value = end->value - start->value;
		slot->count.missed_ns = MAX(end->missed_ns, start->missed_ns) - start->missed_ns;
		slot->count.flags = start->is_direct && end->is_direct ? PERCH_COUNT_DIRECT : 0;
		has_new_gap |= slot->count.missed_ns && !slot->has_warned;
	}
	return unlikely(has_new_gap) ? warn_of_gaps(counters) : NULL;
}

const struct perch_count *perch_counters_get(const struct perch_counters *counters, size_t index)
{
	return index < counters->slots.count ? &counters->slots.items[index].count : NULL;
}

static struct perch_error *open_events(struct perch_counters *counters, const char *events,
				       bool inherit)
{
	const struct counters_options opening = { .keeps_file_limit = true,
						  .notes = &counters->warnings.notes };

	counters->list.notes = opening.notes;
	TRY(caller_events(&counters->list, events));
	TRY(configure(&counters->list, inherit));
	TRY(vec_push(&counters->target.threads,
		     (struct target_thread){ .pid = getpid(), .tid = gettid() }));
	TRY(counters_open(&counters->opened, &counters->list, &counters->target, &opening));
	counters->counted_thread = pthread_self();
	counters->has_pages = page_wiped_by_fork();
	for (size_t i = 0; i < counters->list.events.count; i++)
		TRY(add_slot(counters, i));
	TRY(counters_enable(&counters->opened, true));
	return read_ends(counters); /* so that its first page faults are not counted later */
}

DEFINE_RELEASE(handle_release, struct perch_counters *, perch_counters_close)

struct perch_error *perch_counters_open(const char *events, const struct perch_counters_opts *opts,
					struct perch_counters **opened)
{
	struct perch_counters_opts options;

	TRY(caller_must_give(events, "event"));
	TRY(caller_options(&options, sizeof(options), opts, PERCH_COUNTERS_INHERIT));
	AUTO(handle_release) struct perch_counters *counters = NEED(calloc(1, sizeof(*counters)));

	warnings_open(&counters->warnings, &options);
	TRY(warnings_deliver(
		&counters->warnings,
		open_events(counters, events, options.flags & PERCH_COUNTERS_INHERIT)));
	TRY(perch_counters_begin(counters));
	*opened = TAKE(counters);
	return NULL;
}
