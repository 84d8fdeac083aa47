/* symbol/symbols.c: the set of dsos: one for each key, with the names that it is shown by. */
#include <errno.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "symbol/identity.h"
#include "symbol/state.h"

static struct perch_error *keep(struct symbols *symbols, const char **text)
{
	if (*text)
		*text = NEED(arena_strdup(&symbols->arena, *text));
	return NULL;
}

static void compare_with_this_machine(struct symbols *symbols)
{
	const struct symbols_options *options = &symbols->options;
	struct utsname here;

	if (uname(&here) < 0)
		return;
	symbols->is_this_release = options->kernel_release &&
				   text_equals(options->kernel_release, here.release) &&
				   text_equals(options->machine ?: here.machine, here.machine);
	symbols->is_this_host = text_equals(options->hostname ?: here.nodename, here.nodename);
}

static struct perch_error *take_layout_off_symfs(struct symbols *symbols)
{
	const char *given = symbols->options.symfs;

	symbols->symfs_is_flat = text_ends_with(given, ",flat");
	if (symbols->symfs_is_flat || text_ends_with(given, ",hierarchy"))
		symbols->options.symfs =
			NEED(arena_strndup(&symbols->arena, given, strrchr(given, ',') - given));
	return NULL;
}

/* A mistyped path would otherwise only show as missing names. */
static struct perch_error *check_path(const char *option, const char *path, bool wants_folder)
{
	struct stat status;

	if (!path)
		return NULL;
	if (stat(path, &status) < 0)
		return error_os(errno, NULL, "cannot use %s '%s'", option, path);
	if (S_ISDIR(status.st_mode) != wants_folder)
		return error_new(wants_folder ? "give a folder" : "give a file",
				 "cannot use %s '%s'", option, path);
	return NULL;
}

struct perch_error *symbols_new(const struct symbols_options *options, struct symbols **symbols)
{
	AUTO(symbols_release) struct symbols *made = NEED(calloc(1, sizeof(*made)));
	struct symbols_options *own = &made->options;
	const char **texts[] = { &own->symfs,	       &own->kallsyms, &own->vmlinux,
				 &own->kernel_release, &own->machine,  &own->hostname };
	const char *home = getenv("HOME");

	*own = *options;
	pthread_mutex_init(&made->debuginfod.lock, NULL);
	pthread_mutex_init(&made->early_kallsyms.lock, NULL);
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (*texts[i] && !**texts[i])
			*texts[i] = NULL;
		TRY(keep(made, texts[i]));
	}
	if (own->symfs)
		TRY(take_layout_off_symfs(made));
	TRY(check_path("--symfs", own->symfs, true));
	TRY(check_path("--kallsyms", own->kallsyms, false));
	TRY(check_path("--vmlinux", own->vmlinux, false));
	compare_with_this_machine(made);
	made->perf_cache = getenv("PERF_BUILDID_DIR");
	if (!made->perf_cache && home)
		made->perf_cache = NEED(arena_printf(&made->arena, "%s/.debug", home));
	TRY(stored_read(&made->stored, options->embedded, options->notes));
	if (own->expects_kernel && !own->kallsyms && !own->vmlinux)
		kernel_read_early(&made->early_kallsyms);
	*symbols = TAKE(made);
	return NULL;
}

static void state_release(struct dso_state *state)
{
	table_release(&state->stored.table);
	map_release(&state->stored.lines);
	unnamed_release(&state->unnamed);
	map_release(&state->inlined_names);
	map_release(&state->copies);
	map_release(&state->callees);
	map_release(&state->callee_symbols);
	jit_free(state->jit);
	source_free(state->source);
	vec_release(&state->go.answers);
	vec_release(&state->added);
	arena_release(&state->added_arena);
	shown_release(&state->shown);
	live_kallsyms_free(state->live_kallsyms);
	kallsyms_release(&state->kallsyms);
	table_release(&state->own_table);
	files_release(&state->files);
	arena_release(&state->arena);
	pthread_mutex_destroy(&state->lock);
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	AUTO(live_kallsyms_release) struct live_kallsyms *unused = NULL;

	symbols->is_closing = true;
	error_free(kernel_take_early(&symbols->early_kallsyms, &unused));
	/* Modules go first, as their jobs wait for the kernel's. */
	vec_for_each(dso, &symbols->dsos)
		if ((*dso)->key.kind == DSO_MODULE)
			error_free(dso_await_prefetch(*dso));
	vec_for_each(dso, &symbols->dsos) {
		error_free(dso_await_prefetch(*dso));
		state_release((*dso)->state);
	}
	debuginfod_release(&symbols->debuginfod);
	stored_release(&symbols->stored);
	map_release(&symbols->roots);
	vec_for_each(fd, &symbols->held_fds)
		fd_release(fd);
	vec_release(&symbols->held_fds);
	vec_release(&symbols->dsos);
	hash_index_release(&symbols->index);
	arena_release(&symbols->arena);
	free(symbols);
}

