#include "symbol/go.h"

#include "base/lock.h"
#include "symbol/state.h"

#define UNREADABLE \
	"its Go table is damaged, or of a version that perch does not know; build it with Go " \
	"1.18 to 1.26, or without -ldflags='-s -w'"

static struct perch_error *open_table(struct dso *dso)
{
	struct dso_state *state = dso->state;

	if (state->go.is_sought)
		return NULL;
	TRY(locate_binary(dso));
	if (state->files.binary)
		go_table_open(&state->go.table, state->files.binary);
	state->go.is_sought = true;
	return NULL;
}

struct perch_error *dso_go_table(struct dso *dso, const struct go_table **table)
{
	*table = &dso->state->go.table;
	if (dso->key.kind != DSO_FILE || dso->state->go.is_sought)
		return NULL;
	HOLD(&dso->state->lock);

	TRY(dso_await_prefetch(dso));
	return open_table(dso);
}

/* ELF's symbols are spelt for the linker, as runtime.goexit.abi0, so Go's own take their place. */
struct perch_error *go_symbols_add(struct dso *dso, struct table *table)
{
	struct dso_state *state = dso->state;
	const struct go_table *go = &state->go.table;
	struct go_function function;
	size_t kept = 0;

	TRY(open_table(dso));
	if (go->status == GO_NOT_GO)
		return NULL;
	if (!elf_file_has_section(state->files.binary, ".symtab"))
		state->why_nameless = go->count ? "its C functions lost their names when it was "
						  "stripped; build it without -ldflags=-s"
						: UNREADABLE;
	vec_for_each(entry, &table->entries)
		if (!go_function_find(go, entry->start, &function))
			table->entries.items[kept++] = *entry;
	table->entries.count = kept;
	for (uint32_t i = 0; i < go->count; i++)
		if (go_function_at(go, i, &function))
			TRY(vec_push(&table->entries,
				     (struct table_entry){ .start = function.start,
							   .name = function.name,
							   .size = function.size,
							   .rank = RANK_TYPED | RANK_NOT_WEAK |
								   RANK_GLOBAL }));
	return table_finish(table);
}

struct perch_error *go_source_find(struct dso *dso, uint64_t offset,
				   struct source_locations *locations)
{
	struct go_location found[GO_DEEPEST_INLINING];
	struct dso_state *state = dso->state;
	struct go_function function;
	const struct go_table *go;
	uint64_t address;

	TRY(dso_go_table(dso, &go));
	if (!go->count || !elf_file_address_of(go->file, offset, &address) ||
	    !go_function_find(go, address, &function))
		return NULL;
	size_t count = go_locations(go, &function, address, found);

	if (!count)
		return NULL;
	HOLD(&state->lock);

	TRY(dso_await_prefetch(dso));
	struct source_location *items =
		NEED(arena_new(&state->arena, struct source_location, count));

	for (size_t i = 0; i < count; i++) {
		items[i] = (struct source_location){ .function = found[i].function,
						     .file = found[i].file,
						     .line = found[i].line };
		TRY(dso_cut_name(dso, &state->arena, &items[i].function));
		if (items[i].file)
			TRY(dso_cut_name(dso, &state->arena, &items[i].file));
	}
	*locations = (struct source_locations){ items, count };
	return vec_push(&state->go.answers, (struct answer){ offset, *locations });
}

const char *go_why_no_lines(const struct dso *dso)
{
	const struct go_table *go = &dso->state->go.table;

	if (go->status == GO_NOT_GO)
		return NULL;
	return go->funcdata ? "Go's table leaves out its C code; build it without -ldflags='-s -w'"
			    : UNREADABLE;
}
