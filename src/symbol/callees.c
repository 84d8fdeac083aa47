#include "symbol/callees.h"

#include "base/lock.h"
#include "symbol/elf_symbols.h"
#include "symbol/folded.h"
#include "symbol/state.h"

/* NULL unless @address is in folded code whose name was handed out. */
static const struct symbol *shown_as_folded(struct dso *dso, uint64_t address)
{
	const struct shown_symbol *shown = shown_find(dso, table_find(dso->state->table, address));

	return shown && is_folded_name(shown->entry.name) ? &shown->symbol : NULL;
}

struct perch_error *callees_add(struct dso *dso, uint64_t offset, const struct symbol *code,
				const char *mangled)
{
	struct dso_state *state = dso->state;
	struct map_entry *function =
		NEED(map_entry(&state->callee_symbols,
			       hash_mix(hash_bytes(mangled, strlen(mangled)), code->start)));

	if (!function->pointer) {
		struct shown_symbol *made = NEED(arena_new(&state->arena, struct shown_symbol, 1));

		*made = (struct shown_symbol){
			*code, { .start = code->start, .name = mangled, .size = code->size }
		};
		TRY(dso_shown_name(dso, &state->arena, mangled, &made->symbol.name));
		function->pointer = made;
	}
	NEED(map_entry(&state->callees, offset))->pointer = function->pointer;
	return NULL;
}

struct perch_error *dso_study_call(struct dso *dso, uint64_t offset)
{
	struct dso_state *state = dso->state;
	const char *called;
	uint64_t address;

	/* A call that is itself in folded code could belong to any of its functions. */
	if (!state->has_folded_code || !state->is_settled || !state->files.binary ||
	    !elf_file_address_of(state->files.binary, offset, &address) ||
	    shown_as_folded(dso, address))
		return NULL;
	uint64_t target = elf_branch_target(state->files.binary, address + 1, FLOW_CALL);
	const struct symbol *code = shown_as_folded(dso, target);

	if (!code)
		return NULL;
	TRY(source_find_callee(dso, offset, &called));
	if (!called || !folded_includes(state->table, table_find(state->table, target), called))
		return NULL;
	HOLD(&state->lock);

	return callees_add(dso, offset, code, called);
}

bool dso_knows_callees(struct dso *dso)
{
	HOLD(&dso->state->lock);

	return dso->state->callees.entries.count;
}

const struct symbol *dso_callee(struct dso *dso, uint64_t offset)
{
	HOLD(&dso->state->lock);
	const struct shown_symbol *callee = map_pointer(&dso->state->callees, offset);

	return callee ? &callee->symbol : NULL;
}
