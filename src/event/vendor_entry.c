#include "event/vendor_entry.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "event/names.h"

/* Fields that become a term unless they are zero. */
static const struct {
	const char *key, *term;
} plain_fields[] = {
	{ "CounterMask", "cmask" },	{ "Invert", "inv" },
	{ "EdgeDetect", "edge" },	{ "AnyThread", "any" },
	{ "PortMask", "ch_mask" },	{ "FCMask", "fc_mask" },
	{ "NodeType", "type" },		{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" }, { "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },	{ "ThreadMask", "threadmask" },
};

/* The term that fills each of Intel's extra registers. */
static const struct {
	uint64_t first, last;
	const char *term;
} extra_registers[] = {
	{ 0x1a6, 0x1a7, "offcore_rsp" },
	{ 0x3e0, 0x3e3, "offcore_rsp" },
	{ 0x3f6, 0x3f6, "ldlat" },
	{ 0x3f7, 0x3f7, "frontend" },
};

/* Units that the kernel calls something else. The others are only in another case. */
static const struct {
	const char *unit, *pmu;
} renamed_units[] = {
	{ "core", "" },
	{ "cpu", "" },
	{ "cbo", "cbox" },
	{ "sbo", "sbox" },
	{ "qpi ll", "qpi" },
	{ "upi ll", "upi" },
	{ "imph-u", "arb" },
	{ "l3pmc", "amd_l3" },
	{ "dfpmc", "amd_df" },
	{ "umcpmc", "amd_umc" },
	{ "cpu-m-cf", "cpum_cf" },
	{ "cpu-m-sf", "cpum_sf" },
	{ "pai-crypto", "pai_crypto" },
	{ "pai-ext", "pai_ext" },
};

enum {
	INTEL_INSTRUCTIONS = 0xc0,
	INTEL_CORE_CYCLES = 0x3c,
	/* A fixed counter's event has no code, and the counter's number plus one as its mask. */
	FIXED_INSTRUCTIONS = 1,
	FIXED_CORE_CYCLES = 2,
	FIXED_REFERENCE_CYCLES = 3,
};

json_t *vendor_entry_field(json_t *entry, const char *key)
{
	json_t *value = json_object_get(entry, key);
	const char *other;

	if (value)
		return value;
	json_object_foreach(entry, other, value)
	{
		if (strcasecmp(other, key) == 0)
			return value;
	}
	return NULL;
}

/* Reads fields, and keeps the first failure. */
struct vendor_entry {
	json_t *object, *standard;
	struct arena *arena;
	struct perch_error *error;
};

static const char *keep(struct vendor_entry *entry, const char *text)
{
	if (!text && !entry->error)
		entry->error = error_no_memory();
	return text ?: "";
}

/* Tables write most numbers as strings, but not all. */
static const char *text_of(struct vendor_entry *entry, const char *key)
{
	json_t *value =
		vendor_entry_field(entry->object, key) ?: vendor_entry_field(entry->standard, key);

	if (json_is_real(value))
		return keep(entry, arena_printf(entry->arena, "%.17g", json_real_value(value)));
	if ((json_is_array(value) || json_is_object(value)) && !entry->error)
		entry->error = error_new(NULL, "its %s is neither a text nor a number", key);
	if (json_is_integer(value))
		return keep(entry, arena_printf(entry->arena, "%" JSON_INTEGER_FORMAT,
						json_integer_value(value)));
	if (!json_is_string(value))
		return json_is_true(value) ? "1" : "";
	char *copy = arena_strdup(entry->arena, json_string_value(value));

	return keep(entry, copy ? text_trim(copy) : NULL);
}

/* Of alternatives, as in "0xB7, 0xBB", the first: the kernel picks the one that is free. */
static uint64_t number_of(struct vendor_entry *entry, const char *key)
{
	const char *text = text_of(entry, key);
	const char *first = keep(entry, arena_strndup(entry->arena, text, strcspn(text, ", ")));
	uint64_t number = 0;

	if (*text && !text_to_u64(first, &number) && !entry->error)
		entry->error = error_new(NULL, "its %s, '%s', is not a number", key, text);
	return number;
}

static const char *pmu_of(struct vendor_entry *entry, const char *core_pmu)
{
	const char *unit = keep(entry, name_in_case(entry->arena, text_of(entry, "Unit"), tolower));

	for (size_t i = 0; i < COUNT_OF(renamed_units); i++)
		if (text_equals(renamed_units[i].unit, unit))
			unit = renamed_units[i].pmu;
	return *unit ? unit : core_pmu;
}

/* Which fixed counter's event this is, if it is one that is better asked for by another code. */
static uint64_t fixed_counter_of(struct vendor_entry *entry, const char *name, uint64_t code,
				 uint64_t mask)
{
	const char *cycles = text_after(name, "cpu_clk_unhalted.") ?: "";

	if (text_equals(name, "inst_retired.any") || text_equals(name, "inst_retired.any_p"))
		return FIXED_INSTRUCTIONS;
	if (text_equals(cycles, "thread") || text_equals(cycles, "thread_any") ||
	    text_equals(cycles, "core"))
		return FIXED_CORE_CYCLES;
	if (text_equals(cycles, "ref"))
		return FIXED_REFERENCE_CYCLES;
	/* Precise distribution exists only on the fixed counter, so it must keep that encoding. */
	bool is_fixed = !code && strcasestr(text_of(entry, "Counter"), "fixed counter");

	return is_fixed && !strstr(name, "prec_dist") ? mask : 0;
}