static uint64_t key_hash(const struct dso_key *key)
{
	uint64_t hash = hash_bytes(key->path, strlen(key->path));

	hash = hash_mix(hash, hash_bytes(key->build_id.bytes, BUILD_ID_FIELD));
	if (key->kind == DSO_JIT)
		hash = hash_mix(hash, key->pid);
	return hash_mix(hash_mix(hash, key->anchor_address), key->build_id.size ? 0 : key->inode);
}

/* Ignores the stamps. */
static bool key_equals(const struct dso_key *a, const struct dso_key *b)
{
	if (a->kind != b->kind || !text_equals(a->path, b->path) ||
	    !build_id_equals(&a->build_id, &b->build_id) || a->anchor_address != b->anchor_address)
		return false;
	if (a->kind == DSO_JIT)
		return a->pid == b->pid && a->generation == b->generation;
	/* The header's list gives one id to all the files that were ever at a path. */
	if (a->id_is_listed && b->id_is_listed && a->device == b->device)
		return a->inode == b->inode;
	return a->build_id.size || dso_keys_share_inode(a, b);
}

/* /lib/modules/6.1/snd-pcm.ko.xz is [snd_pcm]. */
static char *module_name(struct arena *arena, const char *path)
{
	const char *file = basename(path), *end = strstr(file, ".ko") ?: strchr(file, '\0');

	if (file[0] == '[')
		return arena_strdup(arena, file);
	char *name = arena_printf(arena, "[%.*s]", (int)(end - file), file);
	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static struct perch_error *name_dso(struct arena *arena, struct dso *dso)
{
	const struct dso_key *key = &dso->key;

	dso->long_name = key->path;
	dso->short_name = *basename(key->path) ? basename(key->path) : key->path;
	if (key->kind == DSO_MODULE)
		dso->short_name = NEED(module_name(arena, key->path));
	if (key->kind == DSO_JIT) {
		dso->long_name = NEED(arena_printf(arena, "/tmp/perf-%d.map", key->pid));
		dso->short_name = NEED(arena_printf(arena, "[JIT] tid %d", key->pid));
	}
	return NULL;
}

static struct perch_error *add_dso(struct symbols *symbols, const struct dso_key *key,
				   struct dso **dso)
{
	struct dso *made = NEED(arena_new(&symbols->arena, struct dso, 1));

	made->key = *key;
	TRY(keep(symbols, &made->key.path));
	TRY(keep(symbols, &made->key.anchor));
	TRY(name_dso(&symbols->arena, made));
	made->number = symbols->dsos.count;
	made->state = NEED(arena_new(&symbols->arena, struct dso_state, 1));
	made->state->symbols = symbols;
	pthread_mutex_init(&made->state->lock, NULL);
	pthread_mutex_init(&made->state->shown.other.lock, NULL);
	TRY(vec_push(&symbols->dsos, made));
	if (key->kind == DSO_JIT)
		made->state->jit = NEED(jit_new());
	if (key->kind == DSO_KERNEL && text_equals(key->path, "[kernel.kallsyms]"))
		symbols->kernel = made;
	if (key->kind == DSO_MODULE)
		symbols->has_modules = true;
	*dso = made;
	return stored_attach(&symbols->stored, made);
}

struct dso_build dso_build(const struct dso *dso)
{
	const struct dso_key *key = &dso->key;
	struct dso_build build = { .code_checksum = dso->state->code.checksum };

	if (key->build_id.size)
		build.id = hash_bytes(key->build_id.bytes, key->build_id.size);
	else if (key->stamp > STAMP_UNKNOWN) /* an inode alone would not show an overwrite */
		build.id = hash_mix(key->stamp, key->inode);
	return build;
}

void symbols_note_time(struct symbols *symbols, uint64_t time)
{
	if (time > symbols->latest_time && time != UINT64_MAX)
		symbols->latest_time = time;
}

struct perch_error *symbols_dso(struct symbols *symbols, const struct dso_key *key,
				struct dso **dso)
{
	struct dso_key whole = *key;

	/* All of a program's anonymous code is one dso, whatever its mappings are called. */
	if (key->kind == DSO_JIT)
		whole = (struct dso_key){ .kind = DSO_JIT,
					  .path = "//anon",
					  .generation = key->generation,
					  .pid = key->pid };
	stored_identify(&symbols->stored, &whole);

	uint64_t hash = key_hash(&whole);
	struct hash_search search = hash_search_start(&symbols->index, hash);
	struct dso *newest = NULL;
	bool shares_id = false;

	for (uint32_t i; hash_search_next(&search, &i);) {
		*dso = symbols->dsos.items[i];
		if (!key_equals(&(*dso)->key, &whole))
			continue;
		if ((*dso)->key.stamp == whole.stamp && whole.stamp)
			return NULL;
		if (!newest || newest->number < i)
			newest = *dso;
		if (dso_keys_share_only_id(&(*dso)->key, &whole))
			(*dso)->state->id_is_doubtful = shares_id = true;
	}
	/* Only maps of code have a stamp. */
	*dso = newest;
	if (newest && !whole.stamp)
		return NULL;
	TRY(add_dso(symbols, &whole, dso));
	(*dso)->state->id_is_doubtful |= shares_id;
	return hash_index_add(&symbols->index, hash, (*dso)->number);
}
