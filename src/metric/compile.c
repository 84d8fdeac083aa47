/* Compiles a metric: its names become events, or the metrics that they stand for. */
#include "metric/compile.h"

#include <errno.h>
#include <strings.h>

#include "abi/attr_name.h"
#include "base/hash.h"
#include "base/text.h"
#include "event/cpu_id.h"
#include "metric/builtin.h"
#include "metric/literal.h"
#include "metric/operand.h"

enum {
	MOST_METRICS = 2048,
	MOST_STEPS_IN_ALL = 1000000,
	MOST_OPERANDS = 1024,
	MOST_ANSWERS = 1024,
};

struct metric_compilation {
	struct compilation base;
	struct metric_list *list;
	const struct vendor_metric *definition;
	const char *current;	/* the name of the metric whose text is being read */
	struct map written_out; /* from a metric's text to its step plus one; 0 until it is done */
};

static const struct vendor_metric *find_in(const struct vendor_metric *metrics, size_t count,
					   const char *name, const char *pmu)
{
	const struct vendor_metric *found = NULL;

	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(metrics[i].name, name) &&
		    (!found || text_equals(metrics[i].pmu, pmu)))
			found = &metrics[i];
	return found;
}

/* Leaves *@expression alone if no metric has the name. */
static struct perch_error *find_metric(struct metric_compilation *c, const char *name,
				       const char **expression)
{
	struct metric_sources *sources = c->list->sources;
	const struct vendor_metric *found =
		find_in(sources->own.items, sources->own.count, name, "");
	const struct vendor_tables *tables;
	struct attr attr = {};

	if (!found && (attr_from_name(name, &attr) || tool_from_name(name)))
		return NULL;
	if (!found) {
		TRY(event_list_vendor_tables(&sources->probes, &tables));
		found = find_in(tables->metrics.items, tables->metrics.count, name,
				c->definition->pmu);
	}
	for (size_t i = 0; i < builtin_metric_count; i++)
		if (!strcasecmp(builtin_metrics[i].name, name))
			*expression = builtin_metrics[i].expression;
	if (found)
		*expression = found->expression;
	return NULL;
}

static struct perch_error *write_out(struct metric_compilation *c, const char *name,
				     const char *expression, uint32_t *step)
{
	const struct map_entry *known = map_find(&c->written_out, (uintptr_t)expression);
	const char *outer = c->current;

	if (known && !known->number)
		return error_new(NULL, "'%s' is defined by itself", name);
	if (known) {
		*step = known->number - 1;
		return NULL;
	}
	NEED(map_entry(&c->written_out, (uintptr_t)expression));
	c->current = name;
	TRY(expression_compile(&c->base, expression, step));
	c->current = outer;
	NEED(map_entry(&c->written_out, (uintptr_t)expression))->number = *step + 1;
	return NULL;
}

static struct perch_error *resolve(struct compilation *base, const char *name, uint32_t *step)
{
	struct metric_compilation *c = (struct metric_compilation *)base;
	struct expression_step event = { .operation = STEP_EVENT,
					 .number = tool_from_name(name) ? 1e-9 : 1 };
	const char *expression = NULL;

	if (strcasecmp(name, c->current) != 0) /* a metric may be named after its event */
		TRY(find_metric(c, name, &expression));
	if (expression)
		return write_out(c, name, expression, step);
	event.event =
		!strcasecmp(name, "TSC") ? "msr/tsc/" : NEED(arena_strdup(&c->list->arena, name));
	return expression_add(base, event, step);
}

struct perch_error *metric_list_probe(struct metric_list *list, const char *name,
				      const struct event **events, size_t *count)
{
	struct event_list *probes = &list->sources->probes;

	event_list_truncate(probes, 0);
	TRY(event_list_parse(probes, name));
	*events = probes->events.items;
	*count = probes->events.count;
	return NULL;
}

static struct perch_error *count_sources(struct metric_list *list, const char *name, size_t *count)
{
	const struct event *events;
	struct perch_error *error = metric_list_probe(list, name, &events, count);

	if (!error || error->os_code != ENOENT)
		return error;
	error_free(error);
	*count = 0;
	return NULL;
}

