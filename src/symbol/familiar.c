#include "symbol/familiar.h"

#include <ctype.h>

#include "base/text.h"
#include "elf/limits.h"
#include "symbol/demangle.h"
#include "symbol/state.h"

/* glibc calls its exported functions by hidden aliases with this prefix, to bypass the PLT. */
#define INTERNAL_PREFIX "__GI_"

enum {
	MOST_COMPARED = 32 /* more names for one address are folded functions, not aliases */
};

struct candidate {
	const struct table_entry *entry;
	const char *name; /* without the prefix */
	size_t length;	  /* without the version */
	size_t underscores;
	bool is_public;
	bool is_implemented; /* as free is by __libc_free, while the obsolete cfree is by none */
};

static const char *without_prefix(const char *name)
{
	const char *rest = text_after(name, INTERNAL_PREFIX);

	return rest && *rest ? rest : name;
}

/* Of what precedes "@VERSION" or "@@VERSION". Other uses of '@' are part of the name. */
static size_t length_before_version(const char *name)
{
	size_t length = strnlen(name, LONGEST_NAME);
	const char *at = memchr(name, '@', length), *end = name + length;

	if (!at || at == name || text_equals(at, "@plt"))
		return length;
	const char *version = at + 1 + (at[1] == '@');

	if (!isalpha((uint8_t)*version))
		return length;
	while (version < end && (isalnum((uint8_t)*version) || strchr("_.", *version)))
		version++;
	return version == end ? (size_t)(at - name) : length;
}

static struct candidate candidate_of(const struct table_entry *entry)
{
	const char *name = without_prefix(entry->name);
	size_t length = length_before_version(name);
	bool is_local = entry->rank & RANK_NOT_WEAK && !(entry->rank & RANK_GLOBAL);
	bool is_old_version = name[length] == '@' && name[length + 1] != '@';

	/* An old version may be any code: memcpy@GLIBC_2.2.5 is __memmove_sse2_unaligned. */
	return (struct candidate){ .entry = entry,
				   .name = name,
				   .length = length,
				   .underscores = is_old_version ? SIZE_MAX : strspn(name, "_"),
				   .is_public = !is_local && !is_old_version };
}

static bool implements(const struct candidate *inner, const struct candidate *outer)
{
	if (inner->name[0] != '_' || inner->length <= outer->length)
		return false;
	const char *tail = inner->name + inner->length - outer->length;

	return tail[-1] == '_' && memcmp(tail, outer->name, outer->length) == 0;
}

static bool is_more_familiar(const struct candidate *a, const struct candidate *b)
{
	int order = COMPARE(a->is_public, b->is_public) ?: COMPARE(b->underscores, a->underscores);

	if (order || !a->is_public)
		return order > 0;
	return (COMPARE(a->is_implemented, b->is_implemented)
			?: COMPARE(a->entry->rank, b->entry->rank)
			?: COMPARE(b->length, a->length)
			?: memcmp(b->name, a->name, a->length)) > 0;
}

const struct table_entry *familiar_alias(const struct table *table, const struct table_entry *entry)
{
	const struct table_entry *end, *first = table_aliases(table, entry, &end);
	struct candidate all[MOST_COMPARED];
	size_t count = 0, best = 0;

	if (end - first == 1 || end - first > MOST_COMPARED || entry->is_stub ||
	    !(entry->rank & RANK_TYPED) || is_mangled(entry->name))
		return entry;
	all[count++] = candidate_of(entry);
	for (const struct table_entry *alias = first; alias < end; alias++) {
		if (alias->is_familiar)
			return alias;
		if (alias != entry && alias->size == entry->size && alias->rank & RANK_TYPED &&
		    !is_mangled(alias->name))
			all[count++] = candidate_of(alias);
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < count; k++)
			all[i].is_implemented |= implements(&all[k], &all[i]);
		if (is_more_familiar(&all[i], &all[best]))
			best = i;
	}
	return all[best].entry;
}

static bool keeps_names(const struct dso *dso)
{
	return dso->key.kind != DSO_FILE || dso->state->symbols->options.keep_mangled;
}

struct perch_error *familiar_name(struct dso *dso, struct arena *arena, const char *name,
				  const char *exact, const char **shown)
{
	name = without_prefix(name);
	size_t length = length_before_version(name);

	if (keeps_names(dso) || (name == exact && !name[length]))
		return NULL;
	return dso_shown_name(dso, arena, NEED(arena_strndup(arena, name, length)), shown);
}

/* DWARF has only the internal name. The function's own copy has the symbols of all its aliases. */
static struct perch_error *name_inlined(struct dso *dso, const char *exact, const char **name)
{
	struct dso_state *state = dso->state;
	struct map_entry *known =
		NEED(map_entry(&state->inlined_names, hash_bytes(exact, strlen(exact))));

	*name = known->pointer;
	if (*name)
		return NULL;
	const struct table *table = state->table ?: &state->stored.table;
	const struct table_entry *entry = table_find_name(table, exact);

	TRY(familiar_name(dso, &state->arena, entry ? familiar_alias(table, entry)->name : exact,
			  NULL, name));
	known->pointer = (void *)*name;
	return NULL;
}

static bool is_internal(const struct source_location *location)
{
	return location->function && text_after(location->function, INTERNAL_PREFIX);
}

bool familiar_locations_differ(const struct dso *dso, const struct source_locations *locations)
{
	for (size_t i = 0; i + 1 < locations->count; i++) /* the last is not inlined */
		if (is_internal(&locations->items[i]))
			return !keeps_names(dso);
	return false;
}

struct perch_error *familiar_locations(struct dso *dso, struct source_locations *locations)
{
	/* The originals are kept for symbols_store(). */
	struct source_location *items = NEED(arena_copy(&dso->state->arena, locations->items,
							locations->count * sizeof(*items)));

	for (size_t i = 0; i < locations->count; i++) {
		if (!is_internal(&items[i]))
			continue;
		items[i].exact_function = items[i].function;
		TRY(name_inlined(dso, items[i].exact_function, &items[i].function));
	}
	locations->items = items;
	return NULL;
}
