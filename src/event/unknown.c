#include "event/unknown.h"

#include <errno.h>

#include "base/text.h"
#include "event/catalog.h"
#include "event/libpfm.h"
#include "event/tracepoint.h"
#include "event/vendor_tables.h"

enum {
	MOST_SUGGESTIONS = 3
};

/* The names that are nearest, if several are equally near. */
struct nearest {
	const char *typed;
	const char *names[MOST_SUGGESTIONS];
	size_t count, distance;
};

/* @name is suggested if @spelling is near. */
static void offer(struct nearest *nearest, const char *spelling, const char *name)
{
	struct suggestion one = { .typed = nearest->typed };

	suggestion_offer(&one, spelling);
	if (!one.best || (nearest->count && one.distance > nearest->distance))
		return;
	if (one.distance < nearest->distance)
		nearest->count = 0;
	nearest->distance = one.distance;
	for (size_t i = 0; i < nearest->count; i++)
		if (text_equals(nearest->names[i], name))
			return;
	if (nearest->count < MOST_SUGGESTIONS)
		nearest->names[nearest->count++] = name;
}

static struct perch_error *report(struct pmu_set *set, const char *what,
				  const struct nearest *nearest, const char *advice)
{
	const char *remedy = advice;

	for (size_t i = 0; i < nearest->count; i++) {
		bool is_last = i + 1 == nearest->count;

		remedy = NEED(arena_printf(&set->arena, "%s%s'%s'%s", i ? remedy : "did you mean",
					   !i	     ? " "
					   : is_last ? " or "
						     : ", ",
					   nearest->names[i], is_last ? "?" : ""));
	}
	return error_with_code(ENOENT, error_new(remedy, "unknown %s '%s'", what, nearest->typed));
}

static bool is_on(const pmu_list *pmus, const struct catalog_entry *entry)
{
	vec_for_each(pmu, pmus)
		if (entry->pmu && text_equals((*pmu)->name, entry->pmu))
			return true;
	return false;
}

static struct perch_error *offer_events(struct pmu_set *set, const pmu_list *pmus,
					struct nearest *nearest)
{
	AUTO(vec_release) catalog entries = {};

	TRY(catalog_collect(set, CATALOG_EVERY_KIND & ~CATALOG_TRACEPOINT, &entries));
	vec_for_each(entry, &entries) {
		if (pmus && !is_on(pmus, entry))
			continue;
		offer(nearest, entry->name, entry->name);
		if (entry->alias)
			offer(nearest, entry->alias, entry->alias);
	}
	return NULL;
}

static struct perch_error *offer_terms(struct pmu_set *set, const struct pmu *pmu,
				       struct nearest *nearest)
{
	AUTO(vec_release) name_list terms = {};

	TRY(pmu_format_files(set, pmu, &terms));
	vec_for_each(term, &terms)
		offer(nearest, *term, *term);
	return NULL;
}

/* Without @with_system, a tracepoint is offered only if its system is all that was left out. */
static struct perch_error *offer_tracepoints(struct pmu_set *set, bool with_system,
					     struct nearest *nearest)
{
	AUTO(vec_release) name_list names = {};

	TRY(error_pass_over(tracefs_find(set, false, NULL)));
	if (set->tracefs)
		TRY(error_pass_over(
			tracepoint_names(set, "*", with_system ? "*" : nearest->typed, &names)));
	vec_for_each(name, &names)
		offer(nearest, with_system ? *name : strchr(*name, ':') + 1, *name);
	return NULL;
}

struct perch_error *unknown_event(struct pmu_set *set, const pmu_list *pmus, const char *name)
{
	struct nearest nearest = { .typed = name };
	const char *advice = "'perch list' shows the events";

	TRY(offer_events(set, pmus, &nearest));
	TRY(pmus ? offer_terms(set, pmus->items[0], &nearest)
		 : offer_tracepoints(set, false, &nearest));
	const char *what = pmus ? "event or term" : "event";

	/* A vendor's name may be right, and only its table missing. */
	if (set->tables->absence && strpbrk(name, "._")) {
		advice = NEED(
			arena_printf(&set->arena, "%s, and libpfm4 %s; %s", set->tables->absence,
				     libpfm_is_installed(set) ? "has no such name for this CPU"
							      : "is not installed",
				     advice));
	}
	return report(set, what, &nearest, advice);
}

struct perch_error *unknown_pmu(struct pmu_set *set, const char *name)
{
	struct nearest nearest = { .typed = name };

	TRY(pmu_find_cores(set));
	if (text_equals(name, "cpu") && !set->cores.count)
		return report(
			set, "PMU", &nearest,
			"the kernel has no hardware counters here, as in many virtual machines");
	TRY(pmu_find_all(set));
	if (text_equals(name, "cpu")) { /* whose PMU has another name */
		vec_for_each(core, &set->cores)
			offer(&nearest, name, (*core)->name);
	}
	TRY(offer_events(set, NULL, &nearest));
	vec_for_each(pmu, &set->all)
		offer(&nearest, text_after((*pmu)->name, "uncore_") ?: (*pmu)->name, (*pmu)->name);
	return report(set, "PMU or event", &nearest, "'perch list pmu' shows the PMUs' events");
}

struct perch_error *unknown_tracepoint(struct pmu_set *set, const char *system, const char *name)
{
	struct nearest nearest = { .typed =
					   NEED(arena_printf(&set->arena, "%s:%s", system, name)) };

	TRY(offer_tracepoints(set, true, &nearest));
	return report(set, "tracepoint", &nearest, "'perch list tracepoint' shows them");
}
