#include "event/sysfs_events.h"

#include <ctype.h>

#include "base/text.h"

#define SCALE ".scale"
#define UNIT ".unit"
#define PER_PACKAGE ".per-pkg"
#define SNAPSHOT ".snapshot"

static bool is_event_file(const char *file)
{
	return !text_ends_with(file, SCALE) && !text_ends_with(file, UNIT) &&
	       !text_ends_with(file, PER_PACKAGE) && !text_ends_with(file, SNAPSHOT);
}

struct perch_error *sysfs_event_probe(struct pmu_set *set, const struct pmu *pmu, const char *name,
				      const char **file)
{
	int (*const cases[])(int) = { tolower, toupper };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		*file = NEED(name_in_case(&set->arena, name, cases[i]));
		if (is_event_file(*file) && pmu_has_file(pmu, "events/", *file, ""))
			return NULL;
	}
	*file = NULL;
	return NULL;
}

struct perch_error *sysfs_event_files(struct pmu_set *set, const struct pmu *pmu, name_list *files)
{
	AUTO(vec_release) name_list names = {};

	if (pmu->path)
		TRY(names_in_folder(&set->arena, &names, "%s/events", pmu->path));
	names_sort(&names);
	vec_for_each(name, &names)
		if (is_event_file(*name))
			TRY(vec_push(files, *name));
	return NULL;
}

struct perch_error *sysfs_event_search(struct pmu_set *set, const struct pmu *pmu, const char *name,
				       const char **file)
{
	AUTO(vec_release) name_list files = {};

	*file = NULL;
	TRY(sysfs_event_files(set, pmu, &files));
	vec_for_each(candidate, &files)
		if (!*file && strcasecmp(*candidate, name) == 0)
			*file = *candidate;
	return NULL;
}

/* Leaves *@kept as it is if there is no such file. */
static struct perch_error *read_part(struct pmu_set *set, const struct pmu *pmu, const char *file,
				     const char *suffix, const char **kept)
{
	char *text;

	if (*suffix && !pmu_has_file(pmu, "events/", file, suffix))
		return NULL;
	TRY(pmu_read_file(set, pmu, "events/", file, suffix, &text));
	*kept = text;
	return NULL;
}

struct perch_error *sysfs_event_read(struct pmu_set *set, struct pmu *pmu, const char *file,
				     struct definition *definition)
{
	const char *scale = NULL;

	*definition = (struct definition){
		.pmu = pmu,
		.per_package = pmu_has_file(pmu, "events/", file, PER_PACKAGE),
		.snapshot = pmu_has_file(pmu, "events/", file, SNAPSHOT),
	};
	TRY(read_part(set, pmu, file, "", &definition->terms));
	if (!*definition->terms)
		return error_new(NULL, "'%s/events/%s' holds no terms", pmu->path, file);
	TRY(read_part(set, pmu, file, UNIT, &definition->unit));
	TRY(read_part(set, pmu, file, SCALE, &scale));
	if (scale && (!text_to_double(scale, &definition->scale) || definition->scale <= 0))
		return error_new(NULL, "'%s/events/%s" SCALE "' does not hold a number above 0",
				 pmu->path, file);
	return NULL;
}
