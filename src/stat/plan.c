/* Chooses the events to count, and sets their attrs. */
#include "stat/plan.h"

#include "base/text.h"

static const char default_events[] =
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static bool is_on_pmu(const struct event *event, const char *pmu)
{
	const char *kind = event->pmu ? text_after(event->pmu, "cpu_") : NULL;

	return text_equals(event->pmu ?: "", pmu) || (kind && text_equals(kind, pmu));
}

static struct perch_error *keep_one_pmu(struct event_list *list, const char *pmu)
{
	size_t count = list->events.count, kept = 0;
	AUTO(memory_release) size_t *moved_to = NEED(calloc(count + 1, sizeof(*moved_to)));
	/* By first match: whether one of the events that a name gave is on the PMU. */
	AUTO(memory_release) bool *has_choice = NEED(calloc(count + 1, sizeof(*has_choice)));
	struct event *events = list->events.items;
	bool is_known = false;

	vec_for_each(event, &list->events)
		if (is_on_pmu(event, pmu))
			is_known = has_choice[event->first_match] = true;
	for (size_t i = 0; i < count; i++) {
		bool is_dropped =
			(has_choice[events[i].first_match] && !is_on_pmu(&events[i], pmu)) ||
			(events[i].leader < i && moved_to[events[i].leader] == SIZE_MAX);

		moved_to[i] = is_dropped ? SIZE_MAX : kept++;
	}
	if (!is_known)
		return error_new("'perch list --encode EVENT' shows an event's PMUs",
				 "none of the events is on a PMU named '%s'", pmu);
	for (size_t i = 0; i < count; i++) {
		if (moved_to[i] == SIZE_MAX) {
			vec_release(&events[i].cpus);
			continue;
		}
		events[i].leader = moved_to[events[i].leader];
		events[i].first_match = MIN(moved_to[events[i].first_match], moved_to[i]);
		events[moved_to[i]] = events[i];
	}
	list->events.count = kept;
	return NULL;
}

/* A retire latency (:R) cannot be counted, but the rest of its group can: open a dummy for it. */
static void make_placeholder(struct event *event)
{
	event->attr = (struct attr){ .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_DUMMY,
				     .exclude_kernel = 1,
				     .pinned = event->attr.pinned,
				     .exclusive = event->attr.exclusive };
	event->levels_given = true;
	event->most_precise = false;
	event->filter = NULL;
	event->unit = "";
}

static void set_attr(const struct event_list *list, struct event *event,
		     const struct plan_options *options)
{
	struct attr *attr = &event->attr;

	if (event->retire_latency)
		make_placeholder(event);
	attr->sample_type = PERF_SAMPLE_IDENTIFIER;
	attr->sample_period = attr->freq = 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event_list_has_members(list, event->leader) && !list->events.items[event->leader].tool)
		attr->read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	attr->inherit =
		event->overrides.inherit ? event->overrides.inherit > 0 : !options->no_inherit;
	if (!event->levels_given && (options->all_user || options->all_kernel)) {
		attr->exclude_kernel = options->all_user;
		attr->exclude_user = options->all_kernel;
		event->levels_given = true;
	}
}

struct perch_error *plan_events(struct event_list *list, struct metric_list *metrics,
				const struct plan_options *options)
{
	if (!list->events.count && !metrics->metrics.count && !options->no_defaults) {
		TRY(event_list_parse(list, options->is_cpu_wide ? "cpu-clock" : "task-clock"));
		TRY(event_list_parse(list, default_events));
	}
	for (int i = 0; i < options->detail && i < (int)COUNT_OF(detailed_events); i++)
		TRY(event_list_parse(list, detailed_events[i]));
	TRY(plan_metric_events(list, metrics, options));
	if (options->only_pmu)
		TRY(keep_one_pmu(list, options->only_pmu));
	if (options->cgroups)
		TRY(plan_each_cgroup(list, options->cgroups));
	vec_for_each(event, &list->events)
		if (event->cgroup && event->tool && event->tool != TOOL_DURATION_TIME)
			return error_new("count cpu-clock instead", "%s is not kept for a cgroup",
					 event->name);
	vec_for_each(event, &list->events)
		set_attr(list, event, options);
	return NULL;
}
