/* Sums readings into buckets. */
#include "metric/sums.h"

#include <math.h>

#include "base/hash.h"
#include "base/search.h"
#include "base/text.h"

struct route {
	struct bucket_sum *sum; /* NULL if another meter of its package stands for it */
	bool is_follower;	/* in a split sum, but not of its first event */
	bool was_dropped;	/* in an earlier interval, so it has counted nothing since */
	struct count previous;
};

static bool is_alike(const struct event *first, const struct event *event)
{
	return text_equals(first->cgroup ?: "", event->cgroup ?: "") &&
	       first->scale == event->scale;
}

static bool is_merged(const struct sums *sums, const struct event *first, const struct event *event)
{
	if (!is_alike(first, event))
		return false;
	return text_equals(first->name, event->name)
		       ? !sums->options.no_merge
		       : sums->options.hybrid_merge && !event->is_cpu_wide;
}

static struct perch_error *add_event(struct sums *sums, const struct readings *readings,
				     size_t index)
{
	const struct event *events = readings->list->events.items, *event = &events[index];
	const struct event *first = &events[MIN(event->first_match, index)];
	struct series added = { .event = event,
				.name = event->name,
				.state = readings->states.items[index],
				.first_instance = sums->series.count };

	if (first != event) {
		size_t position = sums->series_of_event.items[event->first_match];
		struct series *series = &sums->series.items[position];

		if (is_merged(sums, first, event)) {
			if (!text_equals(first->name, event->name))
				series->name = first->text;
			series->state = MAX(series->state, added.state);
			return vec_push(&sums->series_of_event, position);
		}
		if (text_equals(first->name, event->name)) {
			series->name = first->name_on_pmu ?: first->name;
			added.name = event->name_on_pmu ?: event->name;
		}
		if (text_equals(first->name, event->name) && is_alike(first, event)) {
			added.first_instance = position;
			added.next_instance = series->next_instance;
			series->next_instance = sums->series.count;
		}
	}
	TRY(vec_push(&sums->series_of_event, sums->series.count));
	return vec_push(&sums->series, added);
}

/* Where the bucket of @id is, or would be. */
static size_t bucket_position(const struct sums *sums, const struct bucket_id *id)
{
	return vec_count_leading(bucket, &sums->buckets, bucket_id_compare(&(*bucket)->id, id) < 0);
}

static struct bucket *bucket_at(const struct sums *sums, const struct bucket_id *id)
{
	return sums->buckets.items[bucket_position(sums, id)];
}

static struct perch_error *add_bucket(struct sums *sums, const struct bucket_id *id)
{
	size_t at = bucket_position(sums, id);

	if (at < sums->buckets.count && !bucket_id_compare(&sums->buckets.items[at]->id, id))
		return NULL;
	if ((sums->buckets.count + 1) * sums->series.count > SUMS_MAX_COUNTS)
		return error_new("ask for fewer events or wider buckets",
				 "there are more counts to show than the limit of %d",
				 SUMS_MAX_COUNTS);
	struct bucket *bucket = NEED(arena_alloc(
		&sums->arena, 1, sizeof(*bucket) + sums->series.count * sizeof(struct bucket_sum)));

	bucket->id = *id;
	TRY(vec_reserve(&sums->buckets, sums->buckets.count + 1));
	struct bucket **slot = sums->buckets.items + at;

	memmove(slot + 1, slot, (sums->buckets.count++ - at) * sizeof(*slot));
	*slot = bucket;
	return NULL;
}

/* Adds the meter's bucket, unless it is there, and sets *@id to its id. */
static struct perch_error *add_bucket_of_meter(struct sums *sums, const struct readings *readings,
					       const struct meter *meter, struct bucket_id *id)
{
	struct mode mode = sums->options.mode;
	bool by_core =
		mode.scope == SCOPE_CPU && readings->list->events.items[meter->event].per_core;
	struct bucket_id cpu;

	TRY(bucket_id_of_meter(readings, meter,
			       by_core ? (struct mode){ .scope = SCOPE_CORE } : mode, id));
	TRY(add_bucket(sums, id));
	if (by_core && sums->options.core_for_threads) {
		TRY(bucket_id_of_meter(readings, meter, mode, &cpu));
		TRY(add_bucket(sums, &cpu));
		bucket_at(sums, &cpu)->core = bucket_at(sums, id);
	}
	return NULL;
}

