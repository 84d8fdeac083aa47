#include "symbol/shown.h"

#include "base/lock.h"
#include "base/text.h"
#include "symbol/familiar.h"
#include "symbol/folded.h"
#include "symbol/state.h"

enum {
	ENTRIES_PER_SHARD = 256
};

struct perch_error *shown_cover_own_table(struct dso *dso)
{
	struct dso_state *state = dso->state;

	TRY(vec_resize(&state->shown.own, state->own_table.entries.count / ENTRIES_PER_SHARD + 1));
	vec_for_each(shard, &state->shown.own)
		pthread_mutex_init(&shard->lock, NULL);
	return NULL;
}

static struct shown_shard *shard_of(struct dso_state *state, const struct table *table,
				    const struct table_entry *entry)
{
	if (table != &state->own_table || !state->shown.own.count)
		return &state->shown.other;
	return &state->shown.own.items[(entry - table->entries.items) / ENTRIES_PER_SHARD];
}

static const struct shown_symbol *find_in(struct shown_shard *shard,
					  const struct table_entry *entry)
{
	size_t place = (uintptr_t)entry / sizeof(*entry) % COUNT_OF(shard->recent);
	const struct shown_symbol *shown = shard->recent[place];

	if (shown && shown->origin == entry)
		return shown;
	HOLD(&shard->lock);

	shown = map_pointer(&shard->by_entry, (uintptr_t)entry);
	shard->recent[place] = shown;
	return shown;
}

const struct shown_symbol *shown_find(struct dso *dso, const struct table_entry *entry)
{
	return entry ? find_in(shard_of(dso->state, dso->state->table, entry), entry) : NULL;
}

static struct perch_error *add_stub_mark(struct arena *arena, const char **name)
{
	if (*name)
		*name = NEED(arena_printf(arena, "%s@plt", *name));
	return NULL;
}

static struct perch_error *name_symbol(struct dso *dso, struct arena *arena,
				       struct shown_symbol *shown)
{
	const char *own = shown->entry.name, *exact, *familiar = NULL;

	TRY(dso_shown_name(dso, arena, own, &exact));
	TRY(familiar_name(dso, arena, shown->alias ?: own, own, &familiar));
	if (shown->entry.is_stub) {
		TRY(add_stub_mark(arena, &exact));
		TRY(add_stub_mark(arena, &familiar));
	}
	shown->symbol.name = familiar ?: exact;
	shown->symbol.exact_name = familiar ? exact : NULL;
	return NULL;
}

static struct perch_error *add(struct dso *dso, struct shown_shard *shard,
			       const struct table *table, const struct table_entry *entry,
			       uint64_t start, const char *folded,
			       const struct shown_symbol **shown)
{
	HOLD(&shard->lock);
	struct map_entry *known = NEED(map_entry(&shard->by_entry, (uintptr_t)entry));

	*shown = known->pointer;
	if (*shown) /* another thread came first */
		return NULL;
	struct shown_symbol *made = NEED(arena_new(&shard->arena, struct shown_symbol, 1));
	const char *name = folded ? NEED(arena_strdup(&shard->arena, folded)) : entry->name;

	TRY(dso_cut_name(dso, &shard->arena, &name));
	made->origin = entry;
	made->entry = (struct table_entry){ .start = start,
					    .name = name,
					    .size = entry->size,
					    .rank = entry->rank,
					    .is_stub = entry->is_stub };
	const char *alias = dso->key.kind == DSO_FILE && !folded
				    ? familiar_alias(table, entry)->name
				    : entry->name;

	if (alias != entry->name) {
		TRY(dso_cut_name(dso, &shard->arena, &alias));
		made->alias = text_equals(alias, name) ? NULL : alias;
	}
	made->symbol = (struct symbol){ .start = start,
					.size = entry->size,
					.is_label = !(entry->rank & RANK_TYPED) };
	TRY(name_symbol(dso, &shard->arena, made));
	*shown = known->pointer = made;
	return NULL;
}

struct perch_error *shown_get(struct dso *dso, const struct table *table,
			      const struct table_entry *entry, uint64_t start,
			      const struct symbol **symbol)
{
	struct shown_shard *shard = shard_of(dso->state, table, entry);
	const struct shown_symbol *shown = find_in(shard, entry);
	AUTO(memory_release) char *folded = NULL;

	if (!shown && dso->key.kind == DSO_FILE)
		TRY(folded_name(dso, table, entry, &folded));
	if (folded)
		dso->state->has_folded_code = true;
	if (!shown)
		TRY(add(dso, shard, table, entry, start, folded, &shown));
	*symbol = &shown->symbol;
	return NULL;
}

static struct perch_error *list_shard(struct shown_shard *shard, struct table *table)
{
	HOLD(&shard->lock);

	map_for_each_pointer(const struct shown_symbol, shown, &shard->by_entry) {
		/* With no rank, it loses to the exact name in table_find(). */
		struct table_entry alias = { .start = shown->entry.start,
					     .name = shown->alias,
					     .size = shown->entry.size,
					     .is_familiar = true };

		TRY(vec_push(&table->entries, shown->entry));
		if (alias.name)
			TRY(vec_push(&table->entries, alias));
	}
	return NULL;
}

struct perch_error *shown_list(struct shown_symbols *shown, struct table *table)
{
	TRY(list_shard(&shown->other, table));
	vec_for_each(shard, &shown->own)
		TRY(list_shard(shard, table));
	return table_finish(table);
}

static void shard_release(struct shown_shard *shard)
{
	map_release(&shard->by_entry);
	arena_release(&shard->arena);
	pthread_mutex_destroy(&shard->lock);
}

void shown_release(struct shown_symbols *shown)
{
	shard_release(&shown->other);
	vec_for_each(shard, &shown->own)
		shard_release(shard);
	vec_release(&shown->own);
}
