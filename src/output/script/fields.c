#include "output/script/fields.h"

#include "analysis/unsupported.h"
#include "base/text.h"

static const struct script_field_info {
	const char *name;
	uint64_t carriers;
	const char *record_flag;
} fields[] = {
#define FIELD_ROW(id, ...) { __VA_ARGS__ },
	SCRIPT_FIELDS(FIELD_ROW)
};

static const char *const kind_names[KIND_COUNT] = { "hw", "sw", "trace", "raw", "break", "synth" };

static const struct unsupported refusals[] = {
	{ "flags synth callindent ipc machine_pid vcpu",
	  "it describes a decoded hardware trace, so leave it out" },
	{ "insn insnlen disasm", "-F +dsoff gives the offset to disassemble" },
	{ "brstackinsn brstackinsnlen brstackdisasm brcntr", "use brstack or brstacksym" },
	{ "srccode", "use srcline" },
	{ "metric", "use 'perch report -M'" },
	{},
};

#define HEADING (SHOW(COMM) | SHOW(TID) | SHOW(CPU) | SHOW(TIME) | SHOW(EVENT))
#define CODE_LOCATION (SHOW(IP) | SHOW(SYM) | SHOW(SYMOFF) | SHOW(DSO))
#define MEMORY_ACCESS \
	(SHOW(ADDR) | SHOW(DATA_SRC) | SHOW(WEIGHT) | SHOW(INS_LAT) | SHOW(RETIRE_LAT) | \
	 SHOW(PHYS_ADDR) | SHOW(DATA_PAGE_SIZE) | SHOW(CODE_PAGE_SIZE))

static struct perch_error *add_field(field_set *set, const char *name)
{
	struct suggestion near = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (strcasecmp(name, fields[i].name) == 0) {
			*set |= (field_set)1 << i;
			return NULL;
		}
		suggestion_offer(&near, fields[i].name);
	}
	const char *instead = unsupported_find(refusals, name);

	if (instead)
		return error_new(instead, "the field '%s' is not supported", name);
	if (near.best)
		return error_new(NULL, "unknown field '%s'; did you mean '%s'?", name, near.best);
	return error_new("--help lists the fields", "unknown field '%s'", name);
}

static struct perch_error *parse_list(char *list, struct field_choice *change)
{
	bool has_sign = false, has_bare_name = false;

	for (char *word; (word = strsep(&list, ","));) {
		word = text_trim(word);
		if (!*word)
			continue;
		bool is_signed = *word == '+' || *word == '-';
		field_set field = 0;

		has_sign |= is_signed;
		has_bare_name |= !is_signed;
		if (*word != '-' || !unsupported_find(refusals, word + 1))
			TRY(add_field(&field, word + is_signed));
		change->added = *word == '-' ? change->added & ~field : change->added | field;
		change->removed = *word == '-' ? change->removed | field : change->removed & ~field;
	}
	if (has_sign && has_bare_name)
		return error_new("give every field a sign, or none",
				 "-F cannot both list the fields and change the list");
	change->drops_defaults = !has_sign;
	return NULL;
}

static void apply(struct field_choice *choice, const struct field_choice *change)
{
	if (change->drops_defaults) {
		*choice = *change;
		return;
	}
	choice->added = (choice->added | change->added) & ~change->removed;
	choice->removed = (choice->removed | change->removed) & ~change->added;
}

struct perch_error *field_choices_parse(struct field_choices *choices, const char *text)
{
	AUTO(memory_release) char *copy = NEED(strdup(text));
	char *list = copy;
	const char *prefix = strchr(copy, ':') ? strsep(&list, ":") : NULL;
	struct field_choice change = {};
	bool applied = false;

	TRY(parse_list(list, &change));
	if (!prefix && change.drops_defaults && !change.added)
		return error_new("--help lists the fields", "-F names no field");
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		if (!prefix || strcasecmp(prefix, kind_names[kind]) == 0) {
			apply(&choices->of_kind[kind], &change);
			applied = true;
		}
	}
	if (!applied)
		return error_new("use hw, sw, trace, raw or break", "unknown kind of event '%s'",
				 prefix);
	return NULL;
}

static enum event_kind kind_of(const struct attr *attr)
{
	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
		return KIND_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return KIND_TRACEPOINT;
	case PERF_TYPE_RAW:
		return KIND_RAW;
	case PERF_TYPE_BREAKPOINT:
		return KIND_BREAKPOINT;
	default:
		return KIND_HARDWARE;
	}
}

