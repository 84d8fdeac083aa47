/* Chooses metrics by name, by group or by writing them out. */
#include "metric/metric.h"

#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "event/names.h"
#include "metric/builtin.h"
#include "metric/compile.h"

static struct perch_error *start_sources(struct metric_list *list)
{
	if (!list->sources)
		list->sources = NEED(arena_new(&list->arena, struct metric_sources, 1));
	return NULL;
}

static struct vendor_metric definition_of(const char *name, const char *expression)
{
	return (struct vendor_metric){ .name = name,
				       .expression = expression,
				       .groups = "",
				       .scale_unit = "",
				       .pmu = "",
				       .constraint = "" };
}

static struct vendor_metric builtin_definition(size_t i)
{
	const struct builtin_metric *builtin = &builtin_metrics[i];
	struct vendor_metric definition = definition_of(builtin->name, builtin->expression);

	definition.groups = builtin->groups;
	definition.scale_unit = builtin->unit;
	return definition;
}

/* Adds the metric if @wanted is its name or one of its groups, and it is not there yet. */
static struct perch_error *offer(struct metric_list *list, const struct vendor_metric *definition,
				 bool is_builtin, struct suggestion *wanted, bool *found)
{
	bool is_named = !strcasecmp(definition->name, wanted->typed);

	if (!is_named && !name_has_part(definition->groups, ";", wanted->typed)) {
		suggestion_offer(wanted, definition->name);
		return NULL;
	}
	*found = true;
	vec_for_each(metric, &list->metrics)
		if (metric->expression == definition->expression)
			return NULL;
	TRY(metric_compile(list, definition, is_builtin));
	list->metrics.items[list->metrics.count - 1].is_from_group = !is_named;
	return NULL;
}

static struct perch_error *add_named(struct metric_list *list, const char *name)
{
	struct suggestion wanted = { .typed = name };
	const struct vendor_tables *tables;
	bool found = false;

	for (size_t i = 0; i < builtin_metric_count; i++) {
		struct vendor_metric definition = builtin_definition(i);

		TRY(offer(list, &definition, true, &wanted, &found));
	}
	if (found)
		return NULL;
	TRY(event_list_vendor_tables(&list->sources->probes, &tables));
	vec_for_each(definition, &tables->metrics)
		TRY(offer(list, definition, false, &wanted, &found));
	if (found)
		return NULL;
	if (wanted.best)
		return error_new(NULL, "unknown metric '%s'; did you mean '%s'?", name,
				 wanted.best);
	return error_new(tables->absence
				 ?: "'perch list metric' shows them, and NAME=EXPRESSION "
				    "defines one",
			 "unknown metric '%s'", name);
}

static struct perch_error *add_own(struct metric_list *list, char *text)
{
	const char *name = text_trim(strsep(&text, "="));
	struct vendor_metric definition = definition_of(name, text);

	if (!*name)
		return error_new("write NAME=EXPRESSION", "the metric '=%s' has no name", text);
	vec_for_each(earlier, &list->sources->own)
		if (!strcasecmp(earlier->name, name))
			return error_new("give each its own name", "two metrics are named '%s'",
					 name);
	TRY(metric_compile(list, &definition, false));
	return vec_push(&list->sources->own, definition);
}

/* Cuts off the text up to a comma that is neither escaped nor in brackets. */
static char *next_item(char **rest)
{
	char *item = *rest, *at = item;

	for (ptrdiff_t depth = 0; *at && (*at != ',' || depth > 0); at++) {
		depth += (*at == '(') - (*at == ')');
		at += *at == '\\' && at[1];
	}
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return text_trim(item);
}

struct perch_error *metric_list_parse(struct metric_list *list, const char *text)
{
	TRY(start_sources(list));
	for (char *rest = NEED(arena_strdup(&list->arena, text)); rest;) {
		char *item = next_item(&rest);

		if (!*item)
			return error_new(NULL, "a metric's name is missing in '%s'", text);
		TRY(strchr(item, '=') ? add_own(list, item) : add_named(list, item));
	}
	return NULL;
}

struct perch_error *metric_list_add_builtins(struct metric_list *list)
{
	TRY(start_sources(list));
	for (size_t i = 0; i < builtin_metric_count; i++) {
		struct vendor_metric definition = builtin_definition(i);

		TRY(metric_compile(list, &definition, true));
	}
	return NULL;
}

void metric_list_release(struct metric_list *list)
{
	if (list->sources) {
		event_list_release(&list->sources->probes);
		vec_release(&list->sources->own);
		vec_release(&list->sources->answers);
	}
	vec_release(&list->metrics);
	arena_release(&list->arena);
	*list = (struct metric_list){};
}

double metric_value(const struct metric *metric, const size_t *positions, const double *totals)
{
	double value = expression_evaluate(metric->steps, metric->step_count, positions, totals) *
		       metric->scale;

	return isfinite(value) ? value : NAN;
}
