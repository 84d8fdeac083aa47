#include "event/resolve.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "event/lookup.h"
#include "event/modifiers.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "event/unknown.h"

struct event_resolver {
	struct event_list *list;
	struct pmu_set *set;
	const char *text;
	const struct event_syntax *syntax;

	definition_list definitions;
	struct event_terms terms; /* less the one that names an event */
	struct event_token modifiers;
	bool names_pmu;
};

static void event_resolver_release(struct event_resolver *r)
{
	vec_release(&r->definitions);
}

void resolved_list_release(resolved_list *resolved)
{
	vec_for_each(each, resolved)
		vec_release(&each->event.cpus);
	vec_release(resolved);
}

static struct perch_error *at(const struct event_resolver *r, struct event_token token,
			      struct perch_error *error)
{
	return syntax_point(error, r->text, token.at);
}

static struct perch_error *parse_access(const struct event_resolver *r, uint32_t *type)
{
	struct event_token access = r->syntax->access;

	*type = access.text ? 0 : HW_BREAKPOINT_RW;
	for (size_t i = 0; access.text && access.text[i]; i++) {
		char letter = access.text[i];
		uint32_t bit = letter == 'r'   ? HW_BREAKPOINT_R
			       : letter == 'w' ? HW_BREAKPOINT_W
			       : letter == 'x' ? HW_BREAKPOINT_X
					       : 0;

		if (!bit || *type & bit || (*type && (*type | bit) & HW_BREAKPOINT_X))
			return syntax_point(error_new("modifiers go after another ':'",
						      "a breakpoint's access is r, w, rw or x"),
					    r->text, access.at + i);
		*type |= bit;
	}
	return NULL;
}

/* What the kernel wants as the length of a breakpoint on code. */
static uint64_t instruction_length(void)
{
#ifdef __aarch64__
	return HW_BREAKPOINT_LEN_4;
#else
	return sizeof(long);
#endif
}

static struct perch_error *set_breakpoint(const struct event_resolver *r, struct attr *attr)
{
	struct event_token address = r->syntax->address, length = r->syntax->length;

	if (!text_to_u64(address.text, &attr->config1))
		return at(r, address,
			  error_new("write it like mem:0x404040", "'%s' is not an address",
				    address.text));
	TRY(parse_access(r, &attr->bp_type));
	attr->config2 =
		attr->bp_type == HW_BREAKPOINT_X ? instruction_length() : HW_BREAKPOINT_LEN_4;
	if (length.text && (!text_to_u64(length.text, &attr->config2) || !attr->config2))
		return at(r, length,
			  error_new("most CPUs take 1, 2, 4 or 8", "'%s' is not a length in bytes",
				    length.text));
	return NULL;
}

static struct perch_error *find_breakpoint(struct event_resolver *r)
{
	struct definition breakpoint = { .is_generic = true };

	TRY(pmu_find(r->set, "breakpoint", &breakpoint.pmu));
	return vec_push(&r->definitions, breakpoint);
}

static struct perch_error *find_named(struct event_resolver *r, const pmu_list *pmus,
				      struct event_token name)
{
	struct perch_error *error = lookup_name(r->set, pmus, name.text, &r->definitions);

	return syntax_error_is_in_text(error) ? at(r, name, error) : error;
}

static struct perch_error *find_tracepoints(struct event_resolver *r, bool may_mount)
{
	TRY(tracefs_find(r->set, may_mount, r->list->notes));
	return tracepoint_find(r->set, r->syntax->name.text, r->syntax->suffix.text,
			       &r->definitions);
}

/* NAME:SUFFIX is a tracepoint, or an event with modifiers. The likelier is tried first. */
static struct perch_error *find_suffixed(struct event_resolver *r)
{
	const struct event_syntax *syntax = r->syntax;
	bool may_be_modifiers = !syntax->modifiers.text && !syntax->term_text.text &&
				!name_is_glob(syntax->name.text);
	bool looks_like_modifiers = may_be_modifiers && modifiers_are_letters(syntax->suffix.text);
	AUTO(error_release) struct perch_error *no_tracefs = NULL;

	if (!looks_like_modifiers && !lookup_is_software(syntax->name.text))
		no_tracefs = find_tracepoints(r, true);
	if (r->definitions.count || (no_tracefs && no_tracefs->os_code == ENOMEM))
		return TAKE(no_tracefs);
	if (may_be_modifiers)
		TRY(find_named(r, NULL, syntax->name));
	if (r->definitions.count) {
		r->modifiers = syntax->suffix;
		return NULL;
	}
	if (looks_like_modifiers) {
		TRY(error_pass_over(find_tracepoints(r, false)));
		return r->definitions.count ? NULL
					    : at(r, syntax->name,
						 unknown_event(r->set, NULL, syntax->name.text));
	}
	return TAKE(no_tracefs)
		       ?: at(r, syntax->name,
			     unknown_tracepoint(r->set, syntax->name.text, syntax->suffix.text));
}

