/* What the runs of a comparison show, and whether that passes the gates. */
#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "metric/operand.h"
#include "stat/compare.h"

/* Where a contender's measures are. */
enum {
	AT_WALL_TIME,
	AT_PEAK_MEMORY,
	AT_SERIES
};

static const char wall_time[] = "wall-time", peak_memory[] = "peak-memory";

static struct perch_error *list_measures(struct contender *contender)
{
	const struct sums *sums = &contender->sums;

	contender->measures.count = 0;
	TRY(vec_push(&contender->measures, (struct command_measure){ .name = wall_time,
								     .unit = "msec",
								     .scale = 1e-6,
								     .runs = sums->runs.elapsed,
								     .percent_running = 100 }));
	TRY(vec_push(&contender->measures, (struct command_measure){ .name = peak_memory,
								     .unit = "KiB",
								     .scale = 1,
								     .runs = contender->memory_kb,
								     .percent_running = 100 }));
	for (size_t i = 0; i < sums->series.count; i++) {
		const struct series *series = &sums->series.items[i];
		const struct event *event = series->event;
		const struct bucket_sum *sum = &sums->buckets.items[0]->of_series[i];

		TRY(vec_push(&contender->measures,
			     (struct command_measure){
				     .name = series->name,
				     .unit = event->unit,
				     .cgroup = event->cgroup,
				     .scale = event->scale,
				     .is_unsupported = series->state == EVENT_UNSUPPORTED,
				     .runs = sum->runs.value,
				     .percent_running = bucket_sum_percent_running(sum) }));
	}
	return NULL;
}

static bool is_named(const char *wanted, const char *name, const char *text)
{
	return !strcasecmp(wanted, name) || !strcasecmp(wanted, text) ||
	       operand_names(wanted, text);
}

struct perch_error *comparison_add_gate(struct comparison *comparison, const char *text,
					const struct event_list *list)
{
	char *name = NEED(arena_strdup(&comparison->arena, text));
	char *limit = strrchr(name, '=');

	TRY(vec_push(&comparison->gates, (struct gate){}));
	struct gate *gate = &comparison->gates.items[comparison->gates.count - 1];

	if (limit && text_ends_with(limit, "%"))
		limit[strlen(limit) - 1] = '\0';
	if (!limit || !text_to_double(limit + 1, &gate->percent) || !(gate->percent >= 0) ||
	    isinf(gate->percent))
		return error_new("write it like instructions=2.5",
				 "--fail-above needs EVENT=PERCENT, from 0 up, not '%s'", text);
	*limit = '\0';
	gate->has_wall_time = is_named(name, wall_time, "duration_time");
	gate->has_peak_memory = is_named(name, peak_memory, peak_memory);
	vec_for_each(event, &list->events)
		if (is_named(name, event->name, event->text))
			TRY(vec_push(&gate->events, event - list->events.items));
	if (!gate->has_wall_time && !gate->has_peak_memory && !gate->events.count)
		return error_new("name one of -e's events, wall-time or peak-memory",
				 "--fail-above names '%s', which is not measured", name);
	return NULL;
}

static void apply_gate(const struct comparison *comparison, const struct gate *gate,
		       struct contender *contender, size_t at)
{
	const struct command_measure *first = &comparison->contenders.items[0].measures.items[at];
	struct command_measure *measure = &contender->measures.items[at];
	struct judgement *judgement = &measure->judgement;

	if (judgement->result && judgement->limit_percent <= gate->percent)
		return;
	if (measure->is_compared)
		*judgement = gate_judge(&first->runs, &measure->runs, gate->percent,
					comparison->confidence);
	else
		*judgement = (struct judgement){ .result = GATE_FAIL,
						 .limit_percent = gate->percent,
						 .low_percent = -100,
						 .high_percent = INFINITY };
}

static void apply_gates(const struct comparison *comparison, struct contender *contender)
{
	vec_for_each(gate, &comparison->gates) {
		if (gate->has_wall_time)
			apply_gate(comparison, gate, contender, AT_WALL_TIME);
		if (gate->has_peak_memory)
			apply_gate(comparison, gate, contender, AT_PEAK_MEMORY);
		vec_for_each(position, &gate->events)
			apply_gate(comparison, gate, contender,
				   AT_SERIES + contender->sums.series_of_event.items[*position]);
	}
}

static void compare_with_first(const struct comparison *comparison, struct contender *contender)
{
	const struct contender *first = comparison->contenders.items;

	for (size_t i = 0; i < first->measures.count; i++) {
		const struct statistic *before = &first->measures.items[i].runs;
		struct command_measure *measure = &contender->measures.items[i];
		bool is_partial = i >= AT_SERIES &&
				  !contender->sums.series.items[i - AT_SERIES].event->tool &&
				  (first->has_escaped || contender->has_escaped);

		/*
		 * The time until an outlived command returns is true, but a gate would take it for
		 * the time of all its work.
		 */
		if (first->is_outlived || contender->is_outlived)
			is_partial = i != AT_WALL_TIME || comparison->gates.count;
		measure->is_compared = before->count > 1 && measure->runs.count > 1 && !is_partial;
		if (measure->is_compared)
			measure->difference =
				statistic_compare(before, &measure->runs, comparison->confidence);
	}
}

struct perch_error *comparison_conclude(struct comparison *comparison)
{
	comparison->result = GATE_NONE;
	vec_for_each(contender, &comparison->contenders) {
		TRY(list_measures(contender));
		if (contender == comparison->contenders.items)
			continue;
		compare_with_first(comparison, contender);
		apply_gates(comparison, contender);
		vec_for_each(measure, &contender->measures)
			comparison->result = MAX(comparison->result, measure->judgement.result);
	}
	return NULL;
}

static struct perch_error *explain(const struct comparison *comparison, const char *command,
				   const struct command_measure *measure)
{
	const struct judgement *judgement = &measure->judgement;

	if (!measure->is_compared)
		return error_new(NULL, "cannot check --fail-above: %s was not counted in full",
				 measure->name);
	if (judgement->result == GATE_INCONCLUSIVE)
		return error_new("give more runs with -r, a higher limit, or a steadier measure "
				 "such as instructions",
				 "inconclusive after %zu runs: with '%s', %s changed by between "
				 "%+.2f%% and %+.2f%%, which does not rule out the limit of %g%%",
				 comparison->rounds, command, measure->name, judgement->low_percent,
				 judgement->high_percent, judgement->limit_percent);
	if (isnan(measure->difference.change_percent))
		return error_new(NULL, "%s rose from 0 with '%s', which is above the limit of %g%%",
				 measure->name, command, judgement->limit_percent);
	return error_new(NULL, "%s rose by %.2f%% with '%s', which is above the limit of %g%%",
			 measure->name, measure->difference.change_percent, command,
			 judgement->limit_percent);
}

struct perch_error *comparison_check_gates(const struct comparison *comparison)
{
	if (comparison->result <= GATE_PASS)
		return NULL;
	vec_for_each(contender, &comparison->contenders)
		vec_for_each(measure, &contender->measures)
			if (measure->judgement.result == comparison->result)
				return explain(comparison, contender->command, measure);
	return NULL;
}
