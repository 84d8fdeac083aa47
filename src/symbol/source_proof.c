#include "symbol/source_proof.h"

#include "base/lock.h"
#include "base/text.h"
#include "symbol/source_units.h"

/* An entry of another unit numbers its files in another table, so the search ends there. */
static struct perch_error *find_definition(struct source_unit *unit, struct dwarf_entry entry,
					   const char *path, struct source_proof *proof)
{
	uint64_t file = UINT64_MAX, line = 0;
	const char *name = NULL, *defined_in;

	for (int hops = 0; hops < MOST_ORIGINS && entry.layout && entry.unit == unit->dwarf;
	     hops++) {
		if (file == UINT64_MAX)
			dwarf_entry_number(&entry, DW_AT_decl_file, &file);
		if (!line)
			dwarf_entry_number(&entry, DW_AT_decl_line, &line);
		name = name ?: dwarf_entry_text(&entry, DW_AT_name);
		TRY(dwarf_entry_go_to_origin(&entry));
	}
	TRY(line_table_path(&unit->lines, file, &unit->arena, &defined_in));
	if (name && defined_in && text_equals(defined_in, path)) {
		proof->function = name;
		proof->function_line = line;
	}
	return NULL;
}

struct perch_error *dso_source_proof(struct dso *dso, uint64_t offset, const char *path,
				     struct source_proof *proof)
{
	static const struct md5 none; /* assemblers fill in zeros where they were given none */
	struct dso_state *state = dso->state;
	struct spot spot = {};

	*proof = (struct source_proof){ .ran_by = state->symbols->options.ended_by };
	if (state->jit)
		return NULL;
	TRY(source_find_spot(dso, offset, &spot));
	if (!spot.unit)
		return NULL;
	HOLD(&spot.unit->lock);

	for (size_t i = 0; i < spot.unit->lines.files.count && !proof->md5; i++) {
		const uint8_t *md5 = spot.unit->lines.files.items[i].md5;
		const char *listed = NULL;

		if (md5 && memcmp(md5, &none, sizeof(none)) != 0)
			TRY(line_table_path(&spot.unit->lines, i, &spot.unit->arena, &listed));
		if (listed && text_equals(listed, path))
			proof->md5 = md5;
	}
	for (const struct dwarf_scope *scope = spot.scope; scope && !proof->function;
	     scope = scope->distance ? scope - scope->distance : NULL)
		TRY(find_definition(spot.unit, scope->entry, path, proof));
	return NULL;
}

struct perch_error *dso_source_column(struct dso *dso, uint64_t offset, uint32_t *column)
{
	struct spot spot = {};

	if (!dso->state->jit)
		TRY(source_find_spot(dso, offset, &spot));
	*column = spot.row ? spot.row->column : 0;
	return NULL;
}
