#include "event/pmu.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

static const struct {
	const char *name;
	uint32_t type;
} fixed_pmus[] = {
	{ "software", PERF_TYPE_SOFTWARE },
	{ "tracepoint", PERF_TYPE_TRACEPOINT },
	{ "breakpoint", PERF_TYPE_BREAKPOINT },
	{ "tool", PERF_TYPE_SOFTWARE },
};

struct pmu_set *pmu_set_of(struct event_list *list)
{
	if (!list->pmus)
		list->pmus = calloc(1, sizeof(*list->pmus));
	return list->pmus;
}

void pmu_set_free(struct pmu_set *set)
{
	vec_for_each(pmu, &set->known) {
		vec_release(&(*pmu)->formats);
		vec_release(&(*pmu)->cpus);
	}
	vec_release(&set->known);
	vec_release(&set->all);
	vec_release(&set->cores);
	arena_release(&set->arena);
	free(set);
}

bool pmu_has_file(const struct pmu *pmu, const char *folder, const char *name, const char *suffix)
{
	char path[PATH_MAX];

	return pmu->path && name[0] != '.' &&
	       snprintf(path, sizeof(path), "%s/%s%s%s", pmu->path, folder, name, suffix) <
		       (int)sizeof(path) &&
	       access(path, F_OK) == 0;
}

struct perch_error *pmu_read_file(struct pmu_set *set, const struct pmu *pmu, const char *folder,
				  const char *name, const char *suffix, char **text)
{
	AUTO(memory_release) char *whole = NULL;

	TRY(file_read_text(&whole, "%s/%s%s%s", pmu->path, folder, name, suffix));
	*text = NEED(arena_strdup(&set->arena, text_trim(whole)));
	return NULL;
}

struct perch_error *pmu_find(struct pmu_set *set, const char *name, struct pmu **pmu)
{
	struct pmu made = {};

	*pmu = NULL;
	vec_for_each(known, &set->known) {
		if (text_equals((*known)->name, name)) {
			*pmu = *known;
			return NULL;
		}
	}
	for (size_t i = 0; i < COUNT_OF(fixed_pmus); i++)
		if (text_equals(fixed_pmus[i].name, name))
			made = (struct pmu){ .is_loaded = true, .type = fixed_pmus[i].type };
	if (!made.is_loaded) {
		made.path = NEED(arena_printf(&set->arena, SYSFS_PMUS "/%s", sysfs_root(), name));
		if (!pmu_has_file(&made, "", "type", ""))
			return NULL;
	}
	made.name = NEED(arena_strdup(&set->arena, name));
	*pmu = NEED(arena_copy(&set->arena, &made, sizeof(made)));
	return vec_push(&set->known, *pmu);
}

struct perch_error *pmu_find_all(struct pmu_set *set)
{
	AUTO(vec_release) name_list names = {};

	if (set->has_all)
		return NULL;
	set->all.count = 0;
	TRY(names_in_folder(&set->arena, &names, SYSFS_PMUS, sysfs_root()));
	names_sort(&names);
	vec_for_each(name, &names) {
		struct pmu *pmu;

		TRY(pmu_find(set, *name, &pmu));
		if (pmu)
			TRY(vec_push(&set->all, pmu));
	}
	set->has_all = true;
	return NULL;
}

static bool is_core(const struct pmu *pmu)
{
	return text_equals(pmu->name, "cpu") || text_equals(pmu->name, "cpum_cf") ||
	       pmu_has_file(pmu, "", "cpus", "");
}

struct perch_error *pmu_find_cores(struct pmu_set *set)
{
	struct pmu *only;

	if (set->has_cores)
		return NULL;
	set->cores.count = 0;
	TRY(pmu_find(set, "cpu", &only));
	if (only) {
		TRY(vec_push(&set->cores, only));
	} else {
		TRY(pmu_find_all(set));
		vec_for_each(pmu, &set->all)
			if (is_core(*pmu))
				TRY(vec_push(&set->cores, *pmu));
	}
	set->has_cores = true;
	return NULL;
}

/* Nothing, or a number that may follow '_': decimal, or an address of three or more hex digits. */
static bool is_instance_suffix(const char *suffix, bool follows_digit)
{
	if (!*suffix)
		return true;
	if (*suffix == '_')
		suffix++;
	else if (follows_digit)
		return false;
	size_t length = strlen(suffix);

	return length && (strspn(suffix, "0123456789") == length ||
			  (length >= 3 && strspn(suffix, "0123456789abcdef") == length));
}

/* In the vendors' tables a comma stands for a number: hisi_sccl,ddrc takes hisi_sccl1_ddrc0. */
static bool matches_with_suffix(const char *pattern, const char *name)
{
	for (; *pattern; pattern++) {
		if (*pattern == ',') {
			name += strspn(name, "0123456789");
			name += *name == '_';
		} else if (*name++ != *pattern) {
			return false;
		}
		if (!pattern[1])
			return is_instance_suffix(name, isdigit((uint8_t)*pattern));
	}
	return false;
}

