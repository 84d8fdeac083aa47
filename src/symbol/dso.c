/* symbol/dso.c: one dso's lookups, each of which loads what it needs on first use. */
#include "base/lock.h"
#include "symbol/folded.h"
#include "symbol/state.h"

static struct perch_error *load_symbols(struct dso *dso)
{
	switch (dso->key.kind) {
	case DSO_KERNEL:
		return kernel_load(dso);
	case DSO_MODULE:
		return module_load(dso);
	default:
		return file_symbols_load(dso);
	}
}

static struct perch_error *prefetch(void *dso)
{
	return load_symbols(dso);
}

struct perch_error *dso_prefetch(struct dso *dso)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	if (state->is_loaded || state->jit || state->stored.table.entries.count)
		return NULL;
	/* If no thread can start, the first lookup does the work. */
	AUTO(error_release)
	struct perch_error *no_thread = job_start(&state->prefetch, prefetch, dso);
	state->is_loaded = !no_thread;
	return NULL;
}

bool dso_is_loading(struct dso *dso)
{
	HOLD(&dso->state->lock);

	return job_is_busy(&dso->state->prefetch);
}

struct perch_error *dso_add_symbol(struct dso *dso, const struct symbol *symbol)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);
	struct symbol *copy = NEED(arena_copy(&state->added_arena, symbol, sizeof(*symbol)));

	copy->name = NEED(arena_strdup(&state->added_arena, symbol->name));
	return vec_push(&state->added, copy);
}

static const struct symbol *find_added(const struct dso_state *state, uint64_t offset)
{
	for (size_t i = state->added.count; i--;)
		if (offset - state->added.items[i]->start < state->added.items[i]->size)
			return state->added.items[i];
	return NULL;
}

/* @start is where @entry of @table is, as an offset into the dso. */
static struct perch_error *symbol_of(struct dso *dso, const struct table *table,
				     const struct table_entry *entry, uint64_t start,
				     const struct symbol **symbol)
{
	struct dso_state *state = dso->state;
	struct map_entry *known = NEED(map_entry(&state->shown, (uintptr_t)entry));

	if (!known->pointer) {
		struct shown_symbol *made = NEED(arena_new(&state->arena, struct shown_symbol, 1));
		const char *name = entry->name;

		if (dso->key.kind == DSO_FILE)
			TRY(folded_name(dso, table, entry, &name));
		state->has_folded_code |= name != entry->name;
		TRY(dso_cut_name(dso, &name));
		made->entry = (struct table_entry){ .start = start,
						    .name = name,
						    .size = entry->size,
						    .rank = entry->rank,
						    .is_stub = entry->is_stub };
		TRY(dso_shown_name(dso, name, &name));
		if (entry->is_stub)
			name = NEED(arena_printf(&state->arena, "%s@plt", name));
		made->symbol = (struct symbol){ .name = name,
						.start = start,
						.size = entry->size,
						.is_label = !(entry->rank & RANK_TYPED) };
		known->pointer = made;
	}
	*symbol = &((struct shown_symbol *)known->pointer)->symbol;
	return NULL;
}

/* Once a file has changed, any other reason that was found may be untrue. */
static void blame_any_change(const struct dso_state *state, const char **why)
{
	const struct elf_file *files[] = { state->files.binary, state->files.separate };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] && files[i]->image->is_lost)
			*why = "its file changed while it was in use; "
			       "remove it before copying another there";
}

static struct perch_error *find_symbol(struct dso *dso, uint64_t offset,
				       const struct symbol **symbol)
{
	struct dso_state *state = dso->state;

	*symbol = find_added(state, offset);
	if (*symbol)
		return NULL;
	if (state->jit)
		return jit_symbol(dso, offset, symbol);
	const struct table_entry *entry = table_find(&state->stored.table, offset);
	if (entry)
		return symbol_of(dso, &state->stored.table, entry, entry->start, symbol);
	TRY(dso_load_once(dso, load_symbols));

	uint64_t address = offset + state->shift;
	if (!state->table ||
	    (!dso_is_in_kernel(dso) && !elf_file_address_of(located_layout(dso), offset, &address)))
		return NULL;
	entry = table_find(state->table, address);
	if (!entry || (dso_is_in_kernel(dso) && !kernel_owns(dso, entry)))
		return NULL;
	return symbol_of(dso, state->table, entry, offset - (address - entry->start), symbol);
}

struct perch_error *dso_symbol(struct dso *dso, uint64_t offset, const struct symbol **symbol)
{
	HOLD(&dso->state->lock);

	TRY(find_symbol(dso, offset, symbol));
	dso->state->has_misses |= !*symbol;
	if (!*symbol)
		blame_any_change(dso->state, &dso->state->why_nameless);
	return NULL;
}

/* The lines and inlined calls of folded code are those of any one of its functions. */
static struct perch_error *check_folding(struct dso *dso, uint64_t offset, bool *is_folded)
{
	const struct symbol *symbol = NULL;

	if (dso->key.kind == DSO_FILE)
		TRY(find_symbol(dso, offset, &symbol));
	*is_folded = symbol && is_folded_name(symbol->name);
	if (*is_folded && !dso->state->why_no_lines)
		dso->state->why_no_lines =
			"identical functions were folded into one, which has no lines of its own; "
			"build with -fno-ipa-icf, and link without --icf";
	return NULL;
}

struct perch_error *dso_source(struct dso *dso, uint64_t offset, struct source_locations *locations)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	bool is_folded;

	*locations = (struct source_locations){};
	if (state->jit)
		return jit_source(dso, offset, locations);
	TRY(job_wait(&state->prefetch));
	TRY(check_folding(dso, offset, &is_folded));
	if (is_folded)
		return NULL;
	TRY(stored_find_lines(dso, offset, locations));
	if (locations->count)
		return NULL;
	TRY(source_find(dso, offset, locations));
	if (!locations->count)
		blame_any_change(state, &state->why_no_lines);
	return locations->count ? vec_push(&state->answers, (struct answer){ offset, *locations })
				: NULL;
}

const char *dso_why_nameless(const struct dso *dso)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	error_free(job_wait(&state->prefetch));
	/* With no file to look in now, what the recorder found is the better reason. */
	if (state->stored.why_nameless && !state->table)
		return state->stored.why_nameless;
	return state->why_nameless ?: state->files.why_no_binary ?: "it has no symbols";
}

const char *dso_why_no_lines(const struct dso *dso)
{
	HOLD(&dso->state->lock);

	return dso->state->why_no_lines;
}
