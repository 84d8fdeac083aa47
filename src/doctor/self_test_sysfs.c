/* doctor/self_test_sysfs.c: the formats and the events of the PMUs in sysfs. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "doctor/self_test.h"
#include "event/sysfs_events.h"
#include "event/terms.h"

/* A look at each file of one kind, which goes on after a fault so as to count them all. */
struct survey {
	struct event_list list;
	struct perch_error *(*list_files)(struct pmu_set *set, const struct pmu *pmu,
					  name_list *files);
	struct perch_error *(*examine)(struct pmu_set *set, struct pmu *pmu, const char *file);
	size_t files, faults;
	struct perch_error *first_fault;
};

static void survey_release(struct survey *survey)
{
	error_free(survey->first_fault);
	event_list_release(&survey->list);
}

static struct perch_error *survey_run(struct survey *survey)
{
	struct pmu_set *set = NEED(pmu_set_of(&survey->list));

	TRY(pmu_find_all(set));
	vec_for_each(pmu, &set->all) {
		AUTO(vec_release) name_list files = {};

		TRY(survey->list_files(set, *pmu, &files));
		survey->files += files.count;
		vec_for_each(file, &files) {
			AUTO(error_release)
			struct perch_error *fault = survey->examine(set, *pmu, *file);

			if (fault && fault->os_code == ENOMEM)
				return TAKE(fault);
			if (fault && !survey->faults++)
				survey->first_fault = TAKE(fault);
		}
	}
	if (survey->faults > 1)
		return error_wrap(TAKE(survey->first_fault), "the first of %zu faults",
				  survey->faults);
	return TAKE(survey->first_fault);
}

enum {
	CONFIG_COUNT = 5
};

static uint64_t config_of(const struct attr *attr, unsigned number)
{
	const uint64_t configs[CONFIG_COUNT] = { attr->config, attr->config1, attr->config2,
						 attr->config3, attr->config4 };

	return configs[number];
}

/* Sets *@word to what TERM=@value makes of the config that @format names. */
static struct perch_error *encode_term(struct pmu_set *set, struct pmu *pmu,
				       const struct pmu_format *format, uint64_t value,
				       uint64_t *word)
{
	const struct definition definition = {
		.pmu = pmu,
		.terms = NEED(arena_printf(&set->arena, "%s=%#" PRIx64, format->name, value)),
	};
	struct event event = {};
	struct perch_error *error =
		terms_encode(set, &definition, (struct event_terms){}, "", &event);

	vec_release(&event.cpus);
	*word = config_of(&event.attr, format->config);
	return error;
}

static struct perch_error *check_known_formats(struct pmu_set *set)
{
	static const struct {
		const char *text;
		unsigned config;
		uint64_t value, word;
	} cases[] = {
		{ "config:0-7", 0, 0x3c, 0x3c },
		{ "config:0-7,32-35", 0, 0x1c2, 0x1000000c2 },
		{ "config1:1,6-10,44", 1, 0x43, 0x100000000042 },
		{ "config2:0-63", 2, UINT64_MAX, UINT64_MAX },
		{ "config3:63", 3, 1, 1ULL << 63 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct pmu_format format = { .name = "field" };
		struct pmu pmu = { .name = "example",
				   .formats = { .items = &format, .count = 1, .capacity = 1 },
				   .is_loaded = true };
		uint64_t word = 0;

		if (pmu_format_parse(NEED(arena_strdup(&set->arena, cases[i].text)), &format))
			TRY(encode_term(set, &pmu, &format, cases[i].value, &word));
		if (format.config != cases[i].config || word != cases[i].word)
			return error_new(NULL, "%#" PRIx64 " in '%s' gave %#" PRIx64,
					 cases[i].value, cases[i].text, word);
	}
	return NULL;
}

/* A term's largest value must set all of its bits, and no others. */
static struct perch_error *examine_format(struct pmu_set *set, struct pmu *pmu, const char *file)
{
	struct pmu_format format;
	uint64_t word = 0;

