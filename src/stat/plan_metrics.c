/* Adds the events that metrics need. A metric's core events form a group, to count together. */
#include <errno.h>
#include <strings.h>

#include "base/output.h"
#include "event/names.h"
#include "metric/operand.h"
#include "stat/plan.h"

/* One metric's operands. */
struct needs {
	name_list core;	   /* these compete for the CPU's counters */
	name_list topdown; /* these need a group that never falls apart */
	name_list others;
};

static void needs_release(struct needs *needs)
{
	vec_release(&needs->core);
	vec_release(&needs->topdown);
	vec_release(&needs->others);
}

static bool is_core(const struct event *event)
{
	uint32_t type = event->attr.type;

	if (event->tool || event->is_cpu_wide)
		return false;
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ||
	       event->cpus.count;
}

static struct perch_error *sort_operands(struct metric_list *metrics, const struct metric *metric,
					 struct needs *needs)
{
	if (!metric->operand_count)
		return vec_push(&needs->others, "duration_time"); /* a line to be shown on */
	for (size_t i = 0; i < metric->operand_count; i++) {
		const char *name = metric->operands[i];
		const struct event *events;
		size_t count;

		TRY(metric_list_probe(metrics, name, &events, &count));
		if (!is_core(events))
			TRY(vec_push(&needs->others, name));
		else if (strcasestr(name, "topdown-"))
			TRY(vec_push(&needs->topdown, name));
		else
			TRY(vec_push(&needs->core, name));
	}
	return NULL;
}

/* A group's modifiers are not in its members' names. */
static bool is_just(const struct event *event, const char *name)
{
	return !strcasecmp(event->name, name) && !event->filter && !event->cgroup &&
	       (!event->levels_given || *operand_modifiers(name));
}

/* In the group of @leader or, if that is SIZE_MAX, anywhere. */
static bool is_listed(const struct event_list *list, const char *name, size_t leader)
{
	vec_for_each(event, &list->events)
		if ((leader == SIZE_MAX || event->leader == leader) && is_just(event, name))
			return true;
	return false;
}

static bool is_listed_together(const struct event_list *list, const name_list *names)
{
	vec_for_each(event, &list->events) {
		size_t found = 0;

		if (!is_just(event, names->items[0]))
			continue;
		while (found < names->count && is_listed(list, names->items[found], event->leader))
			found++;
		if (found == names->count)
			return true;
	}
	return false;
}

static struct perch_error *add_singly(struct event_list *list, const name_list *names, bool shares)
{
	vec_for_each(name, names)
		if (!shares || !is_listed(list, *name, SIZE_MAX))
			TRY(event_list_parse(list, *name));
	return NULL;
}

static struct perch_error *add_group(struct event_list *list, const name_list *names,
				     const char *closing, bool shares)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	if (!names->count || (shares && is_listed_together(list, names)))
		return NULL;
	vec_for_each(name, names)
		output_printf(&text, "%s%s", name == names->items ? "{" : ",", *name);
	output_bytes(&text, closing, strlen(closing) + 1);
	TRY(output_flush(&text));
	return event_list_parse(list, text.data);
}

static struct perch_error *add_metric(struct event_list *list, struct metric_list *metrics,
				      const struct metric *metric,
				      const struct plan_options *options)
{
	AUTO(needs_release) struct needs needs = {};
	bool shares = !options->metric_no_merge;

	TRY(sort_operands(metrics, metric, &needs));
	TRY(add_group(list, &needs.topdown, "}", shares));
	if (needs.core.count < 2 || options->metric_no_group || metric->is_ungrouped)
		TRY(add_singly(list, &needs.core, shares));
	else
		TRY(add_group(list, &needs.core, "}:W", shares));
	return add_singly(list, &needs.others, shares);
}

struct perch_error *plan_metric_events(struct event_list *list, struct metric_list *metrics,
				       const struct plan_options *options)
{
	size_t kept = 0;

	vec_for_each(metric, &metrics->metrics) {
		AUTO(error_release)
		struct perch_error *error = add_metric(list, metrics, metric, options);

		if (!error)
			metrics->metrics.items[kept++] = *metric;
		else if (!metric->is_from_group || error->os_code != ENOENT)
			return error_wrap(TAKE(error), "cannot use metric '%s'", metric->name);
		else
			note(options->notes, NOTE_WARNING, "metric '%s' is left out: %.*s",
			     metric->name, (int)strcspn(error->message, "\n"), error->message);
	}
	if (!kept && metrics->metrics.count)
		return error_new(NULL, "this machine has the events of none of the metrics");
	metrics->metrics.count = kept;
	return NULL;
}
