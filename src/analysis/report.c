#include "analysis/report.h"

#include "data/core_kinds.h"
#include "data/event_choice.h"

static const char default_parent[] = "^sys_|^do_page_fault";

static uint64_t fields_of(const struct recording *recording)
{
	uint64_t fields = 0;

	vec_for_each(event, &recording->events)
		fields |= (*event)->attr.sample_type;
	return fields;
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
			others += !attr_is_dummy(&(*event)->attr);
	}
	bool has_payloads = fields_of(report->recording) & PERF_SAMPLE_RAW &&
			    features_has(&report->recording->features, FEATURE_TRACING_DATA);

	if (!tracepoints || others || !has_payloads)
		return "comm,dso,symbol";
	return report->options.has_raw_fields ? "trace_fields" : "trace";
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
	report->shows_lines |= key->needs_lines;
	report->with_stacks |= key->basis == KEY_OF_PARENT ||
			       (key->basis == KEY_OF_SITE && report->columns.has_children);
	if (key->basis == KEY_OF_PARENT)
		TRY(compile(&report->parent, &report->has_parent,
			    options->parent ?: default_parent));
	return NULL;
}

static bool asks_for_latency(const struct report *report)
{
	return report->options.columns.latency_first || report->options.parallelisms ||
	       report->columns.names_latency;
}

static struct perch_error *plan_columns(struct report *report)
{
	struct report_options *options = &report->options;
	struct columns_options *columns = &options->columns;

	report->field_keys = (struct field_keys){ .recording = report->recording,
						  .are_raw = options->has_raw_fields };
	columns->field_keys = &report->field_keys;
	columns->with_parent |= options->parent || options->only_with_parent;
	columns->with_latency =
		recording_has_switches(report->recording) && !options->is_in_file_order;
	if (!columns->default_sort)
		columns->default_sort = default_sort(report);
	TRY(columns_parse(&report->columns, columns));
	if (asks_for_latency(report) && !columns->with_latency)
		return error_new("record with --switch-events, and do not give --disable-order",
				 "latency and parallelism need the context switches, in order");
	return id_list_parse(&report->parallelisms, options->parallelisms ?: "");
}

struct perch_error *report_plan(struct report *report, const struct report_options *given,
				const struct recording *recording)
{
	struct report_options *options = &report->options;
	bool has_stacks = fields_of(recording) & PERF_SAMPLE_CALLCHAIN && !given->by_branch;

	*report = (struct report){ .options = *given, .recording = recording };
	if (options->by_branch && !(fields_of(recording) & PERF_SAMPLE_BRANCH_STACK))
		return error_new("record with -b or -j", "this recording holds no branches");
	if (options->by_weight && !(fields_of(recording) & PERF_SAMPLE_DATA_SRC))
		return error_new("record with -d -W", "this recording holds no memory accesses");
	options->columns.with_children &= has_stacks;
	TRY(plan_columns(report));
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
	report->shows_lines |= report->with_trees && step_keys[options->graph.detail].needs_lines;
	report->needs_lines =
		report->shows_lines ||
		(report->with_stacks && report->needs_symbols && options->with_inlines);
	return NULL;
}

struct machine_options report_machine_options(const struct report *report)
{
	const struct filter *filter = report->options.filter;

	return (struct machine_options){
		.callchains = report->with_stacks ? CALLCHAIN_MARKED : CALLCHAIN_NONE,
		.with_scheduler = report->options.columns.with_latency,
		.shows_lines = report->shows_lines,
		.loads_lines_ahead = report->needs_lines,
		.without_names =
			!report->needs_symbols && !(filter && filter_needs_symbols(filter)),
	};
}

/* The length of a row's time; 0 unless rows are by time. */
static uint64_t time_quantum(const struct report *report)
{
	vec_for_each(key, &report->columns.keys)
		if (*key == key_of_time)
			return report->options.keys.time_quantum_ns;
	return 0;
}

struct selection_options report_selection_options(const struct report *report)
{
	struct selection_options options = report->options.selection;

	options.filter = report->options.filter;
	options.only_cuts_waits = true; /* what the filter refuses may still count in the total */
	options.quantum_ns = time_quantum(report);
	options.keeps_switch_times = report->options.columns.with_latency;
	return options;
}

