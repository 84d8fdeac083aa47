/* Prints the results of `stat --compare`. */
#include "output/comparison.h"

#include <math.h>

#include "output/fields.h"

static const char *const verdict_names[] = {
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
	output_text(out, "   ");
	output_name(out, measure->name, -24);
	if (measure->cgroup) {
		output_char(out, ' ');
		output_name(out, measure->cgroup, -16);
	}
	if (absence_of(measure)) {
		output_printf(out, " %18s\n", absence_of(measure));
		return;
	}
	output_printf(out, " %18.2f +- %-12.2f ", measure->runs.mean * measure->scale,
		      statistic_deviation(&measure->runs) * measure->scale);
	output_name(out, measure->unit, -4);
	if (measure->is_compared)
		print_change(out, measure);
	if (measure->percent_running < 100)
		output_printf(out, "  (%.2f%%)", measure->percent_running);
	output_char(out, '\n');
}

static void print_judgement(struct output *out, const struct command_measure *measure)
{
	const struct judgement *judgement = &measure->judgement;

	if (judgement->verdict && measure->is_compared)
		output_printf(
			out, "     limit %+g%%: %s, as the change is between %+.2f%% and %+.2f%%\n",
			judgement->limit_percent, verdict_names[judgement->verdict],
			judgement->low_percent, judgement->high_percent);
}

void comparison_print_text(struct output *out, const struct comparison *comparison)
{
	output_printf(out,
		      "\n Mean +- standard deviation of %zu runs, and the change from the first "
		      "command +- its %.0f%% interval:\n",
		      comparison->rounds, 100 * comparison->confidence);
	vec_for_each(contender, &comparison->contenders) {
		output_text(out, "\n '");
		output_name(out, contender->command, 0);
		output_text(out, "'\n");
		vec_for_each(measure, &contender->measures) {
			print_measure(out, measure);
			print_judgement(out, measure);
		}
	}
	output_char(out, '\n');
}

static void print_change_fields(struct fields *line, const struct command_measure *measure)
{
	const struct difference *difference = &measure->difference;

	field_bare(line, "change", "%.6f", difference->change * measure->scale);
	field_bare(line, "margin", "%.6f", difference->margin * measure->scale);
	if (!isnan(difference->change_percent)) {
		field_bare(line, "change-percent", "%.6f", difference->change_percent);
		field_bare(line, "margin-percent", "%.6f", difference->margin_percent);
	}
	field_bare(line, "significant", "%s", difference->is_significant ? "true" : "false");
}

static void print_judgement_fields(struct fields *line, const struct judgement *judgement)
{
	field_bare(line, "limit-percent", "%.6f", judgement->limit_percent);
	if (isfinite(judgement->low_percent))
		field_bare(line, "low-percent", "%.6f", judgement->low_percent);
	if (isfinite(judgement->high_percent))
		field_bare(line, "high-percent", "%.6f", judgement->high_percent);
	field_text(line, "verdict", verdict_names[judgement->verdict]);
}

static void print_dso(struct output *out, const char *command,
		      const struct command_measure *measure, double confidence)
{
	struct fields line = { .out = out };

	field_text(&line, "command", command);
	field_text(&line, "event", measure->name);
	if (measure->cgroup)
		field_text(&line, "cgroup", measure->cgroup);
	field_text(&line, "unit", measure->unit);
	if (absence_of(measure)) {
		field_text(&line, "absent", absence_of(measure));
	} else {
		field_bare(&line, "runs", "%zu", measure->runs.count);
		field_bare(&line, "mean", "%.6f", measure->runs.mean * measure->scale);
		field_bare(&line, "stddev", "%.6f",
			   statistic_deviation(&measure->runs) * measure->scale);
		field_bare(&line, "pcnt-running", "%.2f", measure->percent_running);
	}
	if (measure->is_compared) {
		print_change_fields(&line, measure);
		field_bare(&line, "confidence", "%.2f", confidence);
	}
	if (measure->judgement.verdict)
		print_judgement_fields(&line, &measure->judgement);
	fields_end(&line);
}

void comparison_print_json(struct output *out, const struct comparison *comparison)
{
	vec_for_each(contender, &comparison->contenders)
		vec_for_each(measure, &contender->measures)
			print_dso(out, contender->command, measure, comparison->confidence);
}
