/* symbol/kernel.c: chooses the source of the kernel's and modules' names, and relocates them. */
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "symbol/elf_symbols.h"
#include "symbol/identity.h"
#include "symbol/state.h"

#define GIVE_KALLSYMS "give --kallsyms a copy of its /proc/kallsyms, or --vmlinux"

static const char live_path[] = "/proc/kallsyms";

static bool is_running_here(const struct dso *kernel)
{
	const struct symbols *symbols = kernel->state->symbols;
	struct build_id running = identity_of_kernel();

	if (kernel->key.build_id.size && running.size)
		return build_id_equals(&kernel->key.build_id, &running);
	/* With no release either, as in an unfinished file, the anchor's address has to decide. */
	return symbols->is_this_release || !symbols->options.kernel_release;
}

/* False if @table lacks the anchor. */
static bool shift_by_anchor(const struct dso *kernel, const struct table *table, uint64_t *shift)
{
	const struct dso_key *key = &kernel->key;

	*shift = 0;
	if (!key->anchor || !*key->anchor || !key->anchor_address)
		return true;
	const struct table_entry *anchor = table_find_name(table, key->anchor);
	if (anchor)
		*shift = anchor->start - key->anchor_address;
	return anchor;
}

static struct perch_error *explain(struct dso *dso, const char *path, const char *problem)
{
	struct dso_state *state = dso->state;

	if (!state->why_nameless)
		state->why_nameless = NEED(arena_printf(&state->arena, "%s %s", path, problem));
	return NULL;
}

static struct perch_error *read_early(void *context)
{
	struct early_kallsyms *early = context;

	TRY(live_kallsyms_open(live_path, &early->live));
	return live_kallsyms_read_ahead(early->live, false, &early->is_awaited);
}

void kernel_read_early(struct early_kallsyms *early)
{
	/* On one CPU it would only hold up what is being recorded. */
	if (pool_worker_count() > 1)
		error_free(job_start(&early->job, read_early, early));
}

struct perch_error *kernel_take_early(struct early_kallsyms *early, struct live_kallsyms **live)
{
	HOLD(&early->lock);

	early->is_awaited = true;
	struct perch_error *error = job_wait(&early->job);

	*live = TAKE(early->live);
	return error;
}

static struct perch_error *start_live(struct dso *kernel)
{
	struct dso_state *state = kernel->state;

	TRY(kernel_take_early(&state->symbols->early_kallsyms, &state->live_kallsyms));
	if (!state->live_kallsyms)
		TRY(live_kallsyms_open(live_path, &state->live_kallsyms));
	return live_kallsyms_start(state->live_kallsyms, kernel->key.anchor, &state->kallsyms);
}

static struct perch_error *try_kallsyms(struct dso *kernel, const char *path)
{
	struct dso_state *state = kernel->state;
	struct kallsyms *kallsyms = &state->kallsyms;

	kallsyms_release(kallsyms);
	struct perch_error *error =
		path == live_path
			? start_live(kernel)
			: kallsyms_read(kallsyms, path, path == state->symbols->options.kallsyms,
					&state->symbols->is_closing);
	if (error == error_no_memory())
		return error;
	AUTO(error_release) struct perch_error *unreadable = error;
	if (unreadable) {
		if (!state->why_nameless)
			state->why_nameless = NEED(arena_strdup(&state->arena, error->message));
		return NULL;
	}
	if (kallsyms->is_hidden)
		return explain(kernel, path,
			       "hides its addresses from this user; "
			       "run as root, or lower kernel.kptr_restrict and "
			       "kernel.perf_event_paranoid");
	if (!kallsyms->table.entries.count)
		return explain(kernel, path, "lists no symbols; " GIVE_KALLSYMS);
	if (!shift_by_anchor(kernel, &kallsyms->table, &state->shift))
		return explain(kernel, path,
			       "lacks the symbol that says where the kernel was; " GIVE_KALLSYMS);
	state->table = &kallsyms->table;
	return NULL;
}

static struct perch_error *try_live_kallsyms(struct dso *kernel)
{
	struct dso_state *state = kernel->state;
	bool is_unproven = !kernel->key.build_id.size && !state->symbols->options.kernel_release;

	if (is_running_here(kernel)) {
		TRY(try_kallsyms(kernel, live_path));
		if (is_unproven && state->shift)
			state->table = NULL;
	}
	if (state->table)
		return NULL;
	live_kallsyms_free(TAKE(state->live_kallsyms));
	return explain(kernel, "the recording", "is of another kernel; " GIVE_KALLSYMS);
}

static struct perch_error *try_cached_kallsyms(struct dso *kernel)
{
	const char *cache = kernel->state->symbols->perf_cache;
	char id[BUILD_ID_TEXT_SIZE];

	if (!cache || !kernel->key.build_id.size)
		return NULL;
	return try_kallsyms(
		kernel, NEED(arena_printf(&kernel->state->arena, "%s/[kernel.kallsyms]/%s/kallsyms",
					  cache, build_id_text(&kernel->key.build_id, id))));
}

static struct perch_error *try_vmlinux(struct dso *kernel)
{
	struct dso_state *state = kernel->state;
	const char *earlier = state->why_nameless;

