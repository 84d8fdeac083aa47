/* Matches a metric's operands to the events at hand. */
#include "metric/operand.h"

#include <strings.h>

#include "abi/attr_name.h"
#include "base/hash.h"
#include "base/text.h"
#include "event/modifiers.h"
#include "metric/metric.h"

#define ANY_CORE UINT64_MAX

/* What an operand or an event counts, whatever it is called. */
struct identity {
	const char *name;
	size_t length; /* without the modifiers */
	const char *modifiers;
	bool is_generic, is_time;
	uint32_t type, config;
};

struct matching {
	const struct metric *metric;
	const struct metric_event *events;
	size_t event_count;
	struct identity *identities; /* the events', then the operands' */
	struct map partners;	     /* from partner_key() to an event's position */
};

static void matching_release(struct matching *m)
{
	free(m->identities);
	map_release(&m->partners);
}

const char *operand_modifiers(const char *name)
{
	const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
	const char *start = slash && (!colon || colon < slash) ? slash : colon;

	if (!start || !modifiers_are_letters(start + 1))
		return name + strlen(name);
	return start + (*start == '/');
}

static bool is_generic_type(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE ||
	       type == PERF_TYPE_HW_CACHE;
}

static struct identity identify(const char *name, const struct attr *attr)
{
	const char *modifiers = operand_modifiers(name);
	struct identity identity = { .name = name,
				     .length = modifiers - name,
				     .modifiers = modifiers + (*modifiers == ':') };
	size_t skipped = attr ? core_pmu_length(name) : 0;
	struct attr named = {};
	char plain[64] = "";

	if (!attr || !is_generic_type(attr->type)) {
		if (identity.length > skipped && identity.length < sizeof(plain))
			memcpy(plain, name + skipped, identity.length - skipped - (skipped > 0));
		attr = attr_from_name(plain, &named) ? &named : NULL;
	}
	identity.is_time = tool_from_name(name);
	if (attr) {
		identity.is_generic = true;
		identity.type = attr->type;
		identity.config = attr->config; /* the high half is a hybrid CPU's PMU */
	}
	if (identity.type == PERF_TYPE_SOFTWARE && identity.config == PERF_COUNT_SW_CPU_CLOCK)
		identity.config = PERF_COUNT_SW_TASK_CLOCK; /* either clock will do */
	return identity;
}

static bool takes(const struct identity *wanted, const struct identity *offered)
{
	if (strchr(offered->modifiers, 'R') && !strchr(wanted->modifiers, 'R'))
		return false; /* a latency is no count */
	if (*wanted->modifiers && !text_equals(wanted->modifiers, offered->modifiers))
		return false;
	if (wanted->is_generic && offered->is_generic)
		return wanted->type == offered->type && wanted->config == offered->config;
	return wanted->length == offered->length &&
	       !strncasecmp(wanted->name, offered->name, wanted->length);
}

bool operand_names(const char *operand, const char *event)
{
	struct identity wanted = identify(operand, NULL), offered = identify(event, NULL);

	return takes(&wanted, &offered);
}

static bool is_operand(const struct matching *m, size_t operand, size_t event)
{
	const struct identity *wanted = &m->identities[m->event_count + operand];

	return (m->events[event].text && !strcasecmp(m->events[event].text, wanted->name)) ||
	       takes(wanted, &m->identities[event]);
}

static uint64_t cgroup_hash(const struct metric_event *event)
{
	return hash_bytes(event->cgroup ?: "", strlen(event->cgroup ?: ""));
}

uint64_t metric_event_setting(const struct metric_event *event)
{
	const struct attr *a = event->attr;

	if (!a)
		return 0;
	const bool flags[] = { a->exclude_user, a->exclude_kernel, a->exclude_hv,
			       a->exclude_idle, a->exclude_host,   a->exclude_guest };

	return hash_mix(hash_mix(1, cgroup_hash(event)), hash_bytes(flags, sizeof(flags)));
}

uint64_t metric_event_core(const struct metric_event *event)
{
	size_t length = core_pmu_length(event->name);

	return length ? hash_bytes(event->name, length) : 0;
}

