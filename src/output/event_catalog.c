#include "output/event_catalog.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "output/json.h"

enum {
	NAME_WIDTH = 50,
	LINE_WIDTH = 79,
	INDENT = 8,
};

/* For each kind of catalog entry, from the lowest bit. */
static const struct kind {
	const char *type, *topic;
} kinds[] = {
	{ "Hardware event", "hardware" }, { "Software event", "software" },
	{ "Tool event", "tool" },	  { "Hardware cache event", "hardware cache" },
	{ "Kernel PMU event", "sysfs" },  { "Kernel PMU event" },
	{ "Kernel PMU event" },		  { "Tracepoint event", "tracepoint" },
};

static const struct {
	const char *form, *type;
} forms[] = {
	{ "rNNN", "Raw event descriptor" },
	{ "PMU/TERM=VALUE,.../", "Raw event descriptor" },
	{ "mem:ADDRESS[/LENGTH][:ACCESS]", "Hardware breakpoint" },
};

static bool is_given(const char *text)
{
	return text && *text;
}

static const struct kind *kind_of(const struct catalog_entry *entry)
{
	return &kinds[__builtin_ctz(entry->kind)];
}

static const char *topic_of(const struct catalog_entry *entry)
{
	return entry->topic ?: kind_of(entry)->topic;
}

static int compare_events(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return COMPARE(a->kind, b->kind)
		       ?: strcmp(topic_of(a), topic_of(b))
				  ?: strcmp(a->name, b->name) ?: strverscmp(a->pmu, b->pmu);
}

static int compare_metric_names(const void *left, const void *right)
{
	const struct listed_metric *a = left, *b = right;

	return strcmp(a->metric.name, b->metric.name)
		       ?: strcmp(a->metric.pmu, b->metric.pmu) ?: strcmp(a->group, b->group);
}

static int compare_metric_groups(const void *left, const void *right)
{
	const struct listed_metric *a = left, *b = right;

	return strcmp(a->group, b->group) ?: compare_metric_names(a, b);
}

/* A paragraph in brackets, under a name. */
struct paragraph {
	struct output *out;
	size_t column;
};

static void paragraph_add(struct paragraph *p, const char *text, size_t length)
{
	for (const char *end = text + length; text < end;) {
		char word[LINE_WIDTH * 4];
		size_t size = strcspn(text, " \t\r\n");

		size = MIN(size, MIN((size_t)(end - text), sizeof(word) - 1));
		if (!size) {
			text++;
			continue;
		}
		if (!p->column || p->column + 1 + size >= LINE_WIDTH) {
			output_printf(p->out, "%s%*s", p->column ? "\n" : "", INDENT,
				      p->column ? "" : "[");
			p->column = INDENT;
		} else {
			output_char(p->out, ' ');
			p->column++;
		}
		*(char *)mempcpy(word, text, size) = '\0';
		output_name(p->out, word, 0);
		p->column += size;
		text += size;
	}
}

static void print_paragraph(struct output *out, const char *text, const char *pmu)
{
	struct paragraph p = { .out = out };
	size_t length = text ? strlen(text) : 0;

	while (length && (text[length - 1] == '.' || isspace((uint8_t)text[length - 1])))
		length--;
	if (!length)
		return;
	paragraph_add(&p, text, length);
	if (is_given(pmu)) {
		output_char(out, '.');
		p.column++;
		paragraph_add(&p, "Unit:", strlen("Unit:"));
		paragraph_add(&p, pmu, strlen(pmu));
	}
	output_text(out, "]\n");
}

static const char *description_of(const char *summary, const char *description,
				  const struct catalog_style *style)
{
	if (style->long_descriptions && is_given(description))
		return description;
	return style->summaries ? (is_given(summary) ? summary : description) : NULL;
}

static void print_typed(struct output *out, const char *name, const char *type)
{
	output_line(out, "  %-*s [%s]", NAME_WIDTH, name, type);
}

