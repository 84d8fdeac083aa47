/* symbol/dso.c: one object's lookups, each of which loads what it needs on first use. */
#include "base/lock.h"
#include "elf/limits.h"
#include "symbol/demangle.h"
#include "symbol/folded.h"
#include "symbol/state.h"

static struct perch_error *load_symbols(void *context)
{
	struct object *object = context;

	switch (object->key.kind) {
	case OBJECT_KERNEL:
		return kernel_load(object);
	case OBJECT_MODULE:
		return module_load(object);
	default:
		return file_symbols_load(object);
	}
}

struct perch_error *object_load(struct object *object)
{
	if (object->state->is_loaded)
		return job_wait(&object->state->prefetch);
	object->state->is_loaded = true;
	return load_symbols(object);
}

struct perch_error *object_prefetch(struct object *object)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);

	if (state->is_loaded || state->jit || state->stored.table.entries.count)
		return NULL;
	/* If no thread can start, the first lookup does the work. */
	AUTO(error_release)
	struct perch_error *no_thread = job_start(&state->prefetch, load_symbols, object);
	state->is_loaded = !no_thread;
	return NULL;
}

bool object_is_loading(struct object *object)
{
	HOLD(&object->state->lock);

	return job_is_busy(&object->state->prefetch);
}

struct perch_error *object_add_symbol(struct object *object, const struct symbol *symbol)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);
	struct symbol *copy = NEED(arena_copy(&state->added_arena, symbol, sizeof(*symbol)));

	copy->name = NEED(arena_strdup(&state->added_arena, symbol->name));
	return vec_push(&state->added, copy);
}

static const struct symbol *find_added(const struct object_state *state, uint64_t offset)
{
	for (size_t i = state->added.count; i--;)
		if (offset - state->added.items[i]->start < state->added.items[i]->size)
			return state->added.items[i];
	return NULL;
}

struct perch_error *object_cut_name(struct object *object, const char **name)
{
	struct object_state *state = object->state;

	if (strnlen(*name, LONGEST_NAME + 1) <= LONGEST_NAME)
		return NULL;
	if (!state->has_cut_name)
		note(state->symbols->options.notes, NOTE_WARNING,
		     "names in %s are cut at the limit of %d bytes", object->long_name,
		     LONGEST_NAME);
	state->has_cut_name = true;
	*name = NEED(arena_strndup(&state->arena, *name, LONGEST_NAME));
	return NULL;
}

struct perch_error *object_shown_name(struct object *object, const char *name, const char **shown)
{
	TRY(object_cut_name(object, &name));
	AUTO(memory_release) char *plain = NULL;

	if (!object->state->symbols->options.keep_mangled)
		TRY((is_folded_name(name) ? folded_demangle : demangle_or_fail)(name, &plain));
	*shown = plain ? NEED(arena_strdup(&object->state->arena, plain)) : name;
	return NULL;
}

/* @start is where @entry of @table is, as an offset into the object. */
static struct perch_error *symbol_of(struct object *object, const struct table *table,
				     const struct table_entry *entry, uint64_t start,
				     const struct symbol **symbol)
{
	struct object_state *state = object->state;
	struct map_entry *known = NEED(map_entry(&state->shown, (uintptr_t)entry));

	if (!known->pointer) {
		struct shown_symbol *made = NEED(arena_new(&state->arena, struct shown_symbol, 1));
		const char *name = entry->name;

		if (object->key.kind == OBJECT_FILE)
			TRY(folded_name(object, table, entry, &name));
		state->has_folded_code |= name != entry->name;
		TRY(object_cut_name(object, &name));
		made->entry = (struct table_entry){ start, name, entry->size, entry->rank,
						    .is_stub = entry->is_stub };
		TRY(object_shown_name(object, name, &name));
		if (entry->is_stub)
			name = NEED(arena_printf(&state->arena, "%s@plt", name));
		made->symbol =
			(struct symbol){ name, start, entry->size, !(entry->rank & RANK_TYPED) };
		known->pointer = made;
	}
	*symbol = &((struct shown_symbol *)known->pointer)->symbol;
	return NULL;
}

/* Whatever else was found lacking in such a file may be untrue. */
static void blame_any_change(const struct object_state *state, const char **why)
{
	const struct elf_file *files[] = { state->files.binary, state->files.separate };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (files[i] && files[i]->image->is_lost)
			*why = "its file changed while it was in use; "
			       "remove it before copying another there";
}

static bool is_in_kernel(const struct object *object)
{
	return object->key.kind == OBJECT_KERNEL || object->key.kind == OBJECT_MODULE;
}