static const char *with_term(struct vendor_entry *entry, const char *terms, const char *term,
			     uint64_t value)
{
	return value ? keep(entry,
			    arena_printf(entry->arena, "%s,%s=%#" PRIx64, terms, term, value))
		     : terms;
}

static const char *selector_of(struct vendor_entry *entry, const char *name)
{
	uint64_t code = number_of(entry, "EventCode") | number_of(entry, "ExtSel") << 8;
	uint64_t mask = number_of(entry, "UMask");
	uint64_t fixed = fixed_counter_of(entry, name, code, mask);
	const char *term = "event";

	if (*text_of(entry, "ConfigCode")) {
		term = "config";
		code = number_of(entry, "ConfigCode");
	} else if (*text_of(entry, "EventidCode")) {
		term = "eventid";
		code = number_of(entry, "EventidCode");
	} else if (fixed) {
		code = fixed == FIXED_INSTRUCTIONS  ? INTEL_INSTRUCTIONS
		       : fixed == FIXED_CORE_CYCLES ? INTEL_CORE_CYCLES
						    : 0;
		mask = code ? 0 : fixed;
	}
	return with_term(entry, keep(entry, arena_printf(entry->arena, "%s=%#" PRIx64, term, code)),
			 "umask", mask);
}

static const char *with_extra_register(struct vendor_entry *entry, const char *terms)
{
	uint64_t index = number_of(entry, "MSRIndex");

	for (size_t i = 0; i < COUNT_OF(extra_registers); i++)
		if (index >= extra_registers[i].first && index <= extra_registers[i].last)
			return with_term(entry, terms, extra_registers[i].term,
					 number_of(entry, "MSRValue"));
	/* No PMU has this term, so the event is refused when it is used rather than miscounted. */
	return index ? keep(entry, arena_printf(entry->arena, "%s,msr_%#" PRIx64, terms, index))
		     : terms;
}

static const char *terms_of(struct vendor_entry *entry, const char *name)
{
	const char *terms = selector_of(entry, name), *filter = text_of(entry, "Filter");
	uint64_t period = number_of(entry, "SampleAfterValue");

	for (size_t i = 0; i < COUNT_OF(plain_fields); i++)
		terms = with_term(entry, terms, plain_fields[i].term,
				  number_of(entry, plain_fields[i].key));
	terms = with_extra_register(entry, terms);
	if (strchr(filter, '='))
		terms = keep(entry, arena_printf(entry->arena, "%s,%s", terms, filter));
	return period ? keep(entry, arena_printf(entry->arena, "%s,period=%" PRIu64, terms, period))
		      : terms;
}

static struct perch_error *add_event(const struct entry_context *context,
				     struct vendor_entry *entry, const char *name)
{
	struct vendor_event event = {
		.name = keep(entry, name_in_case(entry->arena, name, tolower)),
		.pmu = pmu_of(entry, context->core_pmu),
		.summary = text_of(entry, "BriefDescription"),
		.description = text_of(entry, "PublicDescription"),
		.topic = context->topic,
		.scale_unit = text_of(entry, "ScaleUnit"),
		.per_package = number_of(entry, "PerPkg"),
		.is_deprecated = number_of(entry, "Deprecated"),
	};

	event.terms = terms_of(entry, event.name);
	if (entry->error)
		return error_wrap(entry->error, "event '%s'", name);
	return vec_push(&context->tables->events, event);
}

static struct perch_error *add_metric(const struct entry_context *context,
				      struct vendor_entry *entry)
{
	struct vendor_metric metric = {
		.name = text_of(entry, "MetricName"),
		.expression = text_of(entry, "MetricExpr"),
		.groups = text_of(entry, "MetricGroup"),
		.scale_unit = text_of(entry, "ScaleUnit"),
		.summary = text_of(entry, "BriefDescription"),
		.description = text_of(entry, "PublicDescription"),
		.pmu = pmu_of(entry, context->core_pmu),
		.threshold = text_of(entry, "MetricThreshold"),
		.constraint = text_of(entry, "MetricConstraint"),
	};

	TRY(entry->error);
	return vec_push(&context->tables->metrics, metric);
}

struct perch_error *vendor_entry_add(const struct entry_context *context, json_t *object,
				     json_t *standard)
{
	struct vendor_entry entry = { .object = object,
				      .standard = standard,
				      .arena = context->arena };
	const char *name = text_of(&entry, "EventName");

	if (*name)
		TRY(add_event(context, &entry, name));
	return *text_of(&entry, "MetricName") ? add_metric(context, &entry) : entry.error;
}