static void print_event(struct output *out, const struct catalog_entry *entry,
			const struct catalog_style *style)
{
	const char *description = description_of(entry->summary, entry->description, style);
	char qualified[2 * NAME_MAX + sizeof("//")];
	const char *name = entry->name;

	if (entry->kind == CATALOG_SYSFS) {
		snprintf(qualified, sizeof(qualified), "%s/%s/", entry->pmu, entry->name);
		name = qualified;
	}
	if (is_given(description)) {
		output_line(out, "  %s", name);
		print_paragraph(out, description, entry->pmu);
	} else {
		print_typed(out, name, kind_of(entry)->type);
	}
	if (style->details && entry->terms)
		output_line(out, "%*s%s/%s/", INDENT, "", entry->pmu, entry->terms);
}

/* As uncore_imc_0 and uncore_imc_1 are. */
static bool are_instances_of_one_pmu(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b);

	while (a_length && isdigit((uint8_t)a[a_length - 1]))
		a_length--;
	while (b_length && isdigit((uint8_t)b[b_length - 1]))
		b_length--;
	return a_length == b_length && strncmp(a, b, a_length) == 0;
}

static void print_heading(struct output *out, const char *heading)
{
	output_char(out, '\n');
	output_line(out, "%s:", heading);
}

static void print_events(struct output *out, const struct event_catalog *shown,
			 const struct catalog_style *style)
{
	const struct catalog_entry *previous = NULL;

	vec_for_each(entry, &shown->events) {
		bool is_new_topic = !previous || !text_equals(topic_of(previous), topic_of(entry));

		if (is_new_topic)
			print_heading(out, topic_of(entry));
		if (is_new_topic || style->long_descriptions || entry->kind == CATALOG_SYSFS ||
		    !text_equals(previous->name, entry->name) ||
		    !are_instances_of_one_pmu(previous->pmu, entry->pmu))
			print_event(out, entry, style);
		previous = entry;
	}
	if (!shown->has_forms)
		return;
	print_heading(out, "by number");
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		print_typed(out, forms[i].form, forms[i].type);
}

static void print_metric(struct output *out, const struct vendor_metric *metric,
			 const struct catalog_style *style)
{
	output_line(out, "  %s", metric->name);
	print_paragraph(out, description_of(metric->summary, metric->description, style),
			metric->pmu);
	if (style->details) {
		print_paragraph(out, metric->expression, NULL);
		print_paragraph(out, metric->threshold, NULL);
	}
}

static void print_group(struct output *out, const struct listed_metric *listed,
			const struct catalog_style *style)
{
	bool has_members = style->metrics == METRICS_IN_GROUPS;

	output_text(out, has_members ? "\n" : "");
	output_masked(out, "%s%s", *listed->group ? listed->group : "In no group",
		      has_members ? ":" : "");
	if (style->summaries && is_given(listed->group_description))
		output_masked(out, " [%s]", listed->group_description);
	output_char(out, '\n');
}

static bool starts_group(const struct event_catalog *shown, const struct listed_metric *listed)
{
	return listed == shown->metrics.items || !text_equals(listed[-1].group, listed->group);
}

static bool starts_metric(const struct event_catalog *shown, const struct listed_metric *listed)
{
	return listed == shown->metrics.items ||
	       !text_equals(listed[-1].metric.name, listed->metric.name) ||
	       !text_equals(listed[-1].metric.pmu, listed->metric.pmu);
}

static void print_metrics(struct output *out, const struct event_catalog *shown,
			  const struct catalog_style *style)
{
	if (!shown->metrics.count)
		return;
	print_heading(out, style->metrics == METRICS_ALONE ? "Metrics" : "Metric Groups");
	output_text(out, style->metrics == METRICS_IN_GROUPS ? "" : "\n");
	vec_for_each(listed, &shown->metrics) {
		bool starts = starts_group(shown, listed);

		if (style->metrics == METRICS_IN_GROUPS
			    ? starts
			    : style->metrics == GROUPS_ALONE && starts && *listed->group)
			print_group(out, listed, style);
		if (style->metrics == METRICS_IN_GROUPS ||
		    (style->metrics == METRICS_ALONE && starts_metric(shown, listed)))
			print_metric(out, &listed->metric, style);
	}
}