static struct perch_error *find_symbol(struct object *object, uint64_t offset,
				       const struct symbol **symbol)
{
	struct object_state *state = object->state;

	*symbol = find_added(state, offset);
	if (*symbol)
		return NULL;
	if (state->jit)
		return jit_symbol(object, offset, symbol);
	const struct table_entry *entry = table_find(&state->stored.table, offset);
	if (entry)
		return symbol_of(object, &state->stored.table, entry, entry->start, symbol);
	TRY(object_load(object));

	uint64_t address = offset + state->shift;
	if (!state->table || (!is_in_kernel(object) &&
			      !elf_file_address_of(located_layout(object), offset, &address)))
		return NULL;
	entry = table_find(state->table, address);
	if (!entry || (is_in_kernel(object) && !kernel_owns(object, entry)))
		return NULL;
	return symbol_of(object, state->table, entry, offset - (address - entry->start), symbol);
}

struct perch_error *object_symbol(struct object *object, uint64_t offset,
				  const struct symbol **symbol)
{
	HOLD(&object->state->lock);

	TRY(find_symbol(object, offset, symbol));
	object->state->has_misses |= !*symbol;
	if (!*symbol)
		blame_any_change(object->state, &object->state->why_nameless);
	return NULL;
}

/* The lines and inlined calls of folded code are those of any one of its functions. */
static struct perch_error *check_folding(struct object *object, uint64_t offset, bool *is_folded)
{
	const struct symbol *symbol = NULL;

	if (object->key.kind == OBJECT_FILE)
		TRY(find_symbol(object, offset, &symbol));
	*is_folded = symbol && is_folded_name(symbol->name);
	if (*is_folded && !object->state->why_no_lines)
		object->state->why_no_lines =
			"identical functions were folded into one, which has no lines of its own; "
			"build with -fno-ipa-icf, and link without --icf";
	return NULL;
}

struct perch_error *object_source(struct object *object, uint64_t offset,
				  struct source_places *places)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);

	bool is_folded;

	*places = (struct source_places){};
	if (state->jit)
		return jit_source(object, offset, places);
	TRY(job_wait(&state->prefetch));
	TRY(check_folding(object, offset, &is_folded));
	if (is_folded)
		return NULL;
	TRY(stored_find_lines(object, offset, places));
	if (places->count)
		return NULL;
	TRY(source_find(object, offset, places));
	if (!places->count)
		blame_any_change(state, &state->why_no_lines);
	return places->count ? vec_push(&state->answers, (struct answer){ offset, *places }) : NULL;
}

const char *object_why_nameless(const struct object *object)
{
	struct object_state *state = object->state;
	HOLD(&state->lock);

	error_free(job_wait(&state->prefetch));
	/* With no file to look in now, what the recorder found is the better reason. */
	if (state->stored.why_nameless && !state->table)
		return state->stored.why_nameless;
	return state->why_nameless ?: state->files.why_no_binary ?: "it has no symbols";
}

const char *object_why_no_lines(const struct object *object)
{
	HOLD(&object->state->lock);

	return object->state->why_no_lines;
}

struct perch_error *object_binary(struct object *object, struct elf_file **file)
{
	HOLD(&object->state->lock);

	TRY(job_wait(&object->state->prefetch));
	TRY(locate_binary(object));
	*file = object->state->files.binary;
	return NULL;
}

const char *object_why_no_binary(const struct object *object)
{
	HOLD(&object->state->lock);

	return object->state->files.why_no_binary;
}

struct perch_error *object_debug_file(struct object *object, struct elf_file **file)
{
	HOLD(&object->state->lock);

	TRY(job_wait(&object->state->prefetch));
	TRY(locate_separate(object));
	*file = located_dwarf(object);
	return NULL;
}

struct perch_error *object_find_address(struct object *object, uint64_t offset, uint64_t *address,
					bool *found)
{
	struct files *files = &object->state->files;

	TRY(job_wait(&object->state->prefetch));
	TRY(locate_binary(object));
	if (!files->binary)
		TRY(locate_separate(object));
	*found = located_layout(object);
	if (!*found)
		return NULL;
	if (!is_in_kernel(object)) {
		*found = elf_file_address_of(located_layout(object), offset, address);
		return NULL;
	}
	if (!files->sought_shift)
		TRY(kernel_file_shift(object, &files->shift, &files->has_shift));
	files->sought_shift = true;
	*address = offset + files->shift;
	*found = files->has_shift;
	return NULL;
}

struct perch_error *object_address(struct object *object, uint64_t offset, uint64_t *address,
				   bool *found)
{
	HOLD(&object->state->lock);

	return object_find_address(object, offset, address, found);
}