	TRY(pmu_format(set, pmu, file, &format));
	if (!format.mask)
		return error_new(NULL, "the term %s/%s/ is not found", pmu->name, file);
	if (term_is_common(file))
		return NULL;
	uint64_t largest = UINT64_MAX >> (64 - __builtin_popcountll(format.mask));

	TRY(encode_term(set, pmu, &format, largest, &word));
	if (word == format.mask)
		return NULL;
	return error_new(NULL, "%s/%s=%#" PRIx64 "/ gave %#" PRIx64, pmu->name, file, largest,
			 word);
}

struct perch_error *check_format_parser(struct findings *findings)
{
	AUTO(survey_release)
	struct survey survey = { .list_files = pmu_format_files, .examine = examine_format };

	TRY(survey_run(&survey));
	TRY(check_known_formats(survey.list.pmus));
	return findings_conclude(findings, FINDING_WORKS, NULL,
				 "known examples, and %zu format file%s in sysfs", survey.files,
				 survey.files == 1 ? "" : "s");
}

static struct perch_error *survey_events(struct findings *findings,
					 struct perch_error *(*examine)(struct pmu_set *,
									struct pmu *, const char *))
{
	AUTO(survey_release)
	struct survey survey = { .list_files = sysfs_event_files, .examine = examine };

	TRY(survey_run(&survey));
	if (!survey.files)
		return findings_conclude(findings, FINDING_SKIPPED, NULL, "sysfs names no events");
	return findings_conclude(findings, FINDING_WORKS, NULL, "%zu event%s in sysfs",
				 survey.files, survey.files == 1 ? "" : "s");
}

static struct perch_error *examine_case(struct pmu_set *set, struct pmu *pmu, const char *file)
{
	if (text_equals(file, NEED(name_in_case(&set->arena, file, tolower))) ||
	    text_equals(file, NEED(name_in_case(&set->arena, file, toupper))))
		return NULL;
	return error_new("report it to the maintainer of the PMU's driver",
			 "%s/%s/ is in mixed case, which the kernel's ABI forbids", pmu->name,
			 file);
}

struct perch_error *check_event_case(struct findings *findings)
{
	return survey_events(findings, examine_case);
}

/* As a command would, knowing nothing of sysfs yet. */
static struct perch_error *resolve_afresh(const char *text, struct attr *attr)
{
	AUTO(event_list_release) struct event_list list = {};

	TRY(event_list_parse(&list, text));
	*attr = list.events.items[list.events.count - 1].attr; /* slots may have been put first */
	return NULL;
}

static struct perch_error *examine_lookup(struct pmu_set *set, struct pmu *pmu, const char *file)
{
	struct definition listed;
	struct event eager = {};
	struct attr lazy;
	const char *probed;

	TRY(sysfs_event_probe(set, pmu, file, &probed));
	if (!probed || !text_equals(probed, file))
		return error_new(NULL, "%s/%s/ is found only by listing its folder", pmu->name,
				 file);
	TRY(sysfs_event_read(set, pmu, file, &listed));
	if (strchr(listed.terms, '?')) /* it has no encoding until the user gives a value */
		return NULL;
	struct perch_error *error = terms_encode(set, &listed, (struct event_terms){}, "", &eager);

	vec_release(&eager.cpus);
	TRY(error);
	TRY(resolve_afresh(NEED(arena_printf(&set->arena, "%s/%s/", pmu->name, file)), &lazy));
	for (unsigned i = 0; i < CONFIG_COUNT; i++)
		if (lazy.type != eager.attr.type ||
		    config_of(&lazy, i) != config_of(&eager.attr, i))
			return error_new(NULL, "%s/%s/ does not resolve to its file's '%s'",
					 pmu->name, file, listed.terms);
	return NULL;
}

struct perch_error *check_event_lookup(struct findings *findings)
{
	return survey_events(findings, examine_lookup);
}