/* Every CPU of a package reads the same per-package counter. */
static struct perch_error *is_repeat(struct map *seen, const struct readings *readings,
				     const struct meter *meter, bool *repeats)
{
	struct bucket_id die;

	*repeats = false;
	if (!readings->list->events.items[meter->event].per_package || meter->cpu < 0)
		return NULL;
	TRY(bucket_id_of_meter(readings, meter, (struct mode){ .scope = SCOPE_DIE }, &die));
	uint64_t key = (uint64_t)meter->event << 40 ^ (uint64_t)(uint32_t)die.ids[0] << 12 ^
		       (uint32_t)die.ids[1];

	*repeats = NEED(map_entry(seen, key))->number++;
	return NULL;
}

static struct perch_error *route_meter(struct sums *sums, const struct readings *readings,
				       const struct meter *meter, struct route *route)
{
	const struct event *event = &readings->list->events.items[meter->event];
	size_t position = sums->series_of_event.items[meter->event];
	struct series *series = &sums->series.items[position];
	struct bucket_id id;

	TRY(add_bucket_of_meter(sums, readings, meter, &id));
	series->has_meters = true;
	route->sum = &bucket_at(sums, &id)->of_series[position];
	route->is_follower = event != series->event && meter->cpu < 0 && event->cpus.count;
	route->sum->is_split |= route->is_follower;
	return NULL;
}

struct perch_error *sums_read_topology(const struct sums *sums, struct readings *readings)
{
	enum bucket_scope scope = sums->options.mode.scope;

	vec_for_each(event, &readings->list->events)
		if (!scope_joins_cpus(scope) &&
		    (event->per_package || (event->per_core && scope == SCOPE_CPU)))
			scope = SCOPE_CORE;
	return topology_read(&readings->topology, scope);
}

struct perch_error *sums_begin(struct sums *sums, const struct readings *readings)
{
	AUTO(map_release) struct map packages = {};
	for (size_t i = sums->series_of_event.count; i < readings->list->events.count; i++)
		TRY(add_event(sums, readings, i));
	if (sums->options.mode.scope == SCOPE_GLOBAL)
		TRY(add_bucket(sums, &(struct bucket_id){ .scope = SCOPE_GLOBAL }));
	sums->previous_measured_ns = 0;
	sums->routes.count = 0;
	TRY(vec_resize(&sums->routes, readings->meters.count));
	for (size_t i = 0; i < readings->meters.count; i++) {
		const struct meter *meter = &readings->meters.items[i];
		bool repeats;

		TRY(is_repeat(&packages, readings, meter, &repeats));
		if (!repeats)
			TRY(route_meter(sums, readings, meter, &sums->routes.items[i]));
	}
	return NULL;
}

static double scaled(const struct sums *sums, double value, double enabled, double running)
{
	bool was_multiplexed = running > 0 && running < enabled;

	return was_multiplexed && !sums->options.no_scale ? round(value * enabled / running)
							  : value;
}

static void add_meter(const struct sums *sums, const struct event *event, const struct meter *meter,
		      const struct route *route, struct count since)
{
	const struct count *now = &meter->total;
	struct bucket_sum *sum = route->sum;

	sum->meter_count++;
	if (event->snapshot)
		since.value = 0;
	if (meter->is_unknown || now->value < since.value || now->enabled_ns < since.enabled_ns ||
	    now->running_ns < since.running_ns) {
		sum->is_void = true;
		return;
	}
	double value = now->value - since.value, enabled = now->enabled_ns - since.enabled_ns,
	       running = now->running_ns - since.running_ns;

	if (running)
		sum->value += sum->is_split ? value : scaled(sums, value, enabled, running);
	else if (enabled && !sum->is_split && sums->options.mode.scope != SCOPE_GLOBAL)
		sum->is_void = true; /* it waited for a counter all along */
	sum->enabled_ns += route->is_follower ? 0 : enabled;
	sum->running_ns += running;
}

