/* perch list */
#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "cli/command.h"
#include "event/syntax.h"
#include "event/tracepoint.h"
#include "metric/builtin.h"
#include "output/event_catalog.h"
#include "output/output_file.h"

struct list_args {
	bool encode, json, names_only, summaries, long_descriptions, details, deprecated;
	const char *output, *unit;
};

#define ARGS struct list_args
static const struct option list_options[] = {
	{ 0, "encode", FIELD(encode),
	  .help = "print each operand's PMU, type, config, config1 and config2" },
	{ 'j', "json", FIELD(json), .help = "print a JSON array" },
	{ 0, "raw-dump", FIELD(names_only), .help = "print only the names, on one line" },
	{ 'd', "desc", FIELD(summaries), .help = "describe each event; --no-desc does not" },
	{ 'v', "long-desc", FIELD(long_descriptions),
	  .help = "describe events at length, and once for each instance of a PMU" },
	{ 0, "details", FIELD(details), .help = "show events' terms and metrics' expressions" },
	{ 0, "deprecated", FIELD(deprecated), .help = "include what the vendor has deprecated" },
	{ 0, "unit", FIELD(unit), .value_name = "PMU", .help = "list only what PMU counts" },
	{ 'o', "output", FIELD(output), .value_name = "FILE", .help = "write the list to FILE" },
	{ 0, "debug", REFUSED("--details and --encode show what a name stands for") },
	{}
};

static const struct category {
	const char *name, *other_name;
	unsigned kinds;
	bool has_metrics;
	enum metric_layout layout;
} categories[] = {
	{ "hw", "hardware", CATALOG_HARDWARE },
	{ "sw", "software", CATALOG_SOFTWARE | CATALOG_TOOL },
	{ "cache", "hwcache", CATALOG_CACHE },
	{ "tracepoint", "tracepoints", CATALOG_TRACEPOINT },
	{ "pmu", "pmus", CATALOG_SYSFS | CATALOG_VENDOR | CATALOG_LIBPFM },
	{ "pfm", "libpfm", CATALOG_LIBPFM },
	{ "metric", "metrics", 0, true, METRICS_ALONE },
	{ "metricgroup", "metricgroups", 0, true, GROUPS_ALONE },
};

/* What the operands ask for: whole categories, and whatever matches a pattern. */
struct list_choice {
	const struct list_args *args;
	struct event_list list; /* owns the texts */
	unsigned kinds;
	bool has_metrics;
	name_list patterns;
	struct event_catalog listing;
	size_t uncountable;
};

static void selection_release(struct list_choice *s)
{
	vec_release(&s->patterns);
	vec_release(&s->listing.events);
	vec_release(&s->listing.metrics);
	event_list_release(&s->list);
}

static const struct category *find_category(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(categories); i++)
		if (text_equals(categories[i].name, word) ||
		    text_equals(categories[i].other_name, word))
			return &categories[i];
	return NULL;
}

static struct perch_error *read_operands(struct list_choice *s, char **operands,
					 enum metric_layout *layout)
{
	if (!*operands) {
		s->kinds = CATALOG_EVERY_KIND;
		s->has_metrics = !s->args->names_only; /* shells complete -e from those */
		s->listing.has_forms = !s->args->unit;
	}
	for (char **word = operands; *word; word++) {
		const struct category *category = find_category(*word);

		if (text_equals(*word, "sdt"))
			return error_new(NULL, "perch does not list or count SDT probes");
		if (!category) {
			const char *any = strchr(*word, ':') ? "" : "*";

			TRY(vec_push(&s->patterns, NEED(arena_printf(&s->list.arena, "%s%s%s", any,
								     *word, any))));
			continue;
		}
		s->kinds |= category->kinds;
		if (category->has_metrics)
			*layout = !s->has_metrics || *layout == category->layout
					  ? category->layout
					  : METRICS_IN_GROUPS;
		s->has_metrics |= category->has_metrics;
	}
	return NULL;
}

