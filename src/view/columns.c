#include "view/columns.h"

#include <strings.h>

#include "base/text.h"
#include "view/text_keys.h"

enum {
	FIGURE_OVERHEAD,
	FIGURE_CHILDREN,
	FIGURE_KERNEL,
	FIGURE_USER,
	FIGURE_SAMPLES,
	FIGURE_PERIOD
};

static const struct figure figures[] = {
	[FIGURE_OVERHEAD] = { "overhead", "Overhead", MEASURE_SELF, true },
	[FIGURE_CHILDREN] = { "overhead_children", "Children", MEASURE_CHILDREN, true },
	[FIGURE_KERNEL] = { "overhead_sys", "sys", MEASURE_KERNEL, true },
	[FIGURE_USER] = { "overhead_us", "usr", MEASURE_USER, true },
	[FIGURE_SAMPLES] = { "sample", "Samples", MEASURE_SAMPLES },
	[FIGURE_PERIOD] = { "period", "Period", MEASURE_SELF },
	{ "overhead_guest_sys", "guest sys", MEASURE_GUEST_KERNEL, true },
	{ "overhead_guest_us", "guest usr", MEASURE_GUEST_USER, true },
};

static const struct key *const key_tables[] = { sample_keys, place_keys, text_keys };

static const struct {
	const char *name, *meaning;
} aliases[] = {
	{ "sym", "symbol" },
	{ "tid", "pid" },
	{ "samples", "sample" },
	{ "p_stage_cyc", "retire_lat" },
	{ "local_p_stage_cyc", "local_retire_lat" },
};

/* perf's keys that perch lacks. Each list of names begins and ends with a space. */
static const struct {
	const char *names, *instead;
} refusals[] = {
	{ " latency latency_children parallelism ", "'--sort time,pid' shows who ran when" },
	{ " type typeoff typecln ", "'--sort symbol_daddr' names the data that has a symbol" },
	{ " dcacheline ", "'--sort addr' gives the data's addresses" },
	{ " cgroup_id ", "use '--sort cgroup'" },
	{ " dso_size ", "'perch script --show-mmap-events' shows the size of each mapping" },
	{ " weight1 weight2 weight3 ", "use local_weight, local_ins_lat or local_retire_lat" },
	{ " cache memory dtlb ", "use '--sort mem' or '--sort tlb'" },
	{ " ipc_null ipc_lbr ", "'-M insn_per_cycle' gives each row's instructions per cycle" },
	{ " callchain_branch_predicted callchain_branch_abort callchain_branch_cycles ",
	  "use '-b --sort mispredict,abort,cycles'" },
	{ " transaction simd ", "'perch report -D' shows every field of a sample" },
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

static const char *refusal_of(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		for (const char *at = refusals[i].names; at[1]; at = strchr(at + 1, ' '))
			if (text_after(at + 1, name) && at[1 + strlen(name)] == ' ')
				return refusals[i].instead;
	return NULL;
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

static struct perch_error *column_named(const char *name, struct column *column)
{
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (strcasecmp(name, aliases[i].name) == 0)
			name = aliases[i].meaning;
	if (refusal_of(name))
		return error_new(refusal_of(name), "the key '%s' is not supported", name);
	*column = find_column(name, SIZE_MAX);
	if (!column->key && !column->figure)
		*column = find_column(name, strlen(name));
	return column->key || column->figure ? NULL : unknown_key(name);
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

static struct perch_error *add_named(column_list *list, const char *names)
{
	AUTO(memory_release) char *copy = NEED(strdup(names));
	bool has_one = false;

	for (char *rest = copy, *name; (name = strsep(&rest, ", "));) {
		struct column column;

		if (!*name)
			continue;
		TRY(column_named(name, &column));
		TRY(add_once(list, column));
		has_one = true;
	}
	return has_one ? NULL : error_new("separate keys with commas", "'%s' holds no key", names);
}

static bool replaces_default(const char *list)
{
	return list && *list != '+';
}

static struct perch_error *list_fields(column_list *fields, const struct columns_options *options)
{
	if (!replaces_default(options->fields)) {
		TRY(add_figure(fields, options->with_children, FIGURE_CHILDREN));
		TRY(add_figure(fields, true, FIGURE_OVERHEAD));
		TRY(add_figure(fields, options->with_modes, FIGURE_KERNEL));
		TRY(add_figure(fields, options->with_modes, FIGURE_USER));
		TRY(add_figure(fields, options->with_samples, FIGURE_SAMPLES));
		TRY(add_figure(fields, options->with_period, FIGURE_PERIOD));
	}
	return options->fields ? add_named(fields, options->fields + (*options->fields == '+'))
			       : NULL;
}

static struct perch_error *list_criteria(column_list *criteria,
					 const struct columns_options *options)
{
	const char *sort = options->sort;
	bool has_own_fields = replaces_default(options->fields);

	if (!has_own_fields && !(sort && strcasestr(sort, figures[FIGURE_OVERHEAD].name))) {
		TRY(add_figure(criteria, options->with_children, FIGURE_CHILDREN));
		TRY(add_figure(criteria, true, FIGURE_OVERHEAD));
	}
	if (sort ? !replaces_default(sort) : !has_own_fields)
		TRY(add_named(criteria, options->default_sort));
	if (sort)
		TRY(add_named(criteria, sort + (*sort == '+')));
	return options->with_parent ? add_named(criteria, "parent") : NULL;
}

/* Whatever is sorted by is shown, and whatever is shown breaks ties. */
struct perch_error *columns_parse(struct columns *columns, const struct columns_options *options)
{
	AUTO(vec_release) column_list fields = {}, criteria = {};

	TRY(list_fields(&fields, options));
	TRY(list_criteria(&criteria, options));
	vec_for_each(column, &criteria)
		TRY(add_once(&fields, *column));
	vec_for_each(column, &fields) {
		TRY(add_once(&criteria, *column));
		TRY(vec_push(&columns->shown, *column));
		if (column->key)
			TRY(vec_push(&columns->keys, column->key));
		columns->has_children |= column->figure == &figures[FIGURE_CHILDREN];
	}
	vec_for_each(column, &criteria)
		TRY(vec_push(&columns->order,
			     (struct row_criterion){
				     column->key, column->figure ? column->figure->measure : 0 }));
	return NULL;
}

void columns_release(struct columns *columns)
{
	vec_release(&columns->shown);
	vec_release(&columns->order);
	vec_release(&columns->keys);
}
