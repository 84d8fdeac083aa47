/* Finds the metrics that the series give. */
#include "metric/derived.h"

#include <math.h>

#include "base/hash.h"

struct planner {
	struct derived_set *set;
	const struct sums *sums;
	struct metric_event *events; /* each series, and then the wall time */
	size_t count;		     /* of series */
	bool *is_taken;		     /* whether a metric is beside the series already */
};

static struct metric_event describe(const struct series *series)
{
	const struct event *event = series->event;

	return (struct metric_event){ .name = series->name,
				      .attr = event->tool ? NULL : &event->attr,
				      .text = event->text,
				      .cgroup = event->cgroup,
				      .group = event->leader };
}

static bool is_refused(const struct series *series)
{
	return series->state == EVENT_UNSUPPORTED || series->state == EVENT_REFUSED;
}

/* The first operand that the kernel would not count, or NULL. */
static const struct series *find_refused(const struct planner *p, const struct metric *metric,
					 const size_t *positions)
{
	const struct series *series = p->sums->series.items;

	for (size_t i = 0; i < metric->operand_count; i++)
		if (positions[i] < p->count && is_refused(&series[positions[i]]))
			return &series[positions[i]];
	return NULL;
}

static struct perch_error *add(struct planner *p, const struct metric *metric,
			       const size_t *positions)
{
	struct derived derived = { .metric = metric };

	if (metric->operand_count) {
		derived.positions = NEED(arena_copy(&p->set->arena, positions,
						    metric->operand_count * sizeof(*positions)));
		derived.beside = positions[0] < p->count ? positions[0] : 0;
	}
	return vec_push(&p->set->all, derived);
}

static size_t count_in_first_group(const struct planner *p, const struct metric *metric,
				   const size_t *positions)
{
	size_t count = 0;

	for (size_t i = 0; i < metric->operand_count; i++)
		count += p->events[positions[i]].group == p->events[positions[0]].group;
	return count;
}

static bool are_instances(const struct planner *p, size_t a, size_t b)
{
	const struct series *series = p->sums->series.items;

	return MAX(a, b) < p->count && series[a].first_instance == series[b].first_instance;
}

static uint64_t kind_of(const struct planner *p, const size_t *binding)
{
	const struct metric_event *first = &p->events[binding[0]];

	return hash_mix(hash_mix(1, metric_event_setting(first)), metric_event_core(first));
}

/* Of the bindings of one kind, the best is the one most in one group, and then the last. */
static struct perch_error *find_best(const struct planner *p, const struct metric *metric,
				     const position_list *found, struct map *best)
{
	for (size_t at = 0; at < found->count; at += metric->operand_count) {
		size_t *binding = found->items + at;
		struct map_entry *kind = NEED(map_entry(best, kind_of(p, binding)));

		/* The wall time, which comes last, only stands in for a duration_time. */
		if (!kind->pointer || (binding[0] < p->count &&
				       count_in_first_group(p, metric, binding) >=
					       count_in_first_group(p, metric, kind->pointer)))
			kind->pointer = binding;
	}
	return NULL;
}

static struct perch_error *add_chosen(struct planner *p, const struct metric *metric,
				      const struct notes *notes)
{
	AUTO(vec_release) position_list found = {};
	AUTO(map_release) struct map best = {};

	if (!metric->operand_count)
		return add(p, metric, NULL);
	TRY(metric_bind_each(metric, p->events, p->count + 1, &found));
	if (!found.count) {
		TRY(vec_resize(&found, metric->operand_count));
		AUTO(error_release)
		struct perch_error *why = metric_bind(metric, p->events, p->count + 1, found.items);

		if (why && !metric->is_from_group)
			return TAKE(why);
		note(notes, NOTE_WARNING, "%s", why ? why->message : metric->name);
		return NULL;
	}
	TRY(find_best(p, metric, &found, &best));
	for (size_t at = 0; at < found.count; at += metric->operand_count) {
		const struct series *refused = find_refused(p, metric, found.items + at);
		const size_t *winner = map_find(&best, kind_of(p, found.items + at))->pointer;

		if (winner != found.items + at && !are_instances(p, winner[0], found.items[at]))
			continue;
		if (!refused)
			TRY(add(p, metric, found.items + at));
		else if (!at || !are_instances(p, found.items[at],
					       found.items[at - metric->operand_count]))
			note(notes, NOTE_WARNING, "metric '%s' is left out: %s cannot be counted",
			     metric->name, refused->name);
	}
	return NULL;
}

static struct perch_error *add_builtin(struct planner *p, const struct metric *metric)
{
	AUTO(vec_release) position_list found = {};

	TRY(metric_bind_each(metric, p->events, p->count + 1, &found));
	for (size_t at = 0; at < found.count; at += metric->operand_count)
		if (!p->is_taken[found.items[at]] && !find_refused(p, metric, found.items + at))
			TRY(add(p, metric, found.items + at));
	return NULL;
}

static bool is_clock(const struct series *series)
{
	return !series->event->tool && attr_is_clock(&series->event->attr);
}

