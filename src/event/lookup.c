#include "event/lookup.h"

#include <ctype.h>
#include <errno.h>

#include "abi/attr_name.h"
#include "event/libpfm.h"
#include "event/sysfs_events.h"
#include "event/vendor_tables.h"

const struct tool_name tool_names[TOOL_COUNT] = {
	[TOOL_DURATION_TIME] = { "duration_time", "Nanoseconds on the wall clock" },
	[TOOL_USER_TIME] = { "user_time", "Nanoseconds of CPU time in user space" },
	[TOOL_SYSTEM_TIME] = { "system_time", "Nanoseconds of CPU time in the kernel" },
};

struct query {
	struct pmu_set *set;
	const pmu_list *pmus;
	const char *name;
	definition_list *found;
};

static bool wants(const struct query *query, const struct pmu *pmu)
{
	if (!query->pmus)
		return true;
	vec_for_each(wanted, query->pmus)
		if (*wanted == pmu)
			return true;
	return false;
}

static struct perch_error *offer(const struct query *query, struct definition definition)
{
	return wants(query, definition.pmu) ? vec_push(query->found, definition) : NULL;
}

enum tool_event tool_from_name(const char *name)
{
	for (enum tool_event tool = TOOL_DURATION_TIME; tool < TOOL_COUNT; tool++)
		if (strcasecmp(tool_names[tool].name, name) == 0)
			return tool;
	return TOOL_NONE;
}

bool lookup_is_software(const char *name)
{
	struct attr attr;

	return tool_from_name(name) ||
	       (attr_from_name(name, &attr) && attr.type == PERF_TYPE_SOFTWARE);
}

static struct perch_error *find_tool(const struct query *query)
{
	struct definition tool = { .tool = tool_from_name(query->name),
				   .config = PERF_COUNT_SW_DUMMY,
				   .is_generic = true,
				   .unit = "ns" };

	if (!tool.tool)
		return NULL;
	TRY(pmu_find(query->set, "tool", &tool.pmu));
	return offer(query, tool);
}

/* One definition for each kind of core. */
static struct perch_error *offer_on_cores(const struct query *query, uint32_t type, uint64_t config)
{
	const pmu_list *cores = &query->set->cores;
	struct definition definition = { .has_type = true,
					 .type = type,
					 .config = config,
					 .is_generic = type != PERF_TYPE_RAW };

	TRY(pmu_find_cores(query->set));
	if (cores->count <= 1) {
		definition.pmu = cores->count ? cores->items[0] : NULL;
		return offer(query, definition);
	}
	vec_for_each(core, cores) {
		if (!wants(query, *core))
			continue;
		TRY(pmu_load(query->set, *core));
		definition.pmu = *core;
		if (type == PERF_TYPE_RAW)
			definition.type = (*core)->type;
		else
			definition.config = config | (uint64_t)(*core)->type << PERF_PMU_TYPE_SHIFT;
		TRY(vec_push(query->found, definition));
	}
	return NULL;
}

static struct perch_error *find_generic(const struct query *query)
{
	struct attr attr;

	if (!attr_from_name(query->name, &attr))
		return NULL;
	if (attr.type != PERF_TYPE_SOFTWARE)
		return offer_on_cores(query, attr.type, attr.config);
	struct definition software = { .config = attr.config, .is_generic = true };

	TRY(pmu_find(query->set, "software", &software.pmu));
	return offer(query, software);
}

static struct perch_error *find_raw(const struct query *query)
{
	const char *digits = query->name + 1;
	char *end;

	if (query->name[0] != 'r' || !isxdigit((uint8_t)*digits))
		return NULL;
	errno = 0;
	uint64_t config = strtoull(digits, &end, 16);
	if (*end)
		return NULL;
	if (errno)
		return error_with_code(
			EINVAL,
			error_new(NULL, "raw event '%s' has more than 64 bits", query->name));
	if (!query->pmus)
		return offer_on_cores(query, PERF_TYPE_RAW, config);
	vec_for_each(pmu, query->pmus)
		TRY(vec_push(query->found, (struct definition){ .pmu = *pmu, .config = config }));
	return NULL;
}

/* rNNN, if it has a digit. With letters alone, as in "read", sysfs is asked first. */
static struct perch_error *find_plainly_raw(const struct query *query)
{
	return strpbrk(query->name, "0123456789") ? find_raw(query) : NULL;
}

static struct perch_error *find_in_sysfs(const struct query *query, bool by_listing)
{
	if (!query->pmus)
		TRY(pmu_find_all(query->set));
	vec_for_each(pmu, query->pmus ?: &query->set->all) {
		const char *file;
		struct definition definition;

		TRY(by_listing ? sysfs_event_search(query->set, *pmu, query->name, &file)
			       : sysfs_event_probe(query->set, *pmu, query->name, &file));
		if (!file)
			continue;
		TRY(sysfs_event_read(query->set, *pmu, file, &definition));
		TRY(vec_push(query->found, definition));
	}
	return NULL;
}

static struct perch_error *find_by_probe(const struct query *query)
{
	return find_in_sysfs(query, false);
}

static struct perch_error *find_by_listing(const struct query *query)
{
	return find_in_sysfs(query, true);
}

static struct perch_error *offer_vendor_event(const struct query *query,
					      const struct vendor_event *event)
{
	AUTO(vec_release) pmu_list pmus = {};
	struct definition definition = { .terms = event->terms, .per_package = event->per_package };
	char *unit;

	definition.scale = strtod(event->scale_unit, &unit);
	definition.unit = unit;
	TRY(vendor_event_pmus(query->set, event, &pmus));
	vec_for_each(pmu, &pmus) {
		definition.pmu = *pmu;
		if (wants(query, *pmu))
			TRY(definition_add_once(query->found, definition));
	}
	return NULL;
}

static struct perch_error *find_in_tables(const struct query *query)
{
	const struct vendor_event *match = NULL;

	TRY(vendor_tables_load(query->set));
	vec_for_each(event, &query->set->tables->events) {
		if (strcasecmp(event->name, query->name) == 0) {
			match = event;
			TRY(offer_vendor_event(query, event));
		}
	}
	if (!match || query->found->count || query->pmus)
		return NULL;
	struct perch_error *error =
		error_new("a virtual machine often has none",
			  "'%s' is in this CPU's tables, but cannot be counted without the %s PMU",
			  query->name, *match->pmu ? match->pmu : "core");

	return error_with_code(ENOENT, error);
}

static struct perch_error *find_in_libpfm(const struct query *query)
{
	AUTO(vec_release) definition_list definitions = {};

	TRY(libpfm_find(query->set, query->name, &definitions));
	vec_for_each(definition, &definitions)
		TRY(offer(query, *definition));
	return NULL;
}

typedef struct perch_error *name_finder(const struct query *query);

struct perch_error *lookup_name(struct pmu_set *set, const pmu_list *pmus, const char *name,
				definition_list *found)
{
	/* The first that knows the name wins. If a PMU is named, its sysfs beats generic names. */
	name_finder *const finders[] = { find_tool,	   pmus ? find_by_probe : find_generic,
					 find_plainly_raw, pmus ? find_generic : find_by_probe,
					 find_raw,	   find_in_tables,
					 find_in_libpfm,   find_by_listing };
	const struct query query = { .set = set, .pmus = pmus, .name = name, .found = found };

	for (size_t i = 0; i < COUNT_OF(finders) && !found->count; i++)
		TRY(finders[i](&query));
	return NULL;
}