static void print_names(struct output *out, const struct event_catalog *shown,
			const struct catalog_style *style)
{
	vec_for_each(entry, &shown->events)
		if (entry == shown->events.items || !text_equals(entry[-1].name, entry->name))
			output_masked(out, "%s ", entry->name);
	vec_for_each(listed, &shown->metrics) {
		if (style->metrics == METRICS_ALONE && starts_metric(shown, listed))
			output_masked(out, "%s ", listed->metric.name);
		if (style->metrics != METRICS_ALONE && starts_group(shown, listed) &&
		    *listed->group)
			output_masked(out, "%s ", listed->group);
	}
	output_char(out, '\n');
}

/* Leaves out a member that is not given. */
static void put_member(struct json *json, const char *key, const char *text)
{
	if (!is_given(text))
		return;
	json_break_line(json, "\t");
	json_put_string(json, key, text);
}

static void put_event(struct json *json, const struct catalog_entry *entry)
{
	AUTO(output_release) struct output encoding = output_to(OUTPUT_TO_MEMORY);

	if (entry->terms)
		output_printf(&encoding, "%s/%s/", entry->pmu, entry->terms);
	output_char(&encoding, '\0');
	json->out->os_code = json->out->os_code ?: encoding.os_code;
	put_member(json, "Unit", entry->pmu);
	put_member(json, "Topic", topic_of(entry));
	put_member(json, "EventName", entry->name);
	put_member(json, "EventAlias", entry->alias);
	put_member(json, "ScaleUnit", entry->scale_unit);
	put_member(json, "EventType", kind_of(entry)->type);
	put_member(json, "Deprecated", entry->is_deprecated ? "1" : NULL);
	put_member(json, "BriefDescription", entry->summary);
	put_member(json, "PublicDescription", entry->description);
	put_member(json, "Encoding", encoding.os_code ? NULL : encoding.data);
}

static void put_metric(struct json *json, const struct listed_metric *listed)
{
	const struct vendor_metric *metric = &listed->metric;

	put_member(json, "MetricGroup", listed->group);
	put_member(json, "MetricName", metric->name);
	put_member(json, "MetricExpr", metric->expression);
	put_member(json, "MetricThreshold", metric->threshold);
	put_member(json, "ScaleUnit", metric->scale_unit);
	put_member(json, "BriefDescription", metric->summary);
	put_member(json, "PublicDescription", metric->description);
	put_member(json, "Unit", metric->pmu);
}

static void print_json(struct output *out, const struct event_catalog *shown)
{
	struct json json = { .out = out };
	size_t event_count = shown->events.count;

	json_begin_array(&json, NULL);
	for (size_t i = 0; i < event_count + shown->metrics.count; i++) {
		json_break_line(&json, "");
		json_begin_object(&json, NULL);
		if (i < event_count)
			put_event(&json, &shown->events.items[i]);
		else
			put_metric(&json, &shown->metrics.items[i - event_count]);
		json_break_line(&json, "");
		json_end_object(&json);
	}
	json_break_line(&json, "");
	json_end_array(&json);
	output_char(out, '\n');
}

void event_catalog_print(struct output *out, struct event_catalog *shown,
			 const struct catalog_style *style)
{
	vec_sort(&shown->events, compare_events);
	vec_sort(&shown->metrics,
		 style->metrics == METRICS_ALONE ? compare_metric_names : compare_metric_groups);
	if (style->form == CATALOG_AS_JSON) {
		print_json(out, shown);
	} else if (style->form == CATALOG_AS_NAMES) {
		print_names(out, shown, style);
	} else {
		print_events(out, shown, style);
		print_metrics(out, shown, style);
	}
}

void event_catalog_print_encodings(struct output *out, const struct event_list *list)
{
	vec_for_each(event, &list->events) {
		const struct attr *attr = &event->attr;

		output_name(out, event->text, 0);
		output_char(out, '\t');
		output_name(out, event->pmu, 0);
		output_printf(out, "\t%" PRIu32 "\t0x%" PRIx64 "\t0x%" PRIx64 "\t0x%" PRIx64 "\n",
			      attr->type, attr->config, attr->config1, attr->config2);
	}
}
