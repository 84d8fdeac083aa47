#include "symbol/unnamed.h"

#include <inttypes.h>

#include "base/lock.h"
#include "symbol/state.h"

/* Leaves the table empty while there is no binary. */
static struct perch_error *read_eh_frame(struct dso_state *state)
{
	struct elf_file *binary = state->files.binary;

	if (state->unnamed.has_read_eh_frame || !binary || binary->swap != HOST_IS_BIG_ENDIAN)
		return NULL;
	state->unnamed.has_read_eh_frame = true;
	return cfi_table_load_eh_frame(&state->unnamed.eh_frame, binary);
}

static bool has_local_symbols(const struct table *table)
{
	vec_for_each(entry, &table->entries)
		if (entry->folding == STATIC_FUNCTION)
			return true;
	return false;
}

struct perch_error *unnamed_end_sizeless(struct dso *dso, struct table *table)
{
	const struct cfi_table *eh_frame = &dso->state->unnamed.eh_frame;
	struct cfi_entry own;

	if (has_local_symbols(table))
		return NULL;
	vec_for_each(entry, &table->entries) {
		if (!entry->is_open_ended || !entry->size)
			continue;
		TRY(read_eh_frame(dso->state));
		uint64_t end = cfi_find(eh_frame, entry->start, &own)
				       ? own.start + own.size
				       : cfi_next_start(eh_frame, entry->start);

		entry->size = MIN(entry->size, end - entry->start);
	}
	return NULL;
}

static struct perch_error *hand_out(struct dso *dso, const struct table_entry *bounds,
				    uint64_t address, const struct symbol **function)
{
	struct dso_state *state = dso->state;
	struct map_entry *known = NEED(map_entry(&state->unnamed.handed_out, bounds->start));

	if (!known->pointer) {
		struct symbol made = { .name = bounds->name,
				       .start = bounds->start,
				       .size = bounds->size,
				       .is_unnamed = true };

		if (!made.name)
			made.name = NEED(arena_printf(&state->arena, "%s+0x%" PRIx64,
						      dso->short_name, address));
		TRY(dso_cut_name(dso, &state->arena, &made.name));
		known->pointer = NEED(arena_copy(&state->arena, &made, sizeof(made)));
	}
	*function = known->pointer;
	return NULL;
}

struct perch_error *unnamed_find(struct dso *dso, uint64_t offset, const struct symbol **function)
{
	struct dso_state *state = dso->state;
	struct cfi_entry fde;
	uint64_t address;

	if (dso->key.kind != DSO_FILE && dso->key.kind != DSO_VDSO)
		return NULL;
	HOLD(&state->lock);
	const struct table_entry *stored = table_find(&state->unnamed.stored, offset);

	TRY(dso_await_prefetch(dso));
	if (stored)
		return hand_out(dso, stored, 0, function);
	TRY(read_eh_frame(state));
	if (!state->files.binary || !elf_file_address_of(state->files.binary, offset, &address) ||
	    !cfi_find(&state->unnamed.eh_frame, address, &fde) || fde.size > UINT32_MAX ||
	    address - fde.start > offset)
		return NULL;
	struct table_entry bounds = { .start = offset - (address - fde.start), .size = fde.size };

	return hand_out(dso, &bounds, fde.start, function);
}

struct perch_error *unnamed_list(const struct unnamed_functions *unnamed, struct table *table)
{
	map_for_each_pointer(const struct symbol, function, &unnamed->handed_out)
		TRY(vec_push(&table->entries, (struct table_entry){ .start = function->start,
								    .name = function->name,
								    .size = function->size }));
	return table_finish(table);
}

void unnamed_release(struct unnamed_functions *unnamed)
{
	table_release(&unnamed->stored);
	cfi_table_release(&unnamed->eh_frame);
	map_release(&unnamed->handed_out);
}