static bool matches(const struct list_choice *s, const char *name)
{
	vec_for_each(pattern, &s->patterns)
		if (name && fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static bool is_on_unit(const struct list_choice *s, const char *pmu)
{
	return !s->args->unit || (pmu && pmu_name_matches(s->args->unit, pmu));
}

static struct perch_error *offer_event(struct list_choice *s, struct catalog_entry entry)
{
	const char *qualified =
		entry.kind != CATALOG_SYSFS
			? NULL
			: NEED(arena_printf(&s->list.arena, "%s/%s/", entry.pmu, entry.name));

	if (!(entry.kind & s->kinds) && !matches(s, entry.name) && !matches(s, qualified) &&
	    !matches(s, entry.topic))
		return NULL;
	s->uncountable += !entry.pmu;
	if (!entry.pmu || !is_on_unit(s, entry.pmu) ||
	    (entry.is_deprecated && !s->args->deprecated))
		return NULL;
	return vec_push(&s->listing.events, entry);
}

static struct perch_error *select_events(struct list_choice *s, const struct notes *notes)
{
	unsigned kinds = s->patterns.count ? CATALOG_EVERY_KIND : s->kinds;
	AUTO(vec_release) catalog entries = {};
	struct pmu_set *set = NEED(pmu_set_of(&s->list));

	if (kinds & CATALOG_TRACEPOINT) {
		AUTO(error_release)
		struct perch_error *error = tracefs_find(
			set, kinds == CATALOG_TRACEPOINT || !s->args->names_only, notes);

		if (error && (kinds == CATALOG_TRACEPOINT || error->os_code == ENOMEM))
			return TAKE(error);
		if (error)
			note(notes, NOTE_WARNING, "%s", error->message);
	}
	TRY(catalog_collect(set, kinds, &entries));
	vec_for_each(entry, &entries) {
		struct catalog_entry other = *entry;

		TRY(offer_event(s, *entry));
		other.name = entry->alias;
		other.alias = entry->name;
		if (other.name)
			TRY(offer_event(s, other));
	}
	if (s->uncountable)
		note(notes, NOTE_INFO,
		     "hardware events are left out: the kernel has no PMU for this CPU's cores");
	return NULL;
}

static const char *describe_group(const struct vendor_tables *tables, const char *name)
{
	vec_for_each(group, &tables->groups)
		if (strcasecmp(group->name, name) == 0)
			return group->description;
	return NULL;
}

static struct perch_error *offer_metric(struct list_choice *s, const struct vendor_tables *tables,
					struct vendor_metric metric)
{
	char *rest = NEED(arena_strdup(&s->list.arena, metric.groups));

	if (!is_on_unit(s, *metric.pmu ? metric.pmu : "cpu"))
		return NULL;
	for (const char *group; (group = strsep(&rest, ";"));)
		if (s->has_metrics || matches(s, metric.name) || matches(s, group))
			TRY(vec_push(&s->listing.metrics,
				     (struct listed_metric){ .group = group,
							     .group_description =
								     describe_group(tables, group),
							     .metric = metric }));
	return NULL;
}

static struct perch_error *select_metrics(struct list_choice *s)
{
	const struct vendor_tables *tables;

	if (!s->has_metrics && !s->patterns.count)
		return NULL;
	TRY(event_list_vendor_tables(&s->list, &tables));
	vec_for_each(metric, &tables->metrics)
		TRY(offer_metric(s, tables, *metric));
	for (size_t i = 0; i < builtin_metric_count; i++) {
		const struct builtin_metric *metric = &builtin_metrics[i];
		const char *scale_unit =
			NEED(arena_printf(&s->list.arena, "%s%s",
					  metric->unit[0] == '%' ? "100" : "1", metric->unit));

		TRY(offer_metric(s, tables,
				 (struct vendor_metric){ .name = metric->name,
							 .expression = metric->expression,
							 .groups = metric->groups,
							 .scale_unit = scale_unit,
							 .summary = metric->description,
							 .pmu = "" }));
	}
	return NULL;
}

static struct perch_error *write_listing(struct invocation *invocation, struct output_file *file,
					 struct list_choice *s, const struct catalog_style *style)
{
	struct output *out = file->path ? &file->out : &invocation->out;

	if (file->path)
		TRY(output_file_open(file, 0666));
	else if (!s->args->encode && style->form == CATALOG_AS_TEXT)
		TRY(command_page(invocation));
	if (s->args->encode)
		event_catalog_print_encodings(out, &s->list);
	else
		event_catalog_print(out, &s->listing, style);
	return file->path ? output_file_publish(file) : output_flush(out);
}

static struct perch_error *check_encode(const struct list_args *args, char **operands)
{
	if (!*operands)
		return error_new(NULL, "--encode needs an event");
	if (args->json || args->names_only || args->unit)
		return error_new(NULL, "--encode does not go with --json, --raw-dump or --unit");
	return NULL;
}

static struct perch_error *parse_events(struct invocation *invocation, struct list_choice *s)
{
	TRY(command_misused(invocation, check_encode(s->args, invocation->argv)));
	for (char **text = invocation->argv; *text; text++) {
		struct perch_error *error = event_list_parse(&s->list, *text);

		TRY(syntax_error_is_in_text(error) ? command_misused(invocation, error) : error);
	}
	return NULL;
}

static struct perch_error *run_list(struct invocation *invocation)
{
	struct list_args args = { .summaries = true };
	AUTO(selection_release)
	struct list_choice s = { .args = &args, .list = { .notes = &invocation->notes } };
	AUTO(output_file_release) struct output_file file = {};

	TRY(command_parse(invocation, &args));
	if (args.output)
		TRY(output_file_claim(&file, args.output, &(struct output_inputs){}));
	struct catalog_style style = {
		.form = args.json	  ? CATALOG_AS_JSON
			: args.names_only ? CATALOG_AS_NAMES
					  : CATALOG_AS_TEXT,
		.summaries = args.summaries,
		.long_descriptions = args.long_descriptions,
		.details = args.details,
	};

	if (args.encode) {
		TRY(parse_events(invocation, &s));
		return write_listing(invocation, &file, &s, &style);
	}
	TRY(command_misused(invocation, read_operands(&s, invocation->argv, &style.metrics)));
	TRY(select_events(&s, &invocation->notes));
	TRY(select_metrics(&s));
	if (!s.listing.events.count && !s.listing.metrics.count && !s.uncountable)
		note(&invocation->notes, NOTE_INFO, "no event or metric matches");
	return write_listing(invocation, &file, &s, &style);
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events and metrics of this machine",
	.usage = "[OPTIONS] [hw|sw|cache|tracepoint|pmu|pfm|metric|metricgroup|PATTERN]...",
	.examples = "perch list sw\n"
		    "perch list 'sched:*'\n"
		    "perch list --encode inst_retired.any\n",
	.options = list_options,
	.takes_operands = true,
	.run = run_list,
};