/* It is the same for a first operand's event as for each that may go with it as @operand. */
static uint64_t partner_key(const struct matching *m, size_t operand, size_t event, bool in_group,
			    uint64_t core)
{
	const struct identity *wanted = &m->identities[m->event_count + operand];
	const struct metric_event *own = &m->events[event];
	const uint64_t parts[] = {
		operand,
		in_group,
		in_group ? own->group : 0,
		core,
		wanted->is_time	     ? 0
		: *wanted->modifiers ? cgroup_hash(own)
				     : metric_event_setting(own),
	};

	return hash_bytes(parts, sizeof(parts));
}

/* In a group the first event that fits is taken, and otherwise the last. */
static struct perch_error *offer_partner(struct matching *m, size_t operand, size_t event,
					 uint64_t core)
{
	uint64_t in_group = partner_key(m, operand, event, true, core);

	if (!map_find(&m->partners, in_group))
		NEED(map_entry(&m->partners, in_group))->number = event;
	NEED(map_entry(&m->partners, partner_key(m, operand, event, false, core)))->number = event;
	return NULL;
}

static struct perch_error *start_matching(struct matching *m)
{
	const struct metric *metric = m->metric;

	m->identities =
		NEED(calloc(m->event_count + metric->operand_count + 1, sizeof(*m->identities)));
	for (size_t i = 0; i < metric->operand_count; i++)
		m->identities[m->event_count + i] = identify(metric->operands[i], NULL);
	for (size_t i = 0; i < m->event_count; i++) {
		m->identities[i] = identify(m->events[i].name, m->events[i].attr);
		for (size_t operand = 1; operand < metric->operand_count; operand++) {
			if (!is_operand(m, operand, i))
				continue;
			TRY(offer_partner(m, operand, i, ANY_CORE));
			TRY(offer_partner(m, operand, i, metric_event_core(&m->events[i])));
		}
	}
	return NULL;
}

static const struct map_entry *find_partner(const struct matching *m, size_t operand, size_t first,
					    bool in_group)
{
	uint64_t core = metric_event_core(&m->events[first]) ?: ANY_CORE;

	return map_find(&m->partners, partner_key(m, operand, first, in_group, core))
		       ?: map_find(&m->partners, partner_key(m, operand, first, in_group, 0));
}

/* Members of one group count at the same times, so the group of @first is tried first. */
static bool bind_from(const struct matching *m, size_t first, size_t *positions)
{
	if (!is_operand(m, 0, first))
		return false;
	positions[0] = first;
	for (size_t i = 1; i < m->metric->operand_count; i++) {
		const struct map_entry *partner =
			find_partner(m, i, first, true) ?: find_partner(m, i, first, false);

		if (!partner)
			return false;
		positions[i] = partner->number;
	}
	return true;
}

struct perch_error *metric_bind_each(const struct metric *metric, const struct metric_event *events,
				     size_t event_count, position_list *positions)
{
	AUTO(matching_release)
	struct matching m = { .metric = metric, .events = events, .event_count = event_count };

	TRY(start_matching(&m));
	for (size_t i = 0; i < event_count && metric->operand_count; i++) {
		TRY(vec_reserve(positions, positions->count + metric->operand_count));
		if (bind_from(&m, i, positions->items + positions->count))
			positions->count += metric->operand_count;
	}
	return NULL;
}

static struct perch_error *explain_failure(const struct matching *m)
{
	for (size_t operand = 0; operand < m->metric->operand_count; operand++) {
		size_t event = 0;

		while (event < m->event_count && !is_operand(m, operand, event))
			event++;
		if (event == m->event_count)
			return error_new("add it with -e when recording",
					 "metric '%s' needs the event '%s', which was not measured",
					 m->metric->name, m->metric->operands[operand]);
	}
	return error_new("give them the same ones",
			 "the events of metric '%s' differ in their modifiers", m->metric->name);
}

struct perch_error *metric_bind(const struct metric *metric, const struct metric_event *events,
				size_t event_count, size_t *positions)
{
	AUTO(matching_release)
	struct matching m = { .metric = metric, .events = events, .event_count = event_count };

	if (!metric->operand_count)
		return NULL;
	TRY(start_matching(&m));
	for (size_t i = 0; i < event_count; i++)
		if (bind_from(&m, i, positions))
			return NULL;
	return explain_failure(&m);
}
