/* Matches a metric's operands to the events at hand. */
#include "metric/operand.h"

#include <strings.h>

#include "abi/attr_name.h"
#include "base/text.h"
#include "metric/metric.h"

#define NO_EVENT SIZE_MAX

/* What an operand or an event counts, whatever it is called. */
struct identity {
	const char *name;
	size_t length; /* without the modifiers */
	const char *modifiers;
	bool is_generic;
	uint32_t type, config;
};

struct matching {
	const struct metric *metric;
	const struct metric_event *events;
	size_t event_count;
	struct identity *identities; /* the events', then the operands' */
};

const char *operand_modifiers(const char *name)
{
	const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
	const char *start = slash && (!colon || colon < slash) ? slash : colon;

	if (!start || start[1 + strspn(start + 1, "ukhIGHpPSDWebRX")])
		return name + strlen(name);
	return start + (*start == '/');
}

/* The length of "cpu_core/" or the like at the start of @name, or 0. A file has only the name. */
static size_t core_pmu_length(const char *name)
{
	bool is_core =
		text_after(name, "cpu") || text_after(name, "armv") || text_after(name, "apple_");
	const char *slash = is_core ? strchr(name, '/') : NULL;

	return slash ? slash + 1 - name : 0;
}

static bool is_generic_type(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE ||
	       type == PERF_TYPE_HW_CACHE;
}

static struct identity identify(const char *name, const struct attr *attr)
{
	const char *modifiers = operand_modifiers(name);
	struct identity identity = { name, modifiers - name, modifiers + (*modifiers == ':') };
	size_t skipped = attr ? core_pmu_length(name) : 0;
	struct attr named = {};
	char plain[64] = "";

	if (!attr || !is_generic_type(attr->type)) {
		if (identity.length > skipped && identity.length < sizeof(plain))
			memcpy(plain, name + skipped, identity.length - skipped - (skipped > 0));
		attr = attr_from_name(plain, &named) ? &named : NULL;
	}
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

static bool agree_in_modifiers(const struct attr *a, const struct attr *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_hv == b->exclude_hv && a->exclude_idle == b->exclude_idle &&
	       a->exclude_host == b->exclude_host && a->exclude_guest == b->exclude_guest;
}

static bool agree_in_place(const struct metric_event *a, const struct metric_event *b)
{
	size_t pmu_length = core_pmu_length(a->name);

	if (pmu_length && core_pmu_length(b->name) && strncmp(a->name, b->name, pmu_length) != 0)
		return false;
	return text_equals(a->cgroup ?: "", b->cgroup ?: "");
}

bool metric_events_agree(const struct metric_event *a, const struct metric_event *b)
{
	return !a->attr || !b->attr ||
	       (agree_in_place(a, b) && agree_in_modifiers(a->attr, b->attr));
}

static bool goes_with(const struct matching *m, size_t operand, size_t event, size_t first)
{
	const struct metric_event *a = &m->events[first], *b = &m->events[event];

	if (*m->identities[m->event_count + operand].modifiers)
		return agree_in_place(a, b);
	return metric_events_agree(a, b);
}

/* Members of one group count at the same times, so the group of @first is tried first. */
static size_t find_partner(const struct matching *m, size_t operand, size_t first)
{
	size_t found = NO_EVENT;

	for (size_t i = 0; i < m->event_count; i++) {
		if (!is_operand(m, operand, i) || !goes_with(m, operand, i, first))
			continue;
		if (m->events[i].group == m->events[first].group)
			return i;
		found = i;
	}
	return found;
}

static bool bind_from(const struct matching *m, size_t first, size_t *positions)
{
	if (!is_operand(m, 0, first))
		return false;
	positions[0] = first;
	for (size_t i = 1; i < m->metric->operand_count; i++)
		if ((positions[i] = find_partner(m, i, first)) == NO_EVENT)
			return false;
	return true;
}

static struct identity *identify_all(const struct matching *m)
{
	struct identity *all = calloc(m->event_count + m->metric->operand_count + 1, sizeof(*all));

	for (size_t i = 0; all && i < m->event_count; i++)
		all[i] = identify(m->events[i].name, m->events[i].attr);
	for (size_t i = 0; all && i < m->metric->operand_count; i++)
		all[m->event_count + i] = identify(m->metric->operands[i], NULL);
	return all;
}

struct perch_error *metric_bind_each(const struct metric *metric, const struct metric_event *events,
				     size_t event_count, position_list *positions)
{
	struct matching m = { metric, events, event_count };
	AUTO(memory_release) struct identity *identities = NEED(identify_all(&m));

	m.identities = identities;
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
	struct matching m = { metric, events, event_count };
	AUTO(memory_release) struct identity *identities = NEED(identify_all(&m));

	m.identities = identities;
	if (!metric->operand_count)
		return NULL;
	for (size_t i = 0; i < event_count; i++)
		if (bind_from(&m, i, positions))
			return NULL;
	return explain_failure(&m);
}
