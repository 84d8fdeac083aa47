/* What the runs of a comparison show, and whether that passes the gates. */
#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "count/compare.h"
#include "metric/operand.h"

static const char wall_time[] = "wall-time", peak_memory[] = "peak-memory";

static struct perch_error *list_measures(struct contender *contender)
{
	const struct sums *sums = &contender->sums;

	TRY(vec_push(&contender->measures,
		     (struct measure){ wall_time, "duration_time", "msec", .scale = 1e-6,
				       .runs = sums->runs.elapsed, .percent_running = 100 }));
	TRY(vec_push(&contender->measures,
		     (struct measure){ peak_memory, peak_memory, "KiB", .scale = 1,
				       .runs = contender->memory_kb, .percent_running = 100 }));
	for (size_t i = 0; i < sums->series.count; i++) {
		const struct series *series = &sums->series.items[i];
		const struct event *event = series->event;
		const struct cell *cell = &sums->buckets.items[0]->cells[i];

		TRY(vec_push(&contender->measures,
			     (struct measure){ series->name, event->text, event->unit,
					       event->cgroup, event->scale,
					       series->state == EVENT_UNSUPPORTED, cell->runs.value,
					       cell_percent_running(cell) }));
	}
	return NULL;
}

static void compare_measure(const struct measure *first, struct measure *measure)
{
	measure->is_compared = first->runs.count > 1 && measure->runs.count > 1;
	if (measure->is_compared)
		measure->difference = statistic_compare(&first->runs, &measure->runs);
}

struct perch_error *comparison_conclude(struct comparison *comparison)
{
	const struct contender *first = comparison->contenders.items;

	vec_for_each(contender, &comparison->contenders) {
		TRY(list_measures(contender));
		for (size_t i = 0; contender != first && i < first->measures.count; i++)
			compare_measure(&first->measures.items[i], &contender->measures.items[i]);
	}
	return NULL;
}

static bool is_gated(const struct gate *gate, const char *name, const char *text)
{
	return !strcasecmp(gate->event, name) || !strcasecmp(gate->event, text) ||
	       operand_names(gate->event, text);
}

struct perch_error *comparison_add_gate(struct comparison *comparison, const char *text,
					const struct event_list *list)
{
	char *event = NEED(arena_strdup(&comparison->arena, text));
	char *limit = strrchr(event, '=');
	struct gate gate = { event };

	if (limit && text_ends_with(limit, "%"))
		limit[strlen(limit) - 1] = '\0';
	if (!limit || !text_to_double(limit + 1, &gate.percent) || !(gate.percent >= 0))
		return error_new("write it like instructions=2.5",
				 "--fail-above needs EVENT=PERCENT, from 0 up, not '%s'", text);
	*limit = '\0';
	bool is_known = is_gated(&gate, wall_time, "duration_time") ||
			is_gated(&gate, peak_memory, peak_memory);

	vec_for_each(counted, &list->events)
		is_known |= is_gated(&gate, counted->name, counted->text);
	if (!is_known)
		return error_new("name one of -e's events, wall-time or peak-memory",
				 "--fail-above names '%s', which is not measured", event);
	return vec_push(&comparison->gates, gate);
}

static struct perch_error *check(const struct gate *gate, const struct contender *contender,
				 const struct measure *measure)
{
	if (!measure->is_compared)
		return error_new(NULL, "cannot check --fail-above: %s was not counted",
				 measure->name);
	if (!measure->difference.is_significant || measure->difference.change < 0 ||
	    measure->difference.change_percent <= gate->percent)
		return NULL;
	if (isnan(measure->difference.change_percent))
		return error_new(NULL, "%s rose from 0 with '%s', which is above the limit of %g%%",
				 measure->name, contender->command, gate->percent);
	return error_new(NULL, "%s rose by %.2f%% with '%s', which is above the limit of %g%%",
			 measure->name, measure->difference.change_percent, contender->command,
			 gate->percent);
}

struct perch_error *comparison_check_gates(const struct comparison *comparison)
{
	for (size_t i = 1; i < comparison->contenders.count; i++) {
		const struct contender *contender = &comparison->contenders.items[i];

		vec_for_each(gate, &comparison->gates)
			vec_for_each(measure, &contender->measures)
				if (is_gated(gate, measure->name, measure->text))
					TRY(check(gate, contender, measure));
	}
	return NULL;
}