static field_set chosen_fields(const struct field_choices *choices, enum event_kind kind,
			       bool has_stack)
{
	const struct field_choice *choice = &choices->of_kind[kind];
	field_set set = HEADING | SHOW(PERIOD) | SHOW(BPF_OUTPUT) | CODE_LOCATION;

	if (choice->drops_defaults)
		set = 0;
	else if (kind == KIND_TRACEPOINT)
		set = HEADING | SHOW(TRACE) | (has_stack ? CODE_LOCATION : 0);
	else if (kind == KIND_RAW)
		set |= MEMORY_ACCESS;
	set = (set | choice->added) & ~choice->removed;
	return set & SHOW(DSOFF) ? set | SHOW(DSO) : set;
}

bool field_choices_allow(const struct field_choices *choices, field_set wanted)
{
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (chosen_fields(choices, kind, true) & wanted)
			return true;
	return false;
}

static bool records(const struct attr *attr, size_t field)
{
	return !fields[field].carriers || attr->sample_type & fields[field].carriers;
}

field_set fields_of_event(const struct field_choices *choices, const struct attr *attr,
			  bool with_stacks)
{
	field_set set = chosen_fields(choices, kind_of(attr),
				      with_stacks && attr->sample_type & PERF_SAMPLE_CALLCHAIN);

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (!records(attr, i))
			set &= ~((field_set)1 << i);
	if (attr->type != PERF_TYPE_TRACEPOINT)
		set &= ~SHOW(TRACE);
	if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_BPF_OUTPUT)
		set &= ~SHOW(BPF_OUTPUT);
	return set;
}

static struct perch_error *check_recorded(const struct field_choices *choices, size_t field,
					  const struct recording *recording,
					  const struct notes *notes)
{
	const field_set bit = (field_set)1 << field;
	const char *name = fields[field].name, *flag = fields[field].record_flag;
	const struct recorded_event *lacking = NULL;
	bool any_has_it = false;

	vec_for_each(event, &recording->events) {
		const struct attr *attr = &(*event)->attr;

		if (!(choices->of_kind[kind_of(attr)].added & bit) || attr_is_dummy(attr))
			continue;
		any_has_it |= records(attr, field);
		lacking = lacking || records(attr, field) ? lacking : *event;
	}
	if (!lacking)
		return NULL;
	/* Other tools ask for the whole heading, whatever was recorded. */
	if (!any_has_it && !(bit & (HEADING | SHOW(PID))))
		return error_new(NULL, "the samples of %s have no '%s'%s%s", lacking->name, name,
				 flag ? "; record with " : "", flag ?: "");
	note(notes, NOTE_WARNING, "the samples of %s have no '%s', so it is left out%s%s",
	     lacking->name, name, flag ? "; record with " : "", flag ?: "");
	return NULL;
}

/* A field that only qualifies another would otherwise be left out in silence. */
static bool warn_of_lone_field(const struct field_choices *choices, const struct attr *attr,
			       const struct notes *notes)
{
	const struct {
		enum script_field field, usual;
		field_set others;
	} needs[] = {
		{ FIELD_SYM, FIELD_IP, SHOW(ADDR) | SHOW(BRSTACKSYM) },
		{ FIELD_DSO, FIELD_IP, SHOW(ADDR) | BRANCH_FIELDS },
		{ FIELD_DSOFF, FIELD_IP, SHOW(ADDR) | BRANCH_FIELDS },
		{ FIELD_SYMOFF, FIELD_SYM, SHOW(BRSTACKSYM) },
		{ FIELD_SRCLINE, FIELD_IP },
	};
	field_set added = choices->of_kind[kind_of(attr)].added;
	field_set chosen = chosen_fields(choices, kind_of(attr), true);

	for (size_t i = 0; i < COUNT_OF(needs); i++) {
		if (added >> needs[i].field & 1 && !(chosen >> needs[i].usual & 1) &&
		    !(chosen & needs[i].others)) {
			note(notes, NOTE_WARNING,
			     "the field '%s' shows nothing by itself; add '%s'",
			     fields[needs[i].field].name, fields[needs[i].usual].name);
			return true;
		}
	}
	return false;
}

struct perch_error *field_choices_check(const struct field_choices *choices,
					const struct recording *recording,
					const struct notes *notes)
{
	for (size_t field = 0; field < COUNT_OF(fields); field++)
		TRY(check_recorded(choices, field, recording, notes));
	vec_for_each(event, &recording->events)
		if (warn_of_lone_field(choices, &(*event)->attr, notes))
			break;
	return NULL;
}