static void mark_taken(struct planner *p)
{
	vec_for_each(derived, &p->set->all)
		p->is_taken[derived->beside] = true;
}

/* Any other plain count gets its rate, by the first clock that goes with it. */
static struct perch_error *add_rates(struct planner *p, const struct metric *rate)
{
	const struct series *series = p->sums->series.items;
	AUTO(map_release) struct map clocks = {};

	for (size_t i = p->count; i--;)
		if (is_clock(&series[i]) && !is_refused(&series[i]))
			NEED(map_entry(&clocks, metric_event_setting(&p->events[i])))->number = i;
	for (size_t i = 0; i < p->count; i++) {
		const struct event *event = series[i].event;
		const struct map_entry *clock =
			map_find(&clocks, metric_event_setting(&p->events[i]));

		if (clock && !p->is_taken[i] && !is_clock(&series[i]) && !event->tool &&
		    !event->snapshot && event->scale == 1 && !is_refused(&series[i]))
			TRY(add(p, rate, (size_t[]){ i, clock->number }));
	}
	return NULL;
}

static struct perch_error *add_builtins(struct planner *p)
{
	struct metric_list *builtins = &p->set->builtins;

	TRY(metric_list_add_builtins(builtins));
	TRY(metric_list_parse(builtins, "rate=dummy * 1e9 / task-clock"));
	struct metric *rate = &builtins->metrics.items[builtins->metrics.count - 1];

	rate->name = "";
	rate->unit = "/sec";
	rate->is_builtin = true;
	mark_taken(p);
	for (const struct metric *metric = builtins->metrics.items; metric < rate; metric++)
		TRY(add_builtin(p, metric));
	mark_taken(p);
	return add_rates(p, rate);
}

static int compare_derived(const void *left, const void *right)
{
	const struct derived *a = left, *b = right;

	/* Those beside one series are from one list, and keep its order. */
	return COMPARE(a->beside, b->beside) ?: COMPARE(a->metric, b->metric);
}

struct perch_error *derived_plan(struct derived_set *set, const struct sums *sums,
				 const struct metric_list *chosen, bool with_builtins,
				 const struct notes *notes)
{
	struct planner p = { .set = set, .sums = sums, .count = sums->series.count };

	if (!p.count)
		return NULL;
	set->totals = NEED(arena_new(&set->arena, double, p.count + 1));
	p.is_taken = NEED(arena_new(&set->arena, bool, p.count));
	p.events = NEED(arena_new(&set->arena, struct metric_event, p.count + 1));
	for (size_t i = 0; i < p.count; i++)
		p.events[i] = describe(&sums->series.items[i]);
	p.events[p.count] = (struct metric_event){ .name = "duration_time", .group = SIZE_MAX };
	vec_for_each(metric, &chosen->metrics)
		TRY(add_chosen(&p, metric, notes));
	if (with_builtins)
		TRY(add_builtins(&p));
	vec_sort(&set->all, compare_derived);
	return NULL;
}

static double total_of(const struct sums *sums, const struct bucket *bucket, size_t series)
{
	if (series == sums->series.count)
		return sums->measured_ns;
	const struct bucket_sum *sum = sums_find(sums, bucket, series);

	if (sums->series.items[series].event->tool == TOOL_DURATION_TIME)
		return sums->measured_ns; /* it is shown once, but is the same everywhere */
	return sum && bucket_sum_is_counted(sum) ? sum->value : NAN;
}

/* The first instance of @series that has a part in @bucket; or the last, if none has. */
static size_t instance_in(const struct sums *sums, const struct bucket *bucket, size_t series)
{
	const struct series *all = sums->series.items;
	size_t at = all[series].first_instance;

	while (all[at].next_instance && !sums_find(sums, bucket, at))
		at = all[at].next_instance;
	return at;
}

static double total_of_instances(const struct sums *sums, const struct bucket *bucket,
				 size_t series)
{
	if (series == sums->series.count)
		return total_of(sums, bucket, series);
	size_t at = instance_in(sums, bucket, series);
	double total = total_of(sums, bucket, at);

	while ((at = sums->series.items[at].next_instance))
		total += sums_find(sums, bucket, at) ? total_of(sums, bucket, at) : 0;
	return total;
}

/*
 * A metric that is not built in covers every PMU that a name counts on, so it is shown once even
 * where the PMUs have a line each.
 */
double derived_value(const struct derived_set *set, const struct derived *derived,
		     const struct sums *sums, const struct bucket *bucket)
{
	bool is_formula = !derived->metric->is_builtin;

	if (is_formula && instance_in(sums, bucket, derived->beside) != derived->beside)
		return NAN;
	for (size_t i = 0; i < derived->metric->operand_count; i++)
		set->totals[derived->positions[i]] = (is_formula ? total_of_instances : total_of)(
			sums, bucket, derived->positions[i]);
	return metric_value(derived->metric, derived->positions, set->totals);
}

void derived_release(struct derived_set *set)
{
	vec_release(&set->all);
	metric_list_release(&set->builtins);
	arena_release(&set->arena);
	*set = (struct derived_set){};
}
