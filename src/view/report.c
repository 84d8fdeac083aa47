#include "view/report.h"

static const char default_parent[] = "^sys_|^do_page_fault";

static uint64_t fields_of(const struct recording *recording)
{
	uint64_t fields = 0;

	vec_for_each(event, &recording->events)
		fields |= (*event)->attr.sample_type;
	return fields;
}

static bool is_dummy(const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static const char *default_sort(const struct report *report)
{
	size_t tracepoints = 0, others = 0;

	if (report->options.by_branch)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (report->options.by_weight)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"
		       "local_ins_lat,local_p_stage_cyc";
	vec_for_each(event, &report->recording->events) {
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			tracepoints++;
		else
			others += !is_dummy(*event);
	}
	bool has_payloads = fields_of(report->recording) & PERF_SAMPLE_RAW &&
			    features_has(&report->recording->features, FEATURE_TRACING_DATA);

	return tracepoints && !others && has_payloads ? "trace" : "comm,dso,symbol";
}

static struct perch_error *compile(regex_t *compiled, bool *is_compiled, const char *pattern)
{
	int problem = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
	char why[128];

	*is_compiled = !problem;
	if (!problem)
		return NULL;
	regerror(problem, compiled, why, sizeof(why));
	return error_new(NULL, "'%s' is no regular expression: %s", pattern, why);
}

static const char *how_to_record(uint64_t field)
{
	static const struct {
		uint64_t field;
		const char *flag;
	} flags[] = {
		{ PERF_SAMPLE_CPU, "--sample-cpu" },
		{ PERF_SAMPLE_TIME, "-T" },
		{ PERF_SAMPLE_CALLCHAIN, "-g" },
		{ PERF_SAMPLE_CGROUP, "--all-cgroups" },
		{ PERF_SAMPLE_WEIGHT, "-W" },
		{ PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
		{ PERF_SAMPLE_RAW, "a tracepoint" },
	};

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (field & flags[i].field)
			return flags[i].flag;
	return "-d";
}

static struct perch_error *plan_key(struct report *report, const struct key *key)
{
	const struct report_options *options = &report->options;

	if (key->needs_field == PERF_SAMPLE_BRANCH_STACK && !options->by_branch)
		return error_new("record with -b, and give -b here", "the key '%s' needs branches",
				 key->name);
	if (key->needs_field && !(key->needs_field & fields_of(report->recording)))
		note(options->notes, NOTE_WARNING,
		     "these samples have nothing for the key '%s'; record with %s", key->name,
		     how_to_record(key->needs_field));
	report->needs_symbols |= key->needs_symbols;
	report->needs_lines |= key->needs_lines;
	report->with_stacks |= key->basis == KEY_OF_PARENT ||
			       (key->basis == KEY_OF_SITE && report->columns.has_children);
	if (key->basis == KEY_OF_PARENT)
		TRY(compile(&report->parent, &report->has_parent,
			    options->parent ?: default_parent));
	return NULL;
}

struct perch_error *report_plan(struct report *report, const struct report_options *given,
				const struct recording *recording)
{
	struct report_options *options = &report->options;
	bool has_stacks = fields_of(recording) & PERF_SAMPLE_CALLCHAIN && !given->by_branch;

	*report = (struct report){ *given, recording };
	if (options->by_branch && !(fields_of(recording) & PERF_SAMPLE_BRANCH_STACK))
		return error_new("record with -b or -j", "this recording holds no branches");
	if (options->by_weight && !(fields_of(recording) & PERF_SAMPLE_DATA_SRC))
		return error_new("record with -d -W", "this recording holds no memory accesses");
	options->columns.with_children &= has_stacks;
	options->columns.with_parent |= options->parent || options->only_with_parent;
	if (!options->columns.default_sort)
		options->columns.default_sort = default_sort(report);
	TRY(columns_parse(&report->columns, &options->columns));
	if (!options->graph.order)
		options->graph.order =
			options->columns.with_children ? GRAPH_CALLERS_FIRST : GRAPH_CALLEES_FIRST;
	vec_for_each(key, &report->columns.keys)
		TRY(plan_key(report, *key));
	if (options->ignore_callees)
		TRY(compile(&report->ignore_callees, &report->has_ignore_callees,
			    options->ignore_callees));
	report->with_trees = has_stacks && options->graph.style != GRAPH_NONE;
	report->with_stacks |= report->with_trees || options->ignore_callees;
	report->with_stacks &= has_stacks;
	report->needs_symbols |= report->with_trees || options->ignore_callees ||
				 options->function_part || options->without_nameless;
	report->needs_lines |=
		(report->with_trees && step_keys[options->graph.detail].needs_lines) ||
		(report->with_stacks && report->needs_symbols && options->with_inlines);
	return NULL;
}

struct profile_options report_profile_options(const struct report *report)
{
	const struct filter *filter = report->options.filter;

	return (struct profile_options){
		.with_stacks = report->with_stacks,
		.without_names =
			!report->needs_symbols && !(filter && filter_needs_symbols(filter)),
	};
}

struct perch_error *report_start(struct report *report, struct profile *profile)
{
	const struct report_options *options = &report->options;
	struct ledger_options ledger = {
		.keys = columns_keys(&report->columns),
		.filter = options->filter,
		.by_thread = options->by_thread,
		.with_stacks = report->with_stacks,
		.by_branch = options->by_branch,
		.by_weight = options->by_weight,
		.without_nameless = options->without_nameless,
	};

	report->scope = (struct key_scope){ options->keys, profile, report->recording };
	TRY(payloads_new(report->recording, profile, options->notes, &report->payloads));
	report->scope.options.context = report->payloads;
	return ledger_init(&report->ledger, &ledger, &report->scope);
}

static bool has_metrics(const struct report *report)
{
	return report->options.metrics && report->options.metrics->metrics.count;
}

static bool is_shown(const struct report *report, const struct recorded_event *event)
{
	return ledger_total(&report->ledger, event).samples || report->options.keeps_empty_events ||
	       (has_metrics(report) && !is_dummy(event));
}

static bool is_one_table(const struct report *report)
{
	vec_for_each(event, &report->recording->events)
		if ((*event)->leader != (*event)->index)
			return has_metrics(report);
	return has_metrics(report) || report->options.grouping == GROUPS_FORCED;
}

/* The members of a group follow their leader. */
static struct perch_error *list_tables(struct report *report)
{
	const struct recording *recording = report->recording;
	const struct recorded_event **next = NEED(
		arena_new(&report->arena, const struct recorded_event *, recording->events.count));
	bool is_one = is_one_table(report), is_apart = report->options.grouping == GROUPS_APART;
	struct report_table *table = NULL;

	vec_for_each(event, &recording->events) {
		if (!is_shown(report, *event))
			continue;
		if (!table ||
		    (!is_one && (is_apart || table->events[0]->leader != (*event)->leader))) {
			TRY(vec_push(&report->tables, (struct report_table){ .events = next }));
			table = &report->tables.items[report->tables.count - 1];
			if (!is_one && !is_apart && (*event)->leader < recording->events.count)
				table->leader = recording->events.items[(*event)->leader];
		}
		*next++ = *event;
		table->event_count++;
	}
	if (!has_metrics(report) || !table)
		return NULL;
	return row_metrics_bind(&report->metrics, report->options.metrics, table->events,
				table->event_count);
}

static void forget_names(struct report *report)
{
	sites_release(&report->sites);
	call_steps_release(&report->steps);
	vec_release(&report->tables);
	row_metrics_release(&report->metrics);
	arena_release(&report->arena);
}

struct perch_error *report_name(struct report *report)
{
	struct profile *profile = report->scope.profile;
	struct sites_options sites = {
		.with_inlines = report->options.with_inlines && report->needs_lines,
		.without_nameless = report->options.without_nameless,
		.ignore_callees = report->has_ignore_callees ? &report->ignore_callees : NULL,
	};

	forget_names(report);
	TRY(list_tables(report));
	if (report->needs_symbols)
		TRY(profile_name_frames(profile,
					report->needs_lines ? FRAME_SOURCE : FRAME_SYMBOL));
	TRY(sites_build(&report->sites, &sites, profile, &report->ledger.stacks));
	if (!report->with_trees)
		return NULL;
	return call_steps_build(&report->steps, report->options.graph.detail, &report->scope,
				&report->sites);
}

struct rows_options report_rows_options(const struct report *report,
					const struct report_table *table)
{
	const struct report_options *options = &report->options;
	uint64_t total = ledger_total(&report->ledger, table->events[0]).period;

	return (struct rows_options){
		.keys = columns_keys(&report->columns),
		.events = table->events,
		.event_count = table->event_count,
		.with_children = report->columns.has_children,
		.callers_first = options->graph.order == GRAPH_CALLERS_FIRST,
		.with_paths = report->with_trees,
		.least_for_paths =
			options->is_relative ? 0 : graph_threshold(&options->graph, total).period,
		.parent = report->has_parent ? &report->parent : NULL,
		.only_with_parent = options->only_with_parent,
		.function_part = options->function_part,
	};
}

struct perch_error *report_rows(const struct report *report, const struct rows_options *options,
				struct rows *rows)
{
	TRY(rows_build(rows, options, &report->ledger, &report->sites));
	rows_sort(rows, report->columns.order.items, report->columns.order.count,
		  report->options.sort_event);
	return NULL;
}

struct ledger_total report_total(const struct report *report, const struct rows *rows,
				 size_t position)
{
	struct ledger_total total = ledger_total(&report->ledger, rows->options.events[position]);
	const struct row_totals *left = &rows->sums[position];

	if (!report->options.is_relative)
		return total;
	return (struct ledger_total){ left->of[MEASURE_SELF], report->options.by_branch
								      ? total.samples
								      : left->of[MEASURE_SAMPLES] };
}

void report_release(struct report *report)
{
	forget_names(report);
	ledger_release(&report->ledger);
	key_scope_release(&report->scope);
	payloads_release(&report->payloads);
	columns_release(&report->columns);
	if (report->has_parent)
		regfree(&report->parent);
	if (report->has_ignore_callees)
		regfree(&report->ignore_callees);
}
