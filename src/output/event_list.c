/* Prints events, their attrs and their groups in the layout of perf's evlist. */
#include "output/event_list.h"

#include <inttypes.h>

#include "base/text.h"
#include "data/event_features.h"
#include "tracefmt/tracing.h"

struct attr_printer {
	struct output *out;
	const struct recording *recording;
	const struct recorded_event *event;
	const char *separator, *equals;
};

/* As the recorded machine numbered them; NULL for the kernel's fixed types. */
static const char *pmu_name(const struct recording *recording, uint32_t type)
{
	struct cursor c = features_cursor(&recording->features, FEATURE_PMU_MAPPINGS);

	if (type < PERF_TYPE_MAX && type != PERF_TYPE_RAW)
		return NULL;
	for (uint32_t left = cursor_u32(&c); left && !c.overrun; left--) {
		uint32_t listed = cursor_u32(&c);
		const char *name = feature_string_parse(&c);

		if (listed == type)
			return name;
	}
	return NULL;
}

static void print_field(void *context, const char *field, const char *value)
{
	struct attr_printer *printer = context;
	const struct attr *attr = &printer->event->attr;
	const char *meaning = NULL;

	if (text_equals(field, "type"))
		meaning = pmu_name(printer->recording, attr->type);
	if (text_equals(field, "config") && attr->type == PERF_TYPE_TRACEPOINT)
		meaning = printer->event->name;
	output_printf(printer->out, "%s%s%s", printer->separator, field, printer->equals);
	output_bytes(printer->out, value, meaning ? strcspn(value, " ") : strlen(value));
	printer->separator = ", ";
	if (meaning)
		output_masked(printer->out, " (%s)", meaning);
}

void event_list_print_attr(struct output *out, const struct recording *recording,
			   const struct recorded_event *event, const char *equals)
{
	attr_describe(&event->attr, print_field,
		      &(struct attr_printer){ .out = out,
					      .recording = recording,
					      .event = event,
					      .separator = "",
					      .equals = equals });
}

void event_list_print_group(struct output *out, const struct recording *recording, size_t leader)
{
	struct recorded_event *const *members = recording->events.items + leader;
	size_t size = event_group_size(recording, leader);

	if (members[0]->group_name && !text_equals(members[0]->group_name, UNNAMED_GROUP))
		output_name(out, members[0]->group_name, 0);
	for (size_t i = 0; i < size; i++)
		output_masked(out, "%s%s", i ? "," : size > 1 ? "{" : "", members[i]->name);
	if (size > 1)
		output_char(out, '}');
}

static void print_trace_fields(struct output *out, const struct attr *attr,
			       const struct tracing *tracing)
{
	if (attr->type != PERF_TYPE_TRACEPOINT) {
		output_text(out, "(not a tracepoint)");
		return;
	}
	const struct trace_format *format = tracing_find(tracing, attr->config);
	size_t shown = 0;

	for (size_t i = 0; format && i < format->fields.count; i++)
		if (!format->fields.items[i].is_common)
			output_masked(out, "%s%s", shown++ ? "," : "trace_fields: ",
				      format->fields.items[i].name);
	if (!shown)
		output_text(out, format ? "(no trace field)" : "(its format was not recorded)");
}

static void print_event(struct output *out, const struct recording *recording,
			const struct recorded_event *event, const struct event_list_style *style,
			const struct tracing *tracing)
{
	output_name(out, event->name, 0);
	if (style->with_attrs) {
		output_text(out, ": ");
		event_list_print_attr(out, recording, event, ": ");
	} else if (style->with_rate) {
		output_printf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			      event->attr.sample_period);
	}
	if (style->with_trace_fields) {
		output_text(out, style->with_attrs || style->with_rate ? ", " : ": ");
		print_trace_fields(out, &event->attr, tracing);
	}
}

struct perch_error *event_list_print(struct output *out, const struct recording *recording,
				     const struct event_list_style *style)
{
	AUTO(tracing_release) struct tracing tracing = {};

	if (style->with_trace_fields)
		TRY(tracing_load(&tracing,
				 features_span(&recording->features, FEATURE_TRACING_DATA)));
	for (size_t i = 0; i < recording->events.count;) {
		if (style->as_groups)
			event_list_print_group(out, recording, i);
		else
			print_event(out, recording, recording->events.items[i], style, &tracing);
		output_char(out, '\n');
		i += style->as_groups ? event_group_size(recording, i) : 1;
	}
	return NULL;
}