struct perch_error *report_start(struct report *report, struct machine *machine,
				 const struct selection *selection)
{
	const struct report_options *options = &report->options;
	struct histogram_options histogram = {
		.keys = columns_keys(&report->columns),
		.filter = options->filter,
		.by_thread = options->by_thread,
		.with_stacks = report->with_stacks,
		.with_parallelism = options->columns.with_latency,
		.with_weights = report->columns.has_weights,
		.parallelisms = options->parallelisms ? &report->parallelisms : NULL,
		.by_branch = options->by_branch,
		.by_weight = options->by_weight,
		.without_nameless = options->without_nameless,
	};

	TRY(selection_check(&options->selection, report->recording));
	report->selection = selection;
	report->scope = (struct key_scope){ .options = options->keys,
					    .machine = machine,
					    .recording = report->recording };
	TRY(payloads_new(report->recording, machine, options->notes, &report->payloads));
	report->scope.options.context = report->payloads;
	return histogram_init(&report->histogram, &histogram, &report->scope);
}

static bool has_metrics(const struct report *report)
{
	return report->options.metrics && report->options.metrics->metrics.count;
}

static bool is_shown(const struct report *report, const struct recorded_event *event)
{
	return histogram_total(&report->histogram, event).samples ||
	       report->options.keeps_empty_events ||
	       (has_metrics(report) && !attr_is_dummy(&event->attr));
}

static bool is_one_table(const struct report *report)
{
	vec_for_each(event, &report->recording->events)
		if ((*event)->leader != (*event)->index)
			return has_metrics(report);
	return has_metrics(report) || report->options.grouping == GROUPS_FORCED;
}

static struct perch_error *list_keys(struct report *report, struct report_table *table)
{
	AUTO(vec_release) VEC(const struct key *) keys = {};

	TRY(vec_reserve(&keys, 1));
	vec_for_each(key, &report->columns.keys) {
		bool applies = !(*key)->only_event;

		for (size_t i = 0; i < table->event_count; i++)
			applies |= (*key)->only_event == table->events[i];
		if (applies)
			TRY(vec_push(&keys, *key));
	}
	table->keys.keys =
		NEED(arena_copy(&report->arena, keys.items, keys.count * sizeof(void *)));
	table->keys.count = keys.count;
	return NULL;
}

static const struct recorded_event *leader_of(const struct recording *recording,
					      const struct recorded_event *event)
{
	return event->leader < recording->events.count
		       ? event_as_shown(recording->events.items[event->leader])
		       : NULL;
}

/* The members of a group follow their leader. */
static struct perch_error *list_tables(struct report *report)
{
	const struct recording *recording = report->recording;
	const struct recorded_event **next = NEED(
		arena_new(&report->arena, const struct recorded_event *, recording->events.count));
	bool is_one = is_one_table(report), is_apart = report->options.grouping == GROUPS_APART;
	struct report_table *table = NULL;

	vec_for_each(recorded, &recording->events) {
		const struct recorded_event *event = event_as_shown(*recorded);
		const struct recorded_event *leader = leader_of(recording, event);

		if (event_is_later_kind(*recorded) || !is_shown(report, event))
			continue;
		if (!table || (!is_one && (is_apart || table->leader != leader))) {
			TRY(vec_push(&report->tables, (struct report_table){ .events = next }));
			table = &report->tables.items[report->tables.count - 1];
			table->leader = is_one || is_apart ? NULL : leader;
		}
		*next++ = event;
		table->event_count++;
	}
	vec_for_each(each, &report->tables)
		TRY(list_keys(report, each));
	if (!has_metrics(report) || !table)
		return NULL;
	return row_metrics_bind(&report->metrics, report->options.metrics, table->events,
				table->event_count);
}

static void forget_names(struct report *report)
{
	vec_release(&report->idle.parts);
	report->idle = (struct idle){};
	sites_release(&report->sites);
	call_steps_release(&report->steps);
	vec_release(&report->tables);
	row_metrics_release(&report->metrics);
	arena_release(&report->arena);
}

static struct perch_error *settle_latency(struct report *report)
{
	const struct filter *filter = report->options.filter;
	const struct selection *selection = report->selection;