#define for_each_sum(sum, sums) \
	vec_for_each(bucket_, &(sums)->buckets) \
		for (struct bucket_sum *sum = (*bucket_)->of_series; \
		     sum < (*bucket_)->of_series + (sums)->series.count; sum++)

static void sum_meters(struct sums *sums, const struct readings *readings, bool from_start)
{
	for_each_sum(sum, sums)
		*sum = (struct bucket_sum){ .is_split = sum->is_split, .runs = sum->runs };
	for (size_t i = 0; i < sums->routes.count; i++) {
		const struct meter *meter = &readings->meters.items[i];
		struct route *route = &sums->routes.items[i];

		if (route->sum && (from_start || !route->was_dropped))
			add_meter(sums, &readings->list->events.items[meter->event], meter, route,
				  from_start ? (struct count){} : route->previous);
		route->previous = meter->total;
		route->was_dropped = meter->is_dropped;
	}
	for_each_sum(sum, sums) {
		enum event_state state = sums->series.items[sum - (*bucket_)->of_series].state;

		if (sum->is_split)
			sum->value = scaled(sums, sum->value, sum->enabled_ns, sum->running_ns);
		if (state != EVENT_COUNTING && (state != EVENT_BLIND || !sum->value))
			sum->is_void = true;
	}
}

void sums_interval(struct sums *sums, const struct readings *readings)
{
	sum_meters(sums, readings, false);
	sums->measured_ns = (double)readings->measured_ns - (double)sums->previous_measured_ns;
	sums->previous_measured_ns = readings->measured_ns;
}

static void average(struct bucket_sum *sum, size_t run_count)
{
	struct statistic *value = &sum->runs.value;

	/* A task that never ran counted 0. A counter that never got its turn says nothing. */
	if (sum->meter_count && !sum->is_void && (sum->running_ns || !sum->enabled_ns))
		statistic_add(value, sum->value);
	else if (sum->meter_count)
		sum->runs.lost++;
	sum->runs.enabled_ns += sum->enabled_ns;
	sum->runs.running_ns += sum->running_ns;
	sum->value = value->mean;
	sum->spread = value->mean ? statistic_error(value) / value->mean : 0;
	sum->enabled_ns = sum->runs.enabled_ns / (double)run_count;
	sum->running_ns = sum->runs.running_ns / (double)run_count;
	sum->is_void = !value->count;
}

void sums_end(struct sums *sums, const struct readings *readings)
{
	sum_meters(sums, readings, true);
	statistic_add(&sums->runs.elapsed, readings->elapsed_ns);
	statistic_add(&sums->runs.measured, readings->measured_ns);
	sums->measured_ns = sums->runs.measured.mean;
	for_each_sum(sum, sums)
		average(sum, sums->runs.elapsed.count);
}

const struct bucket_sum *sums_find(const struct sums *sums, const struct bucket *bucket,
				   size_t series)
{
	const struct series *shown = &sums->series.items[series];
	const struct bucket_sum *sum = &bucket->of_series[series];
	bool is_side_bucket = bucket->id.scope != sums->options.mode.scope;

	if (is_side_bucket && sums->options.core_for_threads)
		return NULL;
	if (bucket->core && shown->event->per_core)
		sum = &bucket->core->of_series[series];
	if (sum->meter_count || sum->runs.value.count)
		return sum;
	return shown->has_meters || is_side_bucket ? NULL : sum;
}

bool sums_uses_meter(const struct sums *sums, size_t meter)
{
	return sums->routes.items[meter].sum;
}

void sums_release(struct sums *sums)
{
	vec_release(&sums->series);
	vec_release(&sums->buckets);
	vec_release(&sums->series_of_event);
	vec_release(&sums->routes);
	arena_release(&sums->arena);
	*sums = (struct sums){ .options = sums->options };
}
