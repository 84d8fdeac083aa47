#include "analysis/columns.h"

#include <strings.h>

#include "analysis/text_keys.h"
#include "analysis/unsupported.h"
#include "base/text.h"

enum {
	OVERHEAD,
	CHILDREN,
	KERNEL,
	USER,
	SAMPLES,
	PERIOD,
	LATENCY,
	CHILDREN_LATENCY
};

static const struct figure figures[] = {
	[OVERHEAD] = { "overhead", "Overhead", MEASURE_SELF, FIGURE_SHARE },
	[CHILDREN] = { "overhead_children", "Children", MEASURE_CHILDREN, FIGURE_SHARE },
	[KERNEL] = { "overhead_sys", "sys", MEASURE_KERNEL, FIGURE_SHARE },
	[USER] = { "overhead_us", "usr", MEASURE_USER, FIGURE_SHARE },
	[SAMPLES] = { "sample", "Samples", MEASURE_SAMPLES },
	[PERIOD] = { "period", "Period", MEASURE_SELF },
	[LATENCY] = { "latency", "Latency", MEASURE_LATENCY, FIGURE_LATENCY_SHARE },
	[CHILDREN_LATENCY] = { "latency_children", "Latency", MEASURE_CHILDREN_LATENCY,
			       FIGURE_LATENCY_SHARE },
	{ "overhead_guest_sys", "guest sys", MEASURE_GUEST_KERNEL, FIGURE_SHARE },
	{ "overhead_guest_us", "guest usr", MEASURE_GUEST_USER, FIGURE_SHARE },
	{ "weight1", "Weight1", MEASURE_WEIGHTS, FIGURE_AVERAGE },
	{ "weight2", "Weight2", MEASURE_WEIGHTS + 1, FIGURE_AVERAGE },
	{ "weight3", "Weight3", MEASURE_WEIGHTS + 2, FIGURE_AVERAGE },
};

static const struct key *const key_tables[] = { sample_keys, frame_keys, text_keys };

static const struct {
	const char *name, *meaning;
} aliases[] = {
	{ "sym", "symbol" },
	{ "tid", "pid" },
	{ "samples", "sample" },
	{ "p_stage_cyc", "retire_lat" },
	{ "local_p_stage_cyc", "local_retire_lat" },
};

static const struct unsupported refusals[] = {
	{ "type typeoff typecln", "'--sort symbol_daddr' names the data that has a symbol" },
	{ "dcacheline", "'--sort addr' gives the data's addresses" },
	{ "cgroup_id", "use '--sort cgroup'" },
	{ "dso_size", "'perch script --show-mmap-events' shows the size of each mapping" },
	{ "cache memory dtlb", "use '--sort mem' or '--sort tlb'" },
	{ "ipc_null ipc_lbr", "'-M insn_per_cycle' gives each row's instructions per cycle" },
	{ "callchain_branch_predicted callchain_branch_abort callchain_branch_cycles",
	  "use '-b --sort mispredict,abort,cycles'" },
	{ "transaction simd", "'perch report -D' shows every field of a sample" },
	{},
};

/* The first that starts with @length bytes of @name, in any case. */
static struct column find_column(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(key_tables); i++)
		for (const struct key *key = key_tables[i]; key->name; key++)
			if (strncasecmp(key->name, name, length) == 0)
				return (struct column){ .key = key };
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		if (strncasecmp(figures[i].name, name, length) == 0)
			return (struct column){ .figure = &figures[i] };
	return (struct column){};
}

static struct perch_error *unknown_key(const char *name)
{
	struct suggestion near = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(key_tables); i++)
		for (const struct key *key = key_tables[i]; key->name; key++)
			suggestion_offer(&near, key->name);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		suggestion_offer(&near, figures[i].name);
	if (near.best)
		return error_new(NULL, "unknown key '%s'; did you mean '%s'?", name, near.best);
	return error_new("the usual ones are comm, pid, tgid, dso, sym, cpu and srcline",
			 "unknown key '%s'", name);
}

typedef VEC(struct column) column_list;

static struct perch_error *add_once(column_list *list, struct column column)
{
	vec_for_each(known, list)
		if (known->key == column.key && known->figure == column.figure)
			return NULL;
	return vec_push(list, column);
}

static struct perch_error *add_figure(column_list *list, bool is_wanted, size_t figure)
{
	return is_wanted ? add_once(list, (struct column){ .figure = &figures[figure] }) : NULL;
}

/* A whole name wins over a tracepoint's field, and that over the start of a name. */
static struct perch_error *add_one(column_list *list, const char *name, struct field_keys *fields)
{
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (strcasecmp(name, aliases[i].name) == 0)
			name = aliases[i].meaning;
	struct column column = find_column(name, SIZE_MAX);

	if (column.key || column.figure)
		return add_once(list, column);
	if (fields) {
		TRY(field_keys_find(fields, name));
		vec_for_each(key, &fields->found)
			TRY(add_once(list, (struct column){ .key = *key }));
		if (fields->found.count)
			return NULL;
	}
	const char *instead = unsupported_find(refusals, name);

