#include "symbol/folded.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "elf/limits.h"
#include "symbol/demangle.h"
#include "symbol/state.h"
#include "symbol/stem.h"

enum {
	MOST_SHOWN = 3
};

struct member {
	char *name;  /* without a clone's suffix or a version */
	char *plain; /* NULL unless it is mangled */
	bool is_static;
};

typedef VEC(struct member) members;

static void members_release(members *all)
{
	vec_for_each(member, all) {
		free(member->name);
		free(member->plain);
	}
	vec_release(all);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	const char *x = a->plain ?: a->name, *y = b->plain ?: b->name;

	return COMPARE(strlen(x), strlen(y)) ?: strcmp(x, y);
}

/* As __libc_malloc is of malloc, and the C2 constructor of C1, which is spelled the same. */
static bool is_alias(const struct member *longer, const struct member *shorter)
{
	if (longer->plain || shorter->plain)
		return compare_members(longer, shorter) == 0;
	if (text_equals(longer->name, shorter->name))
		return true;
	if (longer->name[0] != '_' || (longer->is_static && shorter->is_static))
		return false;
	const char *core = shorter->name + strspn(shorter->name, "_");
	bool is_reserved = longer->name[1] == '_' || isupper((uint8_t)longer->name[1]);

	return is_reserved ? strstr(longer->name, core) != NULL
			   : text_equals(longer->name + 1, core);
}

static size_t function_length(const char *name)
{
	return MIN(symbol_stem_length(name), strcspn(name, "@"));
}

bool folded_includes(const struct table *table, const struct table_entry *entry,
		     const char *mangled)
{
	const struct table_entry *end;

	for (entry = table_aliases(table, entry, &end); entry < end; entry++)
		if (text_after(entry->name, mangled) &&
		    function_length(entry->name) == strlen(mangled))
			return true;
	return false;
}

static struct perch_error *gather(const struct table *table, const struct table_entry *chosen,
				  members *all)
{
	const struct table_entry *end, *first = table_aliases(table, chosen, &end);
	bool has_c_function = false;

	for (const struct table_entry *entry = first; entry < end; entry++)
		has_c_function |= entry->folding >= MAY_BE_FOLDED && !is_mangled(entry->name);
	for (const struct table_entry *entry = first; end - first > 1 && entry < end; entry++) {
		if (entry->size != chosen->size ||
		    entry->folding < (has_c_function ? FOLDED_WITH_STATIC : MAY_BE_FOLDED) ||
		    strnlen(entry->name, LONGEST_NAME) == LONGEST_NAME)
			continue;
		TRY(vec_push(all, (struct member){}));
		struct member *member = &all->items[all->count - 1];

		member->name = NEED(strndup(entry->name, function_length(entry->name)));
		member->is_static = entry->folding == STATIC_FUNCTION;
	}
	return NULL;
}

static bool has_one_name(const members *all)
{
	vec_for_each(member, all)
		if (!text_equals(member->name, all->items->name))
			return false;
	return true;
}

/*
 * Counts the members of the sorted @all whose names are not aliases, and puts the first in @shown.
 */
static size_t pick(const members *all, const struct member *shown[MOST_SHOWN])
{
	size_t count = 0;

	vec_for_each(member, all) {
		bool is_new = !count || !is_alias(member, member - 1);

		for (size_t i = 0; i < MIN(count, MOST_SHOWN); i++)
			is_new &= !is_alias(member, shown[i]);
		if (is_new && count++ < MOST_SHOWN)
			shown[count - 1] = member;
	}
	return count;
}

/* A folded function keeps its definition in the debug information; an alias never had one. */
static struct perch_error *check_definitions(struct dso *dso, uint64_t address, const members *all,
					     bool *has_one_body)
{
	const char *first = NULL;

	vec_for_each(member, all) {
		enum dwarf_definition definition = DEFINITION_UNKNOWN;

		if (!member->plain)
			TRY(source_find_definition(dso, address, member->name, &definition));
		if (definition == DEFINITION_UNKNOWN)
			return NULL;
		if (definition == DEFINITION_FOUND && first && !text_equals(first, member->name))
			return NULL;
		if (definition == DEFINITION_FOUND)
			first = member->name;
	}
	*has_one_body = first;
	return NULL;
}

struct perch_error *folded_name(struct dso *dso, const struct table *table,
				const struct table_entry *entry, char **name)
{
	AUTO(members_release) members all = {};
	const struct member *shown[MOST_SHOWN];

	TRY(gather(table, entry, &all));
	if (has_one_name(&all)) /* .dynsym repeats .symtab */
		return NULL;
	vec_for_each(member, &all)
		TRY(demangle_or_fail(member->name, &member->plain));
	vec_sort(&all, compare_members);
	size_t count = pick(&all, shown);
	bool has_one_body = false;

	if (count >= 2)
		TRY(check_definitions(dso, entry->start, &all, &has_one_body));
	if (count < 2 || has_one_body)
		return NULL;
	char more[40] = "";

	if (count > MOST_SHOWN)
		snprintf(more, sizeof(more), FOLDED_SEPARATOR "%zu more", count - MOST_SHOWN);
	char *joined;

	NEED(asprintf(&joined, "%s" FOLDED_SEPARATOR "%s%s%s%s" FOLDED_MARK, shown[0]->name,
		      shown[1]->name, count > 2 ? FOLDED_SEPARATOR : "",
		      count > 2 ? shown[2]->name : "", more) >= 0);
	*name = joined;
	return NULL;
}
