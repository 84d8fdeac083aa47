#include "event/catalog.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "abi/attr_name.h"
#include "base/hash.h"
#include "base/text.h"
#include "event/libpfm.h"
#include "event/sysfs_events.h"
#include "event/tracepoint.h"
#include "event/vendor_tables.h"

struct collector {
	struct pmu_set *set;
	catalog entries;
	struct hash_index by_name;
};

static void collector_release(struct collector *c)
{
	vec_release(&c->entries);
	hash_index_release(&c->by_name);
}

/* As in lookup, the first source that has a name settles it; later ones can only describe it. */
static struct perch_error *add_named(struct collector *c, struct catalog_entry entry)
{
	uint64_t hash = hash_bytes(entry.name, strlen(entry.name));
	struct hash_search search = hash_search_start(&c->by_name, hash);

	for (uint32_t i; hash_search_next(&search, &i);) {
		struct catalog_entry *earlier = &c->entries.items[i];

		if (!text_equals(earlier->name, entry.name) ||
		    (earlier->kind == entry.kind && earlier->pmu != entry.pmu))
			continue;
		if (!earlier->summary && earlier->pmu == entry.pmu) {
			earlier->summary = entry.summary;
			earlier->description = entry.description;
		}
		return NULL;
	}
	TRY(hash_index_add(&c->by_name, hash, c->entries.count));
	return vec_push(&c->entries, entry);
}

static struct perch_error *add_on_cores(struct collector *c, struct catalog_entry entry)
{
	TRY(pmu_find_cores(c->set));
	if (!c->set->cores.count)
		return vec_push(&c->entries, entry);
	vec_for_each(core, &c->set->cores) {
		entry.pmu = (*core)->name;
		TRY(vec_push(&c->entries, entry));
	}
	return NULL;
}

static struct perch_error *collect_generic(struct collector *c)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		struct catalog_entry entry = { .kind = CATALOG_HARDWARE,
					       .name = event->name,
					       .alias = event->alias,
					       .summary = event->description };

		if (event->type == PERF_TYPE_HARDWARE) {
			TRY(add_on_cores(c, entry));
			continue;
		}
		entry.kind = CATALOG_SOFTWARE;
		entry.pmu = "software";
		entry.terms = NEED(arena_printf(&c->set->arena, "config=%#" PRIx64, event->config));
		TRY(vec_push(&c->entries, entry));
	}
	for (const struct tool_name *tool = &tool_names[TOOL_DURATION_TIME];
	     tool < tool_names + TOOL_COUNT; tool++)
		TRY(vec_push(&c->entries, (struct catalog_entry){ .kind = CATALOG_TOOL,
								  .name = tool->name,
								  .pmu = "tool",
								  .summary = tool->description }));
	return NULL;
}

static struct perch_error *add_cache(struct collector *c, uint64_t config)
{
	struct attr attr = { .type = PERF_TYPE_HW_CACHE, .config = config };
	struct arena *arena = &c->set->arena;

	if (!attr_cache_config_is_valid(config))
		return NULL;
	return add_on_cores(c, (struct catalog_entry){
				       .kind = CATALOG_CACHE,
				       .name = NEED(attr_name(&attr, arena)),
				       .summary = NEED(attr_cache_description(config, arena)) });
}

static struct perch_error *collect_caches(struct collector *c)
{
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (unsigned operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
			for (unsigned result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
				TRY(add_cache(c, cache | operation << 8 | result << 16));
	return NULL;
}

static struct perch_error *add_sysfs(struct collector *c, struct pmu *pmu, const char *file)
{
	struct arena *arena = &c->set->arena;
	struct catalog_entry entry = { .kind = CATALOG_SYSFS,
				       .name = NEED(name_in_case(arena, file, tolower)),
				       .pmu = pmu->name };
	struct definition definition;
	AUTO(error_release)
	struct perch_error *error = sysfs_event_read(c->set, pmu, file, &definition);

	if (error && error->os_code == ENOMEM)
		return TAKE(error);
	if (error) { /* one bad file must not hide the other events */
		entry.summary = NEED(arena_printf(arena, "Unusable: %s", error->message));
		return add_named(c, entry);
	}
	entry.terms = definition.terms;
	if (definition.scale || definition.unit)
		entry.scale_unit = NEED(arena_printf(arena, "%.17g%s", definition.scale ?: 1,
						     definition.unit ?: ""));
	return add_named(c, entry);
}

static struct perch_error *collect_sysfs(struct collector *c)
{
	TRY(pmu_find_all(c->set));
	vec_for_each(pmu, &c->set->all) {
		AUTO(vec_release) name_list files = {};

		TRY(sysfs_event_files(c->set, *pmu, &files));
		vec_for_each(file, &files)
			TRY(add_sysfs(c, *pmu, *file));
	}
	return NULL;
}

static struct perch_error *collect_vendor(struct collector *c)
{
	TRY(vendor_tables_load(c->set));
	vec_for_each(event, &c->set->tables->events) {
		AUTO(vec_release) pmu_list pmus = {};

		TRY(vendor_event_pmus(c->set, event, &pmus));
		vec_for_each(pmu, &pmus)
			TRY(add_named(c, (struct catalog_entry){ .kind = CATALOG_VENDOR,
								 .name = event->name,
								 .pmu = (*pmu)->name,
								 .topic = event->topic,
								 .summary = event->summary,
								 .description = event->description,
								 .terms = event->terms,
								 .scale_unit = event->scale_unit,
								 .is_deprecated =
									 event->is_deprecated }));
	}
	return NULL;
}

static struct perch_error *collect_libpfm(struct collector *c)
{
	AUTO(vec_release) libpfm_names names = {};

	TRY(libpfm_list(c->set, &names));
	vec_for_each(name, &names)
		TRY(add_named(c, (struct catalog_entry){ .kind = CATALOG_LIBPFM,
							 .name = name->name,
							 .pmu = name->pmu ? name->pmu->name : NULL,
							 .topic = name->model,
							 .summary = name->description }));
	return NULL;
}

static struct perch_error *collect_tracepoints(struct collector *c)
{
	AUTO(vec_release) name_list names = {};

	TRY(tracepoint_names(c->set, "*", "*", &names));
	vec_for_each(name, &names)
		TRY(vec_push(&c->entries, (struct catalog_entry){ .kind = CATALOG_TRACEPOINT,
								  .name = *name,
								  .pmu = "tracepoint" }));
	return NULL;
}

struct perch_error *catalog_collect(struct pmu_set *set, unsigned kinds, catalog *entries)
{
	AUTO(collector_release) struct collector c = { .set = set };

	TRY(collect_generic(&c));
	TRY(collect_caches(&c));
	if (kinds & (CATALOG_SYSFS | CATALOG_VENDOR | CATALOG_LIBPFM)) {
		TRY(collect_sysfs(&c));
		TRY(collect_vendor(&c));
	}
	if (kinds & CATALOG_LIBPFM)
		TRY(collect_libpfm(&c));
	if (kinds & CATALOG_TRACEPOINT && set->tracefs)
		TRY(collect_tracepoints(&c));
	vec_for_each(entry, &c.entries)
		if (entry->kind & kinds)
			TRY(vec_push(entries, *entry));
	return NULL;
}
