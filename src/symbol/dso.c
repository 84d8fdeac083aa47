/* symbol/dso.c: one dso's lookups, each of which loads what it needs on first use. */
#include "base/lock.h"
#include "symbol/familiar.h"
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
		TRY(file_symbols_load(dso));
		return dso->state->table ? shown_cover_own_table(dso) : NULL;
	}
}

static struct perch_error *prefetch(void *dso)
{
	TRY(load_symbols(dso));
	return kernel_read_ahead(dso);
}

static bool needs_loading(const struct dso_state *state)
{
	return !state->is_loaded && !state->jit && !state->stored.table.entries.count;
}

struct perch_error *dso_prefetch(struct dso *dso)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	if (!needs_loading(state))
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

/* Once a file has changed, any other reason that was found may be untrue. */
static void blame_any_change(struct dso_state *state, const char **why)
{
	HOLD(&state->lock);
	const struct elf_file *files[] = { state->files.binary, state->files.separate };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] && files[i]->image->is_lost)
			*why = "its file changed while it was in use; "
			       "remove it before copying another there";
}

/* A symbol, or else an entry of @table that is at offset @start, or else nothing. */
struct hit {
	const struct symbol *symbol;
	const struct table *table;
	const struct table_entry *entry;
	uint64_t start;
};

static bool find_stored(const struct dso_state *state, uint64_t offset, struct hit *hit)
{
	hit->table = &state->stored.table;
	hit->entry = table_find(hit->table, offset);
	hit->start = hit->entry ? hit->entry->start : 0;
	return hit->entry;
}

static struct perch_error *find_loaded(struct dso *dso, uint64_t offset, struct hit *hit)
{
	uint64_t address = offset + dso->state->shift;

	hit->table = dso->state->table;
	if (hit->table && dso_is_in_kernel(dso))
		TRY(kernel_find(dso, address, &hit->entry));
	else if (hit->table && elf_file_address_of(located_layout(dso), offset, &address))
		hit->entry = table_find(hit->table, address);
	hit->start = hit->entry ? offset - (address - hit->entry->start) : 0;
	return NULL;
}

static struct perch_error *find_under_lock(struct dso *dso, uint64_t offset, struct hit *hit)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	hit->symbol = find_added(state, offset);
	if (hit->symbol)
		return NULL;
	if (state->jit)
		return jit_symbol(dso, offset, &hit->symbol);
	if (find_stored(state, offset, hit))
		return NULL;
	TRY(dso_load_once(dso, load_symbols));
	state->is_settled = dso->key.kind == DSO_FILE && state->table;
	return find_loaded(dso, offset, hit);
}

static struct perch_error *find_symbol(struct dso *dso, uint64_t offset,
				       const struct symbol **symbol)
{
	struct hit hit = {};

	if (dso->key.kind != DSO_FILE || !find_stored(dso->state, offset, &hit))
		TRY((dso->state->is_settled ? find_loaded : find_under_lock)(dso, offset, &hit));
	*symbol = hit.symbol;
	return hit.entry ? shown_get(dso, hit.table, hit.entry, hit.start, symbol) : NULL;
}

struct perch_error *dso_symbol(struct dso *dso, uint64_t offset, const struct symbol **symbol)
{
	TRY(find_symbol(dso, offset, symbol));
	if (*symbol)
		return NULL;
	dso->state->has_misses = true;
	blame_any_change(dso->state, &dso->state->why_nameless);
	return NULL;
}

struct perch_error *dso_function(struct dso *dso, uint64_t offset, const struct symbol **function)
{
	TRY(dso_symbol(dso, offset, function));
	return *function ? NULL : unnamed_find(dso, offset, function);
}

/* The lines and inlined calls of folded code are those of any one of its functions. */
static struct perch_error *check_folding(struct dso *dso, uint64_t offset, bool *is_folded)
{
	const struct symbol *symbol = NULL;

	if (dso->key.kind == DSO_FILE)
		TRY(find_symbol(dso, offset, &symbol));
	*is_folded = symbol && is_folded_name(symbol->name);
	if (!*is_folded)
		return NULL;
	HOLD(&dso->state->lock);

	if (!dso->state->why_no_lines)
		dso->state->why_no_lines =
			"identical functions were folded into one, which has no lines of its own; "
			"build with -fno-ipa-icf, and link without --icf";
	return NULL;
}

static struct perch_error *respell(struct dso *dso, struct source_locations *locations)
{
	if (!familiar_locations_differ(dso, locations))
		return NULL;
	HOLD(&dso->state->lock);

	/* The recording has no symbol for a function that was only hit where it is inlined. */
	TRY(dso->state->has_source ? dso_load_once(dso, load_symbols) : dso_await_prefetch(dso));
	return familiar_locations(dso, locations);
}

struct perch_error *dso_source(struct dso *dso, uint64_t offset, struct source_locations *locations)
{
	struct dso_state *state = dso->state;
	bool is_folded;

	*locations = (struct source_locations){};
	if (state->jit) {
		HOLD(&state->lock);

		return jit_source(dso, offset, locations);
	}
	TRY(check_folding(dso, offset, &is_folded));
	if (is_folded)
		return NULL;
	TRY(stored_find_lines(dso, offset, locations));
	if (locations->count)
		return respell(dso, locations);
	TRY(source_find(dso, offset, locations));
	if (!locations->count)
		blame_any_change(state, &state->why_no_lines);
	return respell(dso, locations);
}

struct perch_error *dso_source_part(struct dso *dso, uint64_t offset, struct source_part *part)
{
	bool is_folded = false;

	*part = (struct source_part){};
	if (dso->state->jit || map_find(&dso->state->stored.lines, offset))
		return NULL;
	if (dso->state->has_folded_code)
		TRY(check_folding(dso, offset, &is_folded));
	return is_folded ? NULL : source_find_part(dso, offset, part);
}

bool dso_symbols_are_unread(struct dso *dso)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	return needs_loading(state);
}

bool dso_source_is_unread(const struct dso *dso)
{
	const struct dso_state *state = dso->state;

	return !state->has_source && !state->jit && !state->stored.lines.entries.count;
}

const char *dso_why_nameless(const struct dso *dso)
{
	struct dso_state *state = dso->state;
	HOLD(&state->lock);

	error_free(dso_await_prefetch(dso));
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