/* The event that a term names, as in PMU/NAME/ and PMU/event=NAME/; otherwise an absent token. */
static struct perch_error *event_named_by(struct event_resolver *r, const pmu_list *pmus,
					  const struct event_term *term, struct event_token *name)
{
	*name = (struct event_token){};
	if (term->value.text) {
		if (strcasecmp(term->name.text, "event") == 0 &&
		    (isalpha((uint8_t)term->value.text[0]) || term->value.text[0] == '_'))
			*name = term->value;
		return NULL;
	}
	if (term_is_common(term->name.text))
		return NULL;
	vec_for_each(pmu, pmus) {
		struct pmu_format format;

		TRY(pmu_format(r->set, *pmu, term->name.text, &format));
		if (format.mask)
			return NULL;
	}
	*name = term->name;
	return NULL;
}

static struct perch_error *find_on_pmus(struct event_resolver *r, const pmu_list *pmus)
{
	struct event_terms given = r->terms;
	struct event_token name = {};

	r->names_pmu = true;
	r->terms = (struct event_terms){ .items = NEED(arena_new(&r->list->arena, struct event_term,
								 given.count + 1)) };
	for (size_t i = 0; i < given.count; i++) {
		struct event_token named = {};

		if (!name.text)
			TRY(event_named_by(r, pmus, &given.items[i], &named));
		if (named.text)
			name = named;
		else
			r->terms.items[r->terms.count++] = given.items[i];
	}
	if (!name.text) {
		vec_for_each(pmu, pmus)
			TRY(vec_push(&r->definitions, (struct definition){ .pmu = *pmu }));
		return NULL;
	}
	TRY(find_named(r, pmus, name));
	return r->definitions.count ? NULL : at(r, name, unknown_event(r->set, pmus, name.text));
}

static struct perch_error *find_definitions(struct event_resolver *r)
{
	const struct event_syntax *syntax = r->syntax;
	AUTO(vec_release) pmu_list pmus = {};

	if (syntax->address.text)
		return find_breakpoint(r);
	if (syntax->suffix.text)
		return find_suffixed(r);
	if (syntax->term_text.text && !lookup_is_software(syntax->name.text))
		TRY(pmu_find_matching(r->set, syntax->name.text, &pmus));
	if (pmus.count)
		return find_on_pmus(r, &pmus);
	TRY(find_named(r, NULL, syntax->name));
	if (r->definitions.count)
		return NULL;
	return at(r, syntax->name,
		  syntax->term_text.text ? unknown_pmu(r->set, syntax->name.text)
					 : unknown_event(r->set, NULL, syntax->name.text));
}

static bool is_hybrid(const struct event_resolver *r, const struct pmu *pmu)
{
	return pmu && pmu->is_core && r->set->cores.count > 1;
}

static struct perch_error *give_names(const struct event_resolver *r, const struct pmu *pmu,
				      struct event *event)
{
	const struct event_syntax *syntax = r->syntax;
	const char *terms = syntax->term_text.text ?: "";
	const char *name = r->names_pmu ? "" : syntax->name.text;
	struct arena *arena = &r->list->arena;

	event->text = syntax->text;
	if (event->name) {
		event->name_on_pmu = NEED(arena_printf(arena, "%s/%s/", event->pmu, event->name));
	} else if (event->tracepoint || syntax->address.text) {
		event->name = event->name_on_pmu = event->tracepoint ?: syntax->text;
	} else {
		event->name_on_pmu = NEED(arena_printf(arena, "%s/%s%s%s/%s", event->pmu, name,
						       *name && *terms ? "," : "", terms,
						       r->modifiers.text ?: ""));
		event->name = is_hybrid(r, pmu) ? event->name_on_pmu : syntax->text;
	}
	return NULL;
}

static struct perch_error *add_event(const struct event_resolver *r,
				     const struct definition *definition, size_t first,
				     resolved_list *out)
{
	TRY(vec_push(out,
		     (struct resolved){ .pmu = definition->pmu,
					.modifiers = r->modifiers,
					.origin = definition->tracepoint ? out->count : first }));
	struct event *event = &out->items[out->count - 1].event;

	TRY(terms_encode(r->set, definition, r->terms, r->text, event));
	if (r->syntax->address.text)
		TRY(set_breakpoint(r, &event->attr));
	TRY(give_names(r, definition->pmu, event));
	if (!event->cpus.count && (event->is_cpu_wide || is_hybrid(r, definition->pmu))) {
		/* Its CPUs are offline or were not asked for, and an empty list would mean any. */
		vec_release(&event->cpus);
		out->count--;
	}
	return NULL;
}

struct perch_error *resolve_event(struct event_list *list, const char *text,
				  const struct event_syntax *syntax, resolved_list *out)
{
	AUTO(event_resolver_release)
	struct event_resolver r = { .list = list,
				    .text = text,
				    .syntax = syntax,
				    .terms = syntax->terms,
				    .modifiers = syntax->modifiers };
	size_t first = out->count;

	r.set = NEED(pmu_set_of(list));
	TRY(find_definitions(&r));
	vec_for_each(definition, &r.definitions)
		TRY(add_event(&r, definition, first, out));
	if (out->count == first)
		return error_new(NULL, "'%s' has no CPU to count on", syntax->text);
	return NULL;
}
