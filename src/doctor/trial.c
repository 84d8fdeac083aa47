/* doctor/trial.c: opens events on the calling thread as stat and record would. */
#include "doctor/trial.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "abi/sample.h"
#include "base/text.h"
#include "event/tracepoint.h"

/* Where the first note goes. */
struct listener {
	struct arena *arena;
	const char **text;
};

static void keep_first(void *context, enum note_level level UNUSED, const char *text)
{
	const struct listener *listener = context;

	if (!*listener->text)
		*listener->text =
			arena_strdup(listener->arena, text) ?: error_out_of_memory.message;
}

static struct perch_error *choose_target(struct target *target, const struct trial_plan *plan)
{
	char tid[16], cpu[16];

	snprintf(tid, sizeof(tid), "%d", gettid());
	snprintf(cpu, sizeof(cpu), "%d", sched_getcpu());
	const struct target_options options = {
		.tids = plan->is_cpu_wide && !plan->sampling ? NULL : tid,
		.cpus = plan->on_this_cpu ? cpu : NULL,
	};

	return target_resolve(&options, 0, target);
}

static struct perch_error *make_attrs(struct trial *trial, const struct trial_plan *plan)
{
	struct event_list *list = &trial->list;

	TRY(event_list_parse(list, plan->events));
	if (plan->sampling) {
		TRY(sampling_configure(list, &trial->target, plan->sampling, NULL));
		return sampling_add_tracker(list, &trial->target, plan->sampling);
	}
	vec_for_each(event, &list->events) {
		event->attr.disabled = event == &list->events.items[event->leader];
		event->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	}
	return NULL;
}

static struct perch_error *open_events(struct trial *trial, const struct trial_plan *plan)
{
	const char *warning = NULL;
	struct listener listener = { .arena = &trial->list.arena, .text = &warning };
	struct notes notes = { .verbosity = NOTE_WARNING,
			       .show = keep_first,
			       .context = &listener };
	const struct counters_options options = { .per_cpu = plan->sampling,
						  .last_tracks_tasks = plan->sampling,
						  .notes = &notes };
	struct pmu_set *set = NEED(pmu_set_of(&trial->list));

	if (plan->needs_tracefs)
		TRY(tracefs_find_mounted(set));
	if (!plan->events)
		return NULL;
	TRY(choose_target(&trial->target, plan));
	TRY(make_attrs(trial, plan));
	TRY(counters_open(&trial->counters, &trial->list, &trial->target, &options));
	vec_for_each(opened, &trial->counters.events)
		if (opened->open_error)
			return TAKE(opened->open_error);
	if (warning)
		return error_new(NULL, "%s", warning);
	if (!plan->sampling)
		return NULL;
	listener.text = &trial->smaller_ring;
	notes.verbosity = NOTE_DETAIL;
	return rings_open(&trial->rings, &trial->counters, &trial->list, plan->ring_size, &notes);
}

struct perch_error *trial_open(struct trial *trial, const struct trial_plan *plan)
{
	AUTO(error_release) struct perch_error *error = open_events(trial, plan);

	if (!error || error->os_code == ENOMEM)
		return TAKE(error);

	/* An open_error starts with the event's name, which the user did not choose: drop that. */
	const char *name = text_after(error->message, "cannot open ");
	const char *end = name ? strstr(name, ": ") : NULL;

	return error_with_code(TRIAL_OBSTACLE,
			       error_new(NULL, "%s", end ? end + strlen(": ") : error->message));
}

struct perch_error *trial_run(struct trial *trial, void (*work)(void *context), void *context)
{
	TRY(counters_enable(&trial->counters, true));
	work(context);
	return counters_enable(&trial->counters, false);
}

struct perch_error *trial_read(const struct trial *trial, size_t index, uint64_t *value)
{
	const struct event *event = &trial->list.events.items[index];
	const struct opened_event *opened = trial->counters.events.items;
	uint64_t words[64];
	ssize_t size = read(opened[event->leader].counters.items[0].fd, words, sizeof(words));
	struct reading reading;

	if (size < 0)
		return error_os(errno, NULL, "cannot read %s", event->name);
	struct cursor c = cursor_over(words, size, false);

	reading_parse(&c, event->attr.read_format, &reading);
	for (size_t i = 0; !c.overrun && i < reading.count; i++) {
		*value = reading_value(&reading, i).value;
		if (reading_value(&reading, i).id == opened[index].counters.items[0].id)
			return NULL;
	}
	return error_new(NULL, "the kernel's reading has no value with the id of %s", event->name);
}

static struct perch_error *read_sum(const struct trial *trial, uint64_t *sum)
{
	*sum = 0;
	for (size_t i = 0; i < trial->list.events.count; i++) {
		uint64_t value = 0;

		TRY(trial_read(trial, i, &value));
		*sum += value;
	}
	return NULL;
}

struct perch_error *trial_count(struct trial *trial, void (*work)(void *context), void *context,
				uint64_t *count)
{
	uint64_t before;

	TRY(read_sum(trial, &before));
	TRY(trial_run(trial, work, context));
	TRY(read_sum(trial, count));
	*count -= before;
	return NULL;
}

void trial_release(struct trial *trial)
{
	rings_release(&trial->rings);
	counters_release(&trial->counters);
	target_release(&trial->target);
	event_list_release(&trial->list);
}
