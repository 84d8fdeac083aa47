#include "event/terms.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"

enum term_kind {
	TERM_TEXT,
	TERM_COUNT,
	TERM_FLAG,
	TERM_SWITCH,
	TERM_SWITCH_OFF,
	TERM_CPUS,
	TERM_REFUSED
};

#define IN_EVENT(field) offsetof(struct event, field)

static const struct common_term {
	const char *name;
	enum term_kind kind;
	size_t offset;
	const char *instead;
} common_terms[] = {
	{ "name", TERM_TEXT, IN_EVENT(name) },
	{ "period", TERM_COUNT, IN_EVENT(overrides.period) },
	{ "freq", TERM_COUNT, IN_EVENT(overrides.frequency) },
	{ "stack-size", TERM_COUNT, IN_EVENT(overrides.stack_size) },
	{ "max-stack", TERM_COUNT, IN_EVENT(overrides.max_stack) },
	{ "call-graph", TERM_TEXT, IN_EVENT(overrides.call_graph) },
	{ "branch_type", TERM_TEXT, IN_EVENT(overrides.branch_type) },
	{ "time", TERM_SWITCH, IN_EVENT(overrides.time) },
	{ "inherit", TERM_SWITCH, IN_EVENT(overrides.inherit) },
	{ "no-inherit", TERM_SWITCH_OFF, IN_EVENT(overrides.inherit) },
	{ "overwrite", TERM_SWITCH, IN_EVENT(overrides.overwrite) },
	{ "no-overwrite", TERM_SWITCH_OFF, IN_EVENT(overrides.overwrite) },
	{ "percore", TERM_FLAG, IN_EVENT(per_core) },
	{ "cpu", TERM_CPUS },
	{ "metric-id", TERM_REFUSED, .instead = "use name=" },
	{ "nr", TERM_REFUSED, .instead = "it limits the events that 'perf trace' shows" },
	{ "ratio-to-prev", TERM_REFUSED, .instead = "give each event its own period=" },
	{ "aux-output", TERM_REFUSED, .instead = "it records no hardware traces" },
	{ "aux-action", TERM_REFUSED, .instead = "it records no hardware traces" },
	{ "aux-sample-size", TERM_REFUSED, .instead = "it records no hardware traces" },
};

static const struct common_term *find_common(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(common_terms); i++)
		if (strcasecmp(common_terms[i].name, name) == 0)
			return &common_terms[i];
	return NULL;
}

bool term_is_common(const char *name)
{
	return find_common(name);
}

/* A term with no value is 1. */
static struct perch_error *number_of(const struct event_term *term, uint64_t most, uint64_t *number)
{
	*number = 1;
	if (term->value.text && !text_to_u64(term->value.text, number))
		return error_new("write it in decimal, or in hexadecimal after 0x",
				 "'%s' takes a number of at most 64 bits, not '%s'",
				 term->name.text, term->value.text);
	if (*number > most)
		return error_new(NULL, "%s is too big for '%s', whose limit is %#" PRIx64,
				 term->value.text, term->name.text, most);
	return NULL;
}

static struct perch_error *needs_value(const struct event_term *term)
{
	return error_new(NULL, "term '%s' needs a value", term->name.text);
}

/* Applies cpu=. On a hybrid CPU only the PMU's own CPUs are kept, which may leave none. */
static struct perch_error *keep_to_cpus(const char *text, struct event *event)
{
	AUTO(vec_release) id_list asked = {};
	size_t kept = 0;

	TRY(id_list_parse(&asked, text));
	event->cpus_given = true;
	if (!event->cpus.count || event->is_cpu_wide) {
		event->cpus.count = 0;
		return id_list_parse(&event->cpus, text);
	}
	vec_for_each(cpu, &event->cpus)
		if (id_list_find(&asked, *cpu) >= 0)
			event->cpus.items[kept++] = *cpu;
	event->cpus.count = kept;
	return NULL;
}

static struct perch_error *apply_common(const struct common_term *common,
					const struct event_term *term, struct event *event)
{
	void *field = (char *)event + common->offset;
	uint64_t number;

	if (!term->value.text &&
	    (common->kind == TERM_TEXT || common->kind == TERM_COUNT || common->kind == TERM_CPUS))
		return needs_value(term);
	switch (common->kind) {
	case TERM_TEXT:
		*(const char **)field = term->value.text;
		return NULL;
	case TERM_COUNT:
		return number_of(term, INT64_MAX, field);
	case TERM_FLAG:
		TRY(number_of(term, 1, &number));
		*(bool *)field = number;
		return NULL;
	case TERM_SWITCH:
	case TERM_SWITCH_OFF:
		TRY(number_of(term, 1, &number));
		*(int8_t *)field = number == (common->kind == TERM_SWITCH) ? 1 : -1;
		return NULL;
	case TERM_CPUS:
		return keep_to_cpus(term->value.text, event);
	default:
		return error_new(common->instead, "perch does not take the term '%s'",
				 common->name);
	}
}