static struct perch_error *find_out(struct metric_list *list, enum question question,
				    const char *name, double *value)
{
	size_t count;

	if (list->is_foreign && (question != ASK_LITERAL || strcasecmp(name, "target_cpu") != 0))
		return error_new("write the answer into the expression, or report on that machine",
				 "it asks this machine about '%s', but the file is from one with "
				 "other CPUs",
				 name);
	if (question == ASK_LITERAL)
		return literal_value(name, list->is_cpu_wide, value);
	if (question == ASK_CPUID_MATCHES) {
		bool matches = false;
		const char *id;

		TRY(cpu_id_of(&list->arena, 0, &id));
		if (id)
			TRY(cpu_id_matches(&list->arena, name, id, &matches));
		*value = matches;
		return NULL;
	}
	TRY(count_sources(list, name, &count));
	*value = question == ASK_HAS_EVENT ? count > 0 : count;
	return NULL;
}

/* An answer may take reading every CPU's files or every event's, so each is found out once. */
static struct perch_error *answer(struct compilation *base, enum question question,
				  const char *name, double *value)
{
	struct metric_list *list = ((struct metric_compilation *)base)->list;
	__auto_type answers = &list->sources->answers;

	vec_for_each(known, answers) {
		*value = known->value;
		if (known->question == question && text_equals(known->name, name))
			return NULL;
	}
	if (answers->count == MOST_ANSWERS)
		return error_new(NULL, "more questions about the machine than the limit of %d",
				 MOST_ANSWERS);
	TRY(find_out(list, question, name, value));
	name = NEED(arena_strdup(&list->arena, name));
	return vec_push(answers, (struct known_answer){
					 .question = question, .name = name, .value = *value });
}

/* Binding starts from the first operand, so plain events come first and the times last. */
static int operand_rank(const char *name)
{
	return tool_from_name(name) ? 2 : *operand_modifiers(name) != '\0';
}

static struct perch_error *number_operands(struct metric_compilation *c, struct metric *metric)
{
	const char **names = NEED(arena_new(&c->list->arena, const char *, c->base.steps.count));

	for (int rank = 0; rank <= 2; rank++) {
		vec_for_each(step, &c->base.steps) {
			if (step->operation != STEP_EVENT || operand_rank(step->event) != rank)
				continue;
			while (step->operand < metric->operand_count &&
			       strcasecmp(names[step->operand], step->event) != 0)
				step->operand++;
			if (step->operand == MOST_OPERANDS)
				return error_new(NULL, "it has more events than the limit of %d",
						 MOST_OPERANDS);
			if (step->operand == metric->operand_count)
				names[metric->operand_count++] = step->event;
		}
	}
	metric->operands = names;
	return NULL;
}

static struct perch_error *compile_steps(struct metric_compilation *c, struct metric *metric)
{
	uint32_t result;

	if (MAX(strlen(metric->name), strlen(metric->unit)) > EXPRESSION_MAX_NAME)
		return error_new(NULL, "its name or unit is longer than the limit of %d bytes",
				 EXPRESSION_MAX_NAME);
	if (c->list->metrics.count == MOST_METRICS)
		return error_new(NULL, "there are more metrics than the limit of %d", MOST_METRICS);
	TRY(write_out(c, metric->name, c->definition->expression, &result));
	if ((c->list->sources->step_count += c->base.steps.count) > MOST_STEPS_IN_ALL)
		return error_new(NULL,
				 "the metrics have more terms and operators than the limit of %d",
				 MOST_STEPS_IN_ALL);
	TRY(expression_prune(&c->base, result));
	TRY(number_operands(c, metric));
	metric->step_count = c->base.steps.count;
	metric->steps = NEED(arena_copy(&c->list->arena, c->base.steps.items,
					metric->step_count * sizeof(struct expression_step)));
	return NULL;
}

struct perch_error *metric_compile(struct metric_list *list, const struct vendor_metric *definition,
				   bool is_builtin)
{
	struct metric_compilation c = { .base = { .resolve = resolve, .answer = answer },
					.list = list,
					.definition = definition };
	struct metric metric = {
		.name = definition->name,
		.expression = definition->expression,
		.is_builtin = is_builtin,
		.is_ungrouped = !strcasecmp(definition->constraint, "NO_GROUP_EVENTS"),
	};
	char *unit;

	metric.scale = strtod(definition->scale_unit, &unit);
	metric.unit = unit;
	if (unit == definition->scale_unit)
		metric.scale = is_builtin && *unit == '%' ? 100 : 1;

	struct perch_error *error = compile_steps(&c, &metric);
	vec_release(&c.base.steps);
	map_release(&c.written_out);
	if (error)
		return error_wrap(error, "cannot use metric '%.100s'", metric.name);
	return vec_push(&list->metrics, metric);
}