	/* With so little in parallel, it would only repeat the overhead. */
	if (!asks_for_latency(report) &&
	    report->histogram.sums.parallel_count <= report->histogram.sums.sample_count / 100)
		columns_drop_latency(&report->columns);
	if (!columns_show_latency(&report->columns))
		return NULL;
	return idle_measure(&report->idle, machine_scheduler(report->scope.machine),
			    filter && filter->times.ranges.count ? &filter->times : NULL,
			    selection_switches(&selection->options) ? &selection->switched_on
								    : NULL,
			    time_quantum(report));
}

struct perch_error *report_name(struct report *report)
{
	struct machine *machine = report->scope.machine;
	struct sites_options sites = {
		.with_inlines =
			report->options.with_inlines && report->needs_lines && report->with_stacks,
		.without_nameless = report->options.without_nameless,
	};

	forget_names(report);
	TRY(histogram_list_events(&report->histogram));
	TRY(list_tables(report));
	TRY(settle_latency(report));
	if (report->needs_symbols)
		TRY(machine_name_frames(machine,
					report->needs_lines ? FRAME_SOURCE : FRAME_SYMBOL));
	TRY(sites_build(&report->sites, &sites, machine));
	if (report->has_ignore_callees || report->sites.changes_frames)
		TRY(sites_add_paths(&report->sites, &report->histogram.table.stacks,
				    report->has_ignore_callees ? &report->ignore_callees : NULL));
	if (!report->with_trees)
		return NULL;
	return call_steps_build(&report->steps, report->options.graph.detail, &report->scope,
				&report->sites);
}

static struct event_candidate table_candidate(const void *context, size_t position)
{
	const struct report *report = context;
	const struct report_table *table = &report->tables.items[position];
	uint64_t samples = 0;

	for (size_t i = 0; i < table->event_count; i++)
		samples =
			MAX(samples, histogram_total(&report->histogram, table->events[i]).samples);
	return (struct event_candidate){ position, samples };
}

size_t report_main_table(const struct report *report)
{
	return event_choose_main(report, report->tables.count, table_candidate);
}

/* Idle time has no thread, frame or parallelism, so whatever chooses by those hides its row. */
static bool shows_idle(const struct report *report, const struct report_table *table)
{
	const struct report_options *options = &report->options;

	return !(options->filter && filter_goes_by_names(options->filter)) &&
	       !options->function_part && !options->only_with_parent && !options->parallelisms &&
	       histogram_total(&report->histogram, table->events[0]).latency;
}

struct rows_options report_rows_options(const struct report *report,
					const struct report_table *table)
{
	const struct report_options *options = &report->options;
	uint64_t total = histogram_total(&report->histogram, table->events[0]).period;

	return (struct rows_options){
		.keys = table->keys,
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
		.idle = shows_idle(report, table) ? &report->idle : NULL,
		.is_idle_by_time = table->keys.count > 1,
	};
}

struct perch_error *report_rows(const struct report *report, const struct rows_options *options,
				struct rows *rows)
{
	TRY(rows_build(rows, options, &report->histogram, &report->sites));
	return rows_sort(rows, report->columns.order.items, report->columns.order.count,
			 report->options.sort_event);
}

struct histogram_total report_total(const struct report *report, const struct rows *rows,
				    size_t position)
{
	struct histogram_total total =
		histogram_total(&report->histogram, rows->options.events[position]);
	const struct row_totals *left = &rows->sums[position];

	total.latency += idle_latency(&report->idle, report->idle.length, total.latency);
	if (!report->options.is_relative)
		return total;
	total.period = left->of[MEASURE_SELF];
	total.latency = left->of[MEASURE_LATENCY];
	if (!report->options.by_branch)
		total.samples = left->of[MEASURE_SAMPLES];
	return total;
}

void report_release(struct report *report)
{
	forget_names(report);
	histogram_release(&report->histogram);
	key_scope_release(&report->scope);
	payloads_release(&report->payloads);
	columns_release(&report->columns);
	field_keys_release(&report->field_keys);
	vec_release(&report->parallelisms);
	if (report->has_parent)
		regfree(&report->parent);
	if (report->has_ignore_callees)
		regfree(&report->ignore_callees);
}