static struct perch_error *unknown_term(struct pmu_set *set, const struct pmu *pmu,
					const char *name)
{
	AUTO(vec_release) name_list formats = {};
	AUTO(bytes_release) struct bytes known = {};
	struct suggestion suggestion = { .typed = name };

	TRY(pmu_format_files(set, pmu, &formats));
	names_sort(&formats);
	TRY(vec_push(&formats, "config"));
	vec_for_each(format, &formats) {
		suggestion_offer(&suggestion, *format);
		bytes_put(&known, *format, strlen(*format));
		bytes_put(&known, ", ", strlen(", "));
	}
	TRY(bytes_check(&known));
	for (size_t i = 0; i < COUNT_OF(common_terms); i++)
		if (common_terms[i].kind != TERM_REFUSED)
			suggestion_offer(&suggestion, common_terms[i].name);
	if (suggestion.best)
		return error_new(NULL, "PMU '%s' has no term '%s'; did you mean '%s'?", pmu->name,
				 name, suggestion.best);
	return error_new(NULL, "PMU '%s' has no term '%s'; it takes %.*sname, period...", pmu->name,
			 name, (int)known.size, (const char *)known.data);
}

/* The value's bits fill the mask's, from low to high. */
static uint64_t spread(uint64_t value, uint64_t mask)
{
	uint64_t bits = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			bits |= mask & -mask;
	return bits;
}

/* Repeated terms add their bits, as they do in perf. */
static struct perch_error *apply_format(struct pmu_set *set, struct pmu *pmu,
					const struct event_term *term, bool is_users,
					struct attr *attr)
{
	uint64_t *configs[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3,
				&attr->config4 };
	struct pmu_format format;
	uint64_t value;

	TRY(pmu_format(set, pmu, term->name.text, &format));
	if (!format.mask)
		return unknown_term(set, pmu, term->name.text);
	int width = __builtin_popcountll(format.mask);

	if (is_users && width > 1 && !term->value.text)
		return needs_value(term);
	TRY(number_of(term, UINT64_MAX >> (64 - width), &value));
	*configs[format.config] |= spread(value, format.mask);
	return NULL;
}

static struct perch_error *apply_users(struct pmu_set *set, struct pmu *pmu, bool is_generic,
				       const struct event_term *term, struct event *event)
{
	const struct common_term *common = find_common(term->name.text);
	uint64_t config = event->attr.config;

	if (common)
		return apply_common(common, term, event);
	TRY(apply_format(set, pmu, term, true, &event->attr));
	if (is_generic && event->attr.config != config)
		return error_new("name the PMU's own event instead",
				 "'%s' would turn this generic event into another one",
				 term->name.text);
	return NULL;
}

static bool has_term(struct event_terms terms, const char *name)
{
	for (size_t i = 0; i < terms.count; i++)
		if (strcasecmp(terms.items[i].name.text, name) == 0)
			return true;
	return false;
}

static struct perch_error *apply_defined(struct pmu_set *set, struct pmu *pmu, const char *text,
					 struct event_terms users, struct event *event)
{
	struct event_terms terms;
	AUTO(error_release)
	struct perch_error *error = syntax_parse_terms(text, &set->arena, &terms);

	if (error)
		return syntax_error_is_in_text(error)
			       ? error_new(NULL, "that is not a list of terms")
			       : TAKE(error);
	for (size_t i = 0; i < terms.count; i++) {
		const struct event_term *term = &terms.items[i];
		const char *name = term->name.text;

		if (term->value.text && text_equals(term->value.text, "?")) {
			if (!has_term(users, name))
				return error_new(NULL, "add %s=VALUE between the slashes", name);
		} else if (strcasecmp(name, "period") == 0) {
			TRY(number_of(term, INT64_MAX, &event->default_period));
		} else {
			TRY(apply_format(set, pmu, term, false, &event->attr));
		}
	}
	return NULL;
}

static struct perch_error *start_event(const struct definition *definition, const struct pmu *pmu,
				       struct event *event)
{
	*event = (struct event){
		.pmu = pmu->name,
		.tracepoint = definition->tracepoint,
		.attr = { .type = definition->has_type ? definition->type : pmu->type,
			  .config = definition->config },
		.tool = definition->tool,
		.is_cpu_wide = pmu->is_cpu_wide,
		.scale = definition->scale ?: 1,
		.unit = definition->unit ?: "",
		.per_package = definition->per_package,
		.snapshot = definition->snapshot,
	};
	vec_for_each(cpu, &pmu->cpus)
		TRY(vec_push(&event->cpus, *cpu));
	return NULL;
}

struct perch_error *terms_encode(struct pmu_set *set, const struct definition *definition,
				 struct event_terms terms, const char *text, struct event *event)
{
	struct pmu absent = { .name = "cpu", .is_loaded = true };
	struct pmu *pmu = definition->pmu ?: &absent;

	TRY(pmu_load(set, pmu));
	TRY(start_event(definition, pmu, event));
	if (definition->terms) {
		struct perch_error *error =
			apply_defined(set, pmu, definition->terms, terms, event);

		if (error)
			return error_wrap(error, "cannot encode %s/%.200s/", pmu->name,
					  definition->terms);
	}
	for (size_t i = 0; i < terms.count; i++)
		TRY(syntax_point(
			apply_users(set, pmu, definition->is_generic, &terms.items[i], event), text,
			terms.items[i].name.at));
	if (attr_is_clock(&event->attr) && !pmu->path) {
		event->scale = 1e-6;
		event->unit = "msec";
	}
	return NULL;
}