	if (instead)
		return error_new(instead, "the key '%s' is not supported", name);
	column = find_column(name, strlen(name));
	return column.key || column.figure ? add_once(list, column) : unknown_key(name);
}

static struct perch_error *add_named(column_list *list, const char *names,
				     struct field_keys *fields)
{
	AUTO(memory_release) char *copy = NEED(strdup(names + (*names == '+')));

	if (!copy[strspn(copy, ", ")])
		return error_new("separate keys with commas", "'%s' holds no key", names);
	for (char *rest = copy, *name; (name = strsep(&rest, ", "));)
		if (*name)
			TRY(add_one(list, name, fields));
	return NULL;
}

static bool replaces_default(const char *list)
{
	return list && *list != '+';
}

static bool mentions(const char *list, const char *name)
{
	return list && strcasestr(list, name);
}

static struct perch_error *add_shares(column_list *list, const struct columns_options *options,
				      bool with_overhead, bool with_latency)
{
	static const size_t pairs[][2] = { { CHILDREN, CHILDREN_LATENCY }, { OVERHEAD, LATENCY } };

	for (size_t i = options->with_children ? 0 : 1; i < COUNT_OF(pairs); i++) {
		TRY(add_figure(list, with_latency && options->latency_first, pairs[i][1]));
		TRY(add_figure(list, with_overhead, pairs[i][0]));
		TRY(add_figure(list, with_latency, pairs[i][1]));
	}
	return NULL;
}

static struct perch_error *list_fields(column_list *fields, const struct columns_options *options)
{
	bool overhead = mentions(options->sort, figures[OVERHEAD].name);
	bool latency = mentions(options->sort, figures[LATENCY].name);

	if (replaces_default(options->fields))
		TRY(add_named(fields, options->fields, options->field_keys));
	else
		TRY(add_shares(fields, options, overhead || !latency,
			       options->with_latency && (latency || !overhead)));
	TRY(add_figure(fields, options->with_modes, KERNEL));
	TRY(add_figure(fields, options->with_modes, USER));
	TRY(add_figure(fields, options->with_samples, SAMPLES));
	TRY(add_figure(fields, options->with_period, PERIOD));
	if (options->fields && !replaces_default(options->fields))
		TRY(add_named(fields, options->fields, options->field_keys));
	return NULL;
}

static struct perch_error *list_criteria(column_list *criteria,
					 const struct columns_options *options)
{
	const char *sort = options->sort;
	bool has_own_fields = replaces_default(options->fields);

	if (!has_own_fields && !mentions(sort, figures[OVERHEAD].name) &&
	    !mentions(sort, figures[LATENCY].name))
		TRY(add_shares(criteria, options, true, options->with_latency));
	if (sort ? !replaces_default(sort) : !has_own_fields)
		TRY(add_named(criteria, options->default_sort, options->field_keys));
	if (sort)
		TRY(add_named(criteria, sort, options->field_keys));
	return options->with_parent ? add_one(criteria, "parent", NULL) : NULL;
}

static bool names_latency(const char *list)
{
	return mentions(list, figures[LATENCY].name) || mentions(list, "parallelism");
}

/* Whatever is sorted by is shown, and whatever is shown breaks ties. */
struct perch_error *columns_parse(struct columns *columns, const struct columns_options *options)
{
	AUTO(vec_release) column_list fields = {}, criteria = {};

	columns->names_latency = names_latency(options->sort) || names_latency(options->fields);
	TRY(list_fields(&fields, options));
	TRY(list_criteria(&criteria, options));
	vec_for_each(column, &criteria)
		TRY(add_once(&fields, *column));
	vec_for_each(column, &fields) {
		TRY(add_once(&criteria, *column));
		TRY(vec_push(&columns->shown, *column));
		if (column->key)
			TRY(vec_push(&columns->keys, column->key));
		columns->has_children |= column->figure == &figures[CHILDREN] ||
					 column->figure == &figures[CHILDREN_LATENCY];
		columns->has_weights |= column->figure && column->figure->kind == FIGURE_AVERAGE;
	}
	vec_for_each(column, &criteria)
		TRY(vec_push(&columns->order,
			     (struct row_criterion){
				     column->key, column->figure ? column->figure->measure : 0 }));
	return NULL;
}

void columns_drop_latency(struct columns *columns)
{
	size_t kept = 0;

	vec_for_each(column, &columns->shown)
		if (!column->figure || column->figure->kind != FIGURE_LATENCY_SHARE)
			columns->shown.items[kept++] = *column;
	columns->shown.count = kept;
}

bool columns_show_latency(const struct columns *columns)
{
	vec_for_each(column, &columns->shown)
		if (column->figure && column->figure->kind == FIGURE_LATENCY_SHARE)
			return true;
	return false;
}

void columns_release(struct columns *columns)
{
	vec_release(&columns->shown);
	vec_release(&columns->order);
	vec_release(&columns->keys);
}
