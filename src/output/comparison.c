#include "output/comparison.h"

#include <math.h>

#include "output/json.h"

enum {
	JSON_DECIMALS = 6
};

static const char *const gate_result_names[] = {
	[GATE_PASS] = "pass",
	[GATE_INCONCLUSIVE] = "inconclusive",
	[GATE_FAIL] = "fail",
};

static const char *absence_of(const struct command_measure *measure)
{
	if (measure->runs.count > 1)
		return NULL;
	return measure->is_unsupported ? "<not supported>" : "<not counted>";
}

static void print_change(struct output *out, const struct command_measure *measure)
{
	const struct difference *difference = &measure->difference;

	if (!difference->is_significant)
		output_text(out, "   no significant difference");
	else if (fabs(difference->change_percent) > difference->margin_percent)
		output_printf(out, "   %+.2f%% +- %.2f%%", difference->change_percent,
			      difference->margin_percent);
	else /* the first mean is 0, or too unsure to divide by */
		output_printf(out, "   %+.2f +- %.2f%s%s", difference->change * measure->scale,
			      difference->margin * measure->scale, *measure->unit ? " " : "",
			      measure->unit);
}

static void print_measure(struct output *out, const struct command_measure *measure)
{
	output_masked(out, "   %-24s", measure->name);
	if (measure->cgroup)
		output_masked(out, " %-16s", measure->cgroup);
	if (absence_of(measure)) {
		output_printf(out, " %18s\n", absence_of(measure));
		return;
	}
	output_masked(out, " %18.2f +- %-12.2f %-4s", measure->runs.mean * measure->scale,
		      statistic_deviation(&measure->runs) * measure->scale, measure->unit);
	if (measure->is_compared)
		print_change(out, measure);
	if (measure->percent_running < 100)
		output_printf(out, "  (%.2f%%)", measure->percent_running);
	output_char(out, '\n');
}

static void print_judgement(struct output *out, const struct command_measure *measure)
{
	const struct judgement *judgement = &measure->judgement;

	if (judgement->result && measure->is_compared)
		output_printf(
			out, "     limit %+g%%: %s, as the change is between %+.2f%% and %+.2f%%\n",
			judgement->limit_percent, gate_result_names[judgement->result],
			judgement->low_percent, judgement->high_percent);
}

void comparison_print_text(struct output *out, const struct comparison *comparison)
{
	output_printf(out,
		      "\n Mean +- standard deviation of %zu runs, and the change from the first "
		      "command +- its %.0f%% interval:\n",
		      comparison->rounds, 100 * comparison->confidence);
	vec_for_each(contender, &comparison->contenders) {
		output_char(out, '\n');
		output_line(out, " '%s'", contender->command);
		vec_for_each(measure, &contender->measures) {
			print_measure(out, measure);
			print_judgement(out, measure);
		}
	}
	output_char(out, '\n');
}

static void put_change(struct json *json, const struct command_measure *measure)
{
	const struct difference *difference = &measure->difference;

	json_put_fixed(json, "change", difference->change * measure->scale, JSON_DECIMALS);
	json_put_fixed(json, "margin", difference->margin * measure->scale, JSON_DECIMALS);
	if (!isnan(difference->change_percent)) {
		json_put_fixed(json, "change-percent", difference->change_percent, JSON_DECIMALS);
		json_put_fixed(json, "margin-percent", difference->margin_percent, JSON_DECIMALS);
	}
	json_put_bool(json, "significant", difference->is_significant);
}

static void put_judgement(struct json *json, const struct judgement *judgement)
{
	json_put_fixed(json, "limit-percent", judgement->limit_percent, JSON_DECIMALS);
	if (isfinite(judgement->low_percent))
		json_put_fixed(json, "low-percent", judgement->low_percent, JSON_DECIMALS);
	if (isfinite(judgement->high_percent))
		json_put_fixed(json, "high-percent", judgement->high_percent, JSON_DECIMALS);
	json_put_string(json, "verdict", gate_result_names[judgement->result]);
}

static void print_measure_json(struct output *out, const char *command,
			       const struct command_measure *measure, double confidence)
{
	struct json json = { .out = out, .spacing = JSON_AS_PERF_STAT };

	json_begin_object(&json, NULL);
	json_put_string(&json, "command", command);
	json_put_string(&json, "event", measure->name);
	if (measure->cgroup)
		json_put_string(&json, "cgroup", measure->cgroup);
	json_put_string(&json, "unit", measure->unit);
	if (absence_of(measure)) {
		json_put_string(&json, "absent", absence_of(measure));
	} else {
		json_put_unsigned(&json, "runs", measure->runs.count);
		json_put_fixed(&json, "mean", measure->runs.mean * measure->scale, JSON_DECIMALS);
		json_put_fixed(&json, "stddev",
			       statistic_deviation(&measure->runs) * measure->scale, JSON_DECIMALS);
		json_put_fixed(&json, "pcnt-running", measure->percent_running, 2);
	}
	if (measure->is_compared) {
		put_change(&json, measure);
		json_put_fixed(&json, "confidence", confidence, 2);
	}
	if (measure->judgement.result)
		put_judgement(&json, &measure->judgement);
	json_end_object(&json);
	output_char(out, '\n');
}

void comparison_print_json(struct output *out, const struct comparison *comparison)
{
	vec_for_each(contender, &comparison->contenders)
		vec_for_each(measure, &contender->measures)
			print_measure_json(out, contender->command, measure,
					   comparison->confidence);
}