	TRY(file_symbols_load(kernel));
	if (state->table && !shift_by_anchor(kernel, state->table, &state->shift)) {
		state->table = NULL;
		state->why_nameless = "vmlinux is stripped; give --vmlinux one with symbols";
	}
	state->why_nameless = earlier ?: state->why_nameless;
	return NULL;
}

struct perch_error *kernel_load(struct dso *dso)
{
	struct dso_state *state = dso->state;
	const struct symbols_options *options = &state->symbols->options;

	if (options->kallsyms) {
		TRY(try_kallsyms(dso, options->kallsyms));
	} else if (options->vmlinux) {
		TRY(try_vmlinux(dso));
	} else {
		TRY(try_live_kallsyms(dso));
		if (!state->table)
			TRY(try_cached_kallsyms(dso));
		if (!state->table)
			TRY(try_vmlinux(dso));
	}
	if (state->table)
		state->why_nameless = "the kernel lists no symbol at those addresses";
	return NULL;
}

struct perch_error *kernel_read_ahead(struct dso *dso)
{
	struct dso_state *state = dso->state;

	/* Whether a module was hit is not known yet, and its symbols come last. */
	return state->live_kallsyms
		       ? live_kallsyms_read_ahead(state->live_kallsyms, state->symbols->has_modules,
						  &state->is_awaited)
		       : NULL;
}

/* Where the module is now, by /proc/modules; 0 if it is not loaded, or is another build. */
static uint64_t live_start(const struct dso *module)
{
	AUTO(memory_release)
	char *name = strndup(module->short_name + 1, strcspn(module->short_name + 1, "]"));
	AUTO(memory_release) char *text = NULL;

	if (!name)
		return 0;
	struct build_id loaded = identity_of_module(name);
	if (module->key.build_id.size && loaded.size &&
	    !build_id_equals(&module->key.build_id, &loaded))
		return 0;
	error_free(file_read_text(&text, "/proc/modules"));
	for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
		const char *after = text_after(line, name), *address = strstr(line, " 0x");

		if (after && *after == ' ' && address)
			return strtoull(address, NULL, 16);
	}
	return 0;
}

static bool has_module(const struct table *table, const char *name)
{
	vec_for_each(entry, &table->entries)
		if (text_equals(kallsyms_module_of(entry), name))
			return true;
	return false;
}

/* A copy of kallsyms does not say where modules start, so it must be from the recorded boot. */
static struct perch_error *borrow_kallsyms(struct dso *module, struct dso *kernel)
{
	struct dso_state *state = module->state;
	const struct table *table = &kernel->state->kallsyms.table;

	HOLD(&kernel->state->lock);
	TRY(dso_load_once(kernel, kernel_load));
	if (kernel->state->live_kallsyms)
		TRY(live_kallsyms_finish(kernel->state->live_kallsyms));
	if (kernel->state->table != table || !has_module(table, module->short_name))
		return NULL;
	if (kernel->state->live_kallsyms) {
		uint64_t start = live_start(module);

		if (!start)
			return NULL;
		state->shift = module->key.anchor_address ? start - module->key.anchor_address : 0;
	} else if (kernel->state->shift) {
		return NULL;
	}
	state->table = table;
	state->why_nameless = "the kernel lists no symbol of this module at those addresses";
	return NULL;
}

struct perch_error *module_load(struct dso *dso)
{
	struct dso *kernel = dso->state->symbols->kernel;

	if (kernel)
		TRY(borrow_kallsyms(dso, kernel));
	if (dso->state->table)
		return NULL;
	dso->state->shift = -dso->key.anchor_address;
	if (dso->key.build_id.size || dso->state->symbols->is_this_release ||
	    dso->state->symbols->options.symfs)
		return file_symbols_load(dso);
	return explain(dso, "the recording", "is of another kernel; " GIVE_KALLSYMS);
}

/* kallsyms has the kernel's and all modules' symbols: whether @entry is this dso's. */
static bool owns(const struct dso *dso, const struct table_entry *entry)
{
	if (dso->state->table == &dso->state->own_table)
		return true;
	const char *module = kallsyms_module_of(entry);

	/* Modules and generated code do not move with the kernel. */
	if (dso->key.kind == DSO_KERNEL)
		return !*module || !dso->state->shift;
	return text_equals(module, dso->short_name);
}

struct perch_error *kernel_find(struct dso *dso, uint64_t address, const struct table_entry **entry)
{
	if (dso->state->live_kallsyms)
		TRY(live_kallsyms_find(dso->state->live_kallsyms, address, entry));
	else
		*entry = table_find(dso->state->table, address);
	if (*entry && !owns(dso, *entry))
		*entry = NULL;
	return NULL;
}

struct perch_error *kernel_file_shift(struct dso *dso, uint64_t *shift, bool *found)
{
	struct dso_state *state = dso->state;
	AUTO(table_release) struct table table = {};

	*shift = -dso->key.anchor_address;
	*found = true;
	if (dso->key.kind == DSO_MODULE)
		return NULL;
	TRY(locate_separate(dso));
	if (located_layout(dso))
		TRY(elf_symbols_add(state->files.separate ?: state->files.binary, SHT_SYMTAB,
				    &table));
	*found = table.entries.count && shift_by_anchor(dso, &table, shift);
	return NULL;
}