bool pmu_name_matches(const char *pattern, const char *name)
{
	const char *short_name = text_after(name, "uncore_") ?: name;

	if (name_is_glob(pattern))
		return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, short_name, 0) == 0;
	return matches_with_suffix(pattern, name) || matches_with_suffix(pattern, short_name);
}

static struct perch_error *find_by_second_name(struct pmu_set *set, const char *pattern,
					       pmu_list *found)
{
	vec_for_each(pmu, &set->all) {
		char *alias = "";

		if (!(*pmu)->second_name && pmu_has_file(*pmu, "", "alias", ""))
			TRY(pmu_read_file(set, *pmu, "", "alias", "", &alias));
		(*pmu)->second_name = (*pmu)->second_name ?: alias;
		if (*(*pmu)->second_name && pmu_name_matches(pattern, (*pmu)->second_name))
			TRY(vec_push(found, *pmu));
	}
	return NULL;
}

struct perch_error *pmu_find_matching(struct pmu_set *set, const char *pattern, pmu_list *found)
{
	size_t before = found->count;
	struct pmu *exact;

	TRY(pmu_find(set, pattern, &exact));
	if (exact)
		return vec_push(found, exact);
	TRY(pmu_find_all(set));
	vec_for_each(pmu, &set->all)
		if (pmu_name_matches(pattern, (*pmu)->name))
			TRY(vec_push(found, *pmu));
	return found->count > before ? NULL : find_by_second_name(set, pattern, found);
}

static struct perch_error *read_cpus(struct pmu_set *set, struct pmu *pmu, const char *file)
{
	char *text;

	TRY(pmu_read_file(set, pmu, "", file, "", &text));
	struct perch_error *error = id_list_parse(&pmu->cpus, text);
	return error ? error_wrap(error, "cannot use '%s/%s'", pmu->path, file) : NULL;
}

struct perch_error *pmu_load(struct pmu_set *set, struct pmu *pmu)
{
	char *text;
	uint64_t type;

	if (pmu->is_loaded)
		return NULL;
	TRY(pmu_read_file(set, pmu, "", "type", "", &text));
	if (!text_to_u64(text, &type) || type > UINT32_MAX)
		return error_new(NULL, "'%s/type' does not hold a PMU's number", pmu->path);
	pmu->type = type;
	pmu->is_core = is_core(pmu);
	pmu->is_cpu_wide = !pmu->is_core && pmu_has_file(pmu, "", "cpumask", "");
	if (pmu->is_cpu_wide)
		TRY(read_cpus(set, pmu, "cpumask"));
	if (pmu->is_core) {
		TRY(pmu_find_cores(set));
		if (set->cores.count > 1 && pmu_has_file(pmu, "", "cpus", ""))
			TRY(read_cpus(set, pmu, "cpus"));
	}
	pmu->is_loaded = true;
	return NULL;
}

struct perch_error *pmu_format_files(struct pmu_set *set, const struct pmu *pmu, name_list *files)
{
	return pmu->path ? names_in_folder(&set->arena, files, "%s/format", pmu->path) : NULL;
}

/* "config", or "config1" to "config4". */
static bool config_from_name(const char *name, unsigned *config)
{
	if (strncasecmp(name, "config", strlen("config")) != 0)
		return false;
	const char *number = name + strlen("config");

	if (*number && (*number < '1' || *number > '4' || number[1]))
		return false;
	*config = *number ? *number - '0' : 0;
	return true;
}

bool pmu_format_parse(char *text, struct pmu_format *format)
{
	if (!config_from_name(strsep(&text, ":"), &format->config) || !text)
		return false;
	for (char *range; (range = strsep(&text, ","));) {
		const char *low_text = text_trim(strsep(&range, "-"));
		uint64_t low, high;

		if (!text_to_u64(low_text, &low) ||
		    !text_to_u64(range ? text_trim(range) : low_text, &high) || low > high ||
		    high >= 64)
			return false;
		format->mask |= UINT64_MAX >> (63 - high + low) << low;
	}
	return true;
}

struct perch_error *pmu_format(struct pmu_set *set, struct pmu *pmu, const char *term,
			       struct pmu_format *format)
{
	char *text;

	vec_for_each(known, &pmu->formats) {
		if (strcasecmp(known->name, term) == 0) {
			*format = *known;
			return NULL;
		}
	}
	*format = (struct pmu_format){ .name = NEED(name_in_case(&set->arena, term, tolower)) };
	if (config_from_name(format->name, &format->config)) {
		format->mask = UINT64_MAX;
		return NULL;
	}
	const char *file = pmu_has_file(pmu, "format/", format->name, "") ? format->name
			   : pmu_has_file(pmu, "format/", term, "")	  ? term
									  : NULL;
	if (!file)
		return NULL;
	TRY(pmu_read_file(set, pmu, "format/", file, "", &text));
	if (!pmu_format_parse(text, format))
		return error_new(NULL, "'%s/format/%s' does not hold bits like config:0-7",
				 pmu->path, file);
	return vec_push(&pmu->formats, *format);
}
