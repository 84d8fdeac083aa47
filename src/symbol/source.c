/* symbol/source.c: an address's inline frames and lines, from only the unit that it is in. */
#include "base/lock.h"
#include "base/radix_sort.h"
#include "symbol/source_units.h"

/* A function is inlined in many places, and demangled once for each unit. */
static struct perch_error *name_scope(struct dso *dso, struct source_unit *unit,
				      struct dwarf_scope *scope)
{
	const char *name;

	if (scope->is_named)
		return NULL;
	TRY(dwarf_function_name(scope->entry, &name));
	if (name && !*name)
		source_mention_damage(dso);
	if (name) {
		struct map_entry *known = NEED(map_entry(&unit->shown_names, (uintptr_t)name));

		scope->name = known->pointer;
		if (!scope->name)
			TRY(dso_shown_name(dso, &unit->arena, name, &scope->name));
		known->pointer = (void *)scope->name;
	}
	scope->is_named = true;
	return NULL;
}

/* Each scope is at the line from which the one inside it was called. */
static struct perch_error *list_locations(struct dso *dso, const struct spot *spot,
					  struct source_locations *locations)
{
	struct source_unit *unit = spot->unit;
	struct dwarf_scope *scope = spot->scope;
	uint64_t file = spot->row ? (uint64_t)spot->row->file : UINT64_MAX;
	uint64_t line = spot->row ? spot->row->line : 0;
	size_t count = 1;

	for (const struct dwarf_scope *inner = scope; inner && inner->distance;
	     inner -= inner->distance)
		count++;

	struct source_location *items =
		NEED(arena_new(&unit->arena, struct source_location, count));
	for (size_t i = 0; i < count; i++) {
		TRY(line_table_path(&unit->lines, file, &unit->arena, &items[i].file));
		items[i].line = line;
		if (!scope)
			break;
		TRY(name_scope(dso, unit, scope));
		items[i].function = scope->name;
		if (!dwarf_entry_number(&scope->entry, DW_AT_call_file, &file))
			file = UINT64_MAX;
		if (!dwarf_entry_number(&scope->entry, DW_AT_call_line, &line))
			line = 0;
		scope -= scope->distance;
	}
	*locations = (struct source_locations){ items, count };
	return NULL;
}

struct perch_error *source_find(struct dso *dso, uint64_t offset,
				struct source_locations *locations)
{
	struct spot spot = {};

	TRY(go_source_find(dso, offset, locations));
	if (!locations->count)
		TRY(source_find_spot(dso, offset, &spot));
	if (!spot.unit)
		return NULL;
	HOLD(&spot.unit->lock);

	TRY(list_locations(dso, &spot, locations));
	return vec_push(&spot.unit->answers, (struct answer){ offset, *locations });
}

struct perch_error *source_list_answers(struct dso *dso, answers *all)
{
	vec_for_each(answer, &dso->state->go.answers)
		TRY(vec_push(all, *answer));
	if (!dso->state->has_source)
		return vec_radix_sort(all, offset);
	vec_for_each(unit, &dso->state->source->units) {
		HOLD(&unit->lock);

		vec_for_each(answer, &unit->answers)
			TRY(vec_push(all, *answer));
	}
	return vec_radix_sort(all, offset);
}

struct perch_error *source_find_callee(struct dso *dso, uint64_t offset, const char **name)
{
	struct spot spot = {};
	struct dwarf_entry callee;
	uint64_t language = 0;

	*name = NULL;
	TRY(source_find_spot(dso, offset, &spot));
	if (!spot.scope)
		return NULL;
	HOLD(&spot.unit->lock);

	dwarf_entry_number(&spot.unit->scopes.unit->root, DW_AT_language, &language);
	/* rustc merges functions before it describes the calls, which then all name one of them. */
	if (language == DW_LANG_Rust)
		return NULL;
	TRY(scopes_find_callee(&spot.unit->scopes, spot.scope, spot.address + 1, &callee));
	return dwarf_function_name(callee, name);
}
