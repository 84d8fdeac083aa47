/* symbol/source_definitions.c: which C functions the debug information defines. */
#include "base/lock.h"
#include "symbol/source_units.h"

/* @defined has each name for its own unit, and for NULL. */
static uint64_t key_of(const char *name, const struct dwarf_unit *unit)
{
	return hash_mix(hash_bytes(name, strlen(name)), (uintptr_t)unit);
}

static struct perch_error *add_function(struct dwarf_source *source, struct dwarf_entry entry)
{
	const struct dwarf_unit *unit = entry.unit;
	const char *name;

	TRY(dwarf_function_name(entry, &name));
	for (int hops = 0; name && entry.layout && hops <= MOST_ORIGINS; hops++) {
		/* clang's -g1 has only the functions that inlining needs, and no line for them. */
		if (dwarf_entry_has(&entry, DW_AT_decl_line)) {
			NEED(map_entry(&source->defined, key_of(name, unit)));
			NEED(map_entry(&source->defined, key_of(name, NULL)));
			break;
		}
		TRY(dwarf_entry_go_to_origin(&entry));
	}
	return NULL;
}

static struct perch_error *list_functions(struct dwarf_source *source,
					  const struct dwarf_unit *unit)
{
	TRY(dwarf_unit_fetch(unit));
	struct dwarf_walk walk = dwarf_walk_into(&unit->root);

	for (struct dwarf_entry entry; dwarf_walk_next(&walk, &entry);
	     dwarf_walk_skip(&walk, &entry))
		/* LTO's entries with an origin repeat those of the units that were compiled. */
		if (entry.layout->tag == DW_TAG_subprogram &&
		    !dwarf_entry_has(&entry, DW_AT_declaration) &&
		    !dwarf_entry_has(&entry, DW_AT_abstract_origin))
			TRY(add_function(source, entry));
	return NULL;
}

/* A compiler folds within a unit, so the others are read only if @home lacks the name. */
static struct perch_error *find_from(struct dso *dso, struct source_unit *home, const char *name,
				     enum dwarf_definition *definition)
{
	struct dwarf_source *source = dso->state->source;
	HOLD(&dso->state->lock);

	if (!home->is_listed)
		TRY(list_functions(source, home->dwarf));
	home->is_listed = true;
	if (map_find(&source->defined, key_of(name, home->dwarf))) {
		*definition = DEFINITION_FOUND;
		return NULL;
	}
	for (size_t i = 0; !source->is_all_listed && i < source->file.units.count; i++) {
		source->omits_functions |= source_split_name(source->file.units.items[i]) != NULL;
		TRY(list_functions(source, source->file.units.items[i]));
	}
	source->is_all_listed = true;
	if (!source->omits_functions)
		*definition = map_find(&source->defined, key_of(name, NULL)) ? DEFINITION_FOUND
									     : DEFINITION_NONE;
	return NULL;
}

static bool has_dwarf(struct dso *dso)
{
	HOLD(&dso->state->lock);
	struct elf_file *file = located_dwarf(dso);

	return file && elf_file_has_section(file, ".debug_info");
}

struct perch_error *source_find_definition(struct dso *dso, uint64_t address, const char *name,
					   enum dwarf_definition *definition)
{
	*definition = DEFINITION_UNKNOWN;
	if (!has_dwarf(dso))
		return NULL;
	TRY(source_open(dso));
	struct dwarf_source *source = dso->state->source;
	const struct range *range = ranges_find(&source->ranges, address);

	if (!range || source->lacks_shared)
		return NULL;
	struct source_unit *home = &source->units.items[range->item];

	return source_split_name(home->dwarf) ? NULL : find_from(dso, home, name, definition);
}
