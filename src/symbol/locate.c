/* symbol/locate.c: finds a dso's binary and debug files, and proves them to be its own. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/identity.h"
#include "symbol/state.h"
#include "symbol/vdso32.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct file_search {
	struct dso *dso;
	const char *root;	  /* --symfs, or "" */
	struct build_id build_id; /* that the file must have */
	char id[BUILD_ID_TEXT_SIZE];
	bool wants_debug;
	bool takes_any;		  /* file with the right id, if any: the caller checks the rest */
	const uint32_t *checksum; /* from .gnu_debuglink: the proof when there is no build id */
	struct elf_file *found;
	const char *why_not; /* of the first candidate */
};

static struct file_search search_for(struct dso *dso, const struct build_id *id)
{
	const struct dso_state *state = dso->state;
	struct file_search search = { .dso = dso, .root = state->symbols->options.symfs ?: state->files.root ?: "",
				 .build_id = *id };

	build_id_text(id, search.id);
	return search;
}

static struct perch_error *verify(const struct file_search *search, struct elf_file *file)
{
	char id[BUILD_ID_TEXT_SIZE];

	if (search->build_id.size && !build_id_equals(&search->build_id, &file->build_id))
		return error_new(GIVE_SYMFS,
				 "'%s' has changed since the recording (build id %s, was %s)",
				 file->path,
				 file->build_id.size ? build_id_text(&file->build_id, id) : "none",
				 search->id);
	if (search->wants_debug && !elf_file_has_section(file, ".symtab") &&
	    !elf_file_has_section(file, ".debug_info"))
		return error_new(NULL, "'%s' is stripped", file->path);
	if (!search->build_id.size && search->checksum &&
	    image_checksum(file->image) != *search->checksum)
		return error_new(NULL, "'%s' belongs to another build", file->path);
	return search->wants_debug || search->takes_any ? NULL : proof_check(search->dso, file);
}

struct perch_error *locate_verify(struct dso *dso, struct elf_file *file)
{
	struct file_search search = search_for(dso, &dso->key.build_id);

	if (dso->key.stamp && dso->key.stamp != identity_stamp(file))
		return error_new(NULL, "'%s' has changed since it was mapped", file->path);
	return verify(&search, file);
}

/* Consumes @error, unless it is one that must end the command. */
static struct perch_error *pass_over(struct file_search *search, struct perch_error *error)
{
	struct dso_state *state = search->dso->state;

	if (error == error_no_memory())
		return error;
	AUTO(error_release) struct perch_error *owned UNUSED = error;
	note(state->symbols->options.notes, error->os_code == ENOENT ? NOTE_DEBUG : NOTE_DETAIL,
	     "%s", error->message);
	bool needs_remedy = error->os_code && error->os_code != ENOMEM;

	if (!search->why_not)
		search->why_not = NEED(arena_printf(&state->arena, "%s%s", error->message,
						    needs_remedy ? "; " GIVE_SYMFS : ""));
	return NULL;
}

static struct perch_error *open_trusted(const struct dso *dso, const char *path,
					struct elf_file **file)
{
	AUTO(fd_release) int fd = -1;

	TRY(file_open_regular(path, &fd));
	TRY(trust_elf_file(dso, path, fd));
	TRY(elf_file_from_fd(path, fd, false, file));
	(*file)->image->notes = dso->state->symbols->options.notes;
	return NULL;
}

PRINTF(2, 3)
static struct perch_error *try_path(struct file_search *search, const char *format, ...)
{
	const struct elf_file *binary = search->dso->state->files.binary;
	AUTO(elf_file_release) struct elf_file *file = NULL;
	char path[PATH_MAX + 1]; /* one more, so that a truncated path is too long to open */
	va_list args;

	if (search->found)
		return NULL;
	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (binary && text_equals(path, binary->path))
		return NULL;

	struct perch_error *error = open_trusted(search->dso, path, &file) ?: verify(search, file);
	if (error)
		return pass_over(search, error);
	search->found = TAKE(file);
	return NULL;
}

/*
 * @cached_as is the file's name in perf's cache, which `perf archive` also fills. That cache
 * truncates long ids.
 */
static struct perch_error *try_build_id(struct file_search *search, const char *suffix,
					const char *cached_as)
{
	const char *cache = search->dso->state->symbols->perf_cache, *id = search->id;

	if (!search->build_id.size)
		return NULL;
	TRY(try_path(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s%s", search->root, id, id + 2,
		     suffix));
	if (*search->root) {
		TRY(try_path(search, DEBUG_ROOT "/.build-id/%.2s/%s%s", id, id + 2, suffix));
		TRY(try_path(search, "%s/.debug/.build-id/%.2s/%.38s/%s", search->root, id, id + 2,
			     cached_as));
	}
	return cache ? try_path(search, "%s/.build-id/%.2s/%.38s/%s", cache, id, id + 2, cached_as)
		     : NULL;
}

/* The kernel's files are left out: they run to gigabytes, and kallsyms has the names. */
static struct perch_error *try_debuginfod(struct file_search *search, bool wants_debug)
{
	const struct dso *dso = search->dso;
	struct symbols *symbols = dso->state->symbols;
	struct debuginfod_request request = { .id = &search->build_id,
					      .wants_debug = wants_debug,
					      .subject = dso->long_name,
					      .notes = symbols->options.notes };

	if (search->found || symbols->options.offline || dso->key.kind != DSO_FILE)
		return NULL;
	AUTO(memory_release) char *path = debuginfod_fetch(&symbols->debuginfod, &request);
	return path ? try_path(search, "%s", path) : NULL;
}

static struct perch_error *find_file(struct file_search *search)
{
	const char *path = search->dso->key.path, *deleted = " (deleted)";

	if (path[0] == '[')
		search->why_not = "the recording does not say where its file is";
	else if (search->dso->state->symbols->symfs_is_flat)
		TRY(try_path(search, "%s/%s", search->root, basename(path)));
	else
		TRY(try_path(search, "%s%s", search->root, path));
	/* A file that was deleted may have been put back since. */
	if (search->build_id.size && text_ends_with(path, deleted))
		TRY(try_path(search, "%s%.*s", search->root, (int)(strlen(path) - strlen(deleted)),
			     path));
	TRY(try_build_id(search, "", "elf"));
	return try_debuginfod(search, false);
}

static struct perch_error *find_vdso(struct file_search *search)
{
	AUTO(elf_file_release) struct elf_file *own = NULL;
	bool is_32_bit = text_equals(search->dso->key.path, "[vdso32]");
	bool is_this_release = search->dso->state->symbols->is_this_release;

	if (!is_32_bit)
		TRY(identity_open_vdso(&own));
	else if (is_this_release || search->build_id.size)
		TRY(vdso32_open(&own));
	if (own && (search->build_id.size ? build_id_equals(&search->build_id, &own->build_id)
					  : is_this_release))
		search->found = TAKE(own);
	search->why_not = is_32_bit && is_this_release
				  ? "the vdso of a 32-bit process cannot be had on this machine"
				  : "it is not the vdso of this machine's kernel; "
				    "read the recording where it was made";
	return try_build_id(search, "", "vdso");
}

static struct perch_error *find_vmlinux(struct file_search *search)
{
	static const char *const patterns[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
	};
	const struct symbols_options *options = &search->dso->state->symbols->options;

	if (options->vmlinux)
		return try_path(search, "%s", options->vmlinux);
	search->why_not = "no vmlinux of the recorded kernel was found; give --vmlinux";
	if (!search->build_id.size)
		return NULL;
	TRY(try_path(search, "vmlinux"));
	for (size_t i = 0; options->kernel_release && i < COUNT_OF(patterns); i++)
		TRY(try_path(search, "%s%s%s%s", search->root, patterns[i][0],
			     options->kernel_release, patterns[i][1]));
	return try_build_id(search, "", "elf");
}

/* With no binary, only the recording can say where in the file the code was. */
static void fix_code_offset(struct dso *dso)
{
	struct files *files = &dso->state->files;

	if (files->binary || !files->separate || dso->key.kind != DSO_FILE ||
	    elf_file_fix_code_offset(files->separate, dso->key.code_offset, dso->key.code_size))
		return;
	elf_file_free(TAKE(files->separate));
	files->why_no_binary = "only its debug file was found, which does not say where in the "
			       "binary its code is; " GIVE_SYMFS;
}

struct perch_error *locate_binary(struct dso *dso)
{
	struct files *files = &dso->state->files;

	if (files->sought_binary)
		return NULL;
	files->sought_binary = true;
	proof_judge_id(dso);

	struct file_search search = search_for(dso, &dso->key.build_id);
	switch (dso->key.kind) {
	case DSO_FILE:
	case DSO_MODULE:
		TRY(find_file(&search));
		break;
	case DSO_VDSO:
		TRY(find_vdso(&search));
		break;
	case DSO_KERNEL:
		TRY(find_vmlinux(&search));
		break;
	default:
		search.why_not = "it is memory with no file behind it";
	}
	if (search.found && search.found->lacks_code) {
		files->separate = search.found;
		files->sought_separate = true;
		search.why_not = "only its debug file was found; " GIVE_SYMFS;
	} else {
		files->binary = search.found;
	}
	files->why_no_binary = files->binary ? NULL : search.why_not;
	fix_code_offset(dso);
	return NULL;
}

static struct perch_error *follow_debuglink(struct file_search *search, struct elf_file *binary)
{
	struct elf_section link;

	TRY(elf_file_section(binary, ".gnu_debuglink", &link));
	struct cursor c = cursor_over(link.bytes.data, link.bytes.size, binary->swap);
	const char *name = cursor_string(&c);
	cursor_take(&c, -(strlen(name) + 1) % 4, 1);
	uint32_t checksum = cursor_u32(&c);
	if (c.overrun)
		return NULL;

	const char *path = search->dso->key.path;
	int folder = basename(binary->path) - binary->path;
	struct file_search linked = *search;

	linked.checksum = &checksum;
	struct perch_error *error =
		try_path(&linked, "%.*s%s", folder, binary->path, name)
			?: try_path(&linked, "%.*s.debug/%s", folder, binary->path, name)
			?: try_path(&linked, "%s" DEBUG_ROOT "%.*s%s", search->root,
				    (int)(basename(path) - path), path, name);
	search->found = linked.found;
	return error;
}

/* Distributions may keep /usr/lib/x's debug file under its old name /lib/x, or the reverse. */
static struct perch_error *try_debug_root(struct file_search *search)
{
	const char *path = search->dso->key.path;
	const char *twin = text_after(path, "/usr/") ? path + strlen("/usr") : path;
	const char *module_end = strstr(path, ".ko.");

	TRY(try_path(search, "%s" DEBUG_ROOT "%s.debug", search->root, path));
	TRY(try_path(search, "%s" DEBUG_ROOT "%s", search->root, path));
	if (search->dso->state->symbols->symfs_is_flat)
		TRY(try_path(search, "%s/%s.debug", search->root, basename(path)));
	if (twin != path)
		TRY(try_path(search, "%s" DEBUG_ROOT "%s", search->root, twin));
	if (module_end)
		TRY(try_path(search, "%s" DEBUG_ROOT "%.*s.ko", search->root,
			     (int)(module_end - path), path));
	return NULL;
}

struct perch_error *locate_separate(struct dso *dso)
{
	struct files *files = &dso->state->files;

	TRY(locate_binary(dso));
	if (files->sought_separate)
		return NULL;
	files->sought_separate = true;
	if (files->binary && elf_file_has_section(files->binary, ".debug_info") &&
	    elf_file_has_section(files->binary, ".symtab"))
		return NULL;

	const struct build_id *id = files->binary ? &files->binary->build_id : &dso->key.build_id;
	struct file_search search =
		search_for(dso, dso->state->id_is_doubtful ? &(struct build_id){} : id);

	search.wants_debug = true;
	TRY(try_build_id(&search, ".debug", "debug"));
	if (files->binary)
		TRY(follow_debuglink(&search, files->binary));
	if (search.build_id.size && dso->key.path[0] == '/')
		TRY(try_debug_root(&search));
	TRY(try_debuginfod(&search, true));
	files->separate = search.found;
	fix_code_offset(dso);
	return NULL;
}

struct elf_file *located_layout(const struct dso *dso)
{
	return dso->state->files.binary ?: dso->state->files.separate;
}

struct elf_file *located_dwarf(const struct dso *dso)
{
	const struct files *files = &dso->state->files;

	if (files->binary && elf_file_has_section(files->binary, ".debug_info"))
		return files->binary;
	return files->separate ?: files->binary;
}

/* A relative name starts from the file itself, not from its link under .build-id. */
static struct perch_error *try_from(struct file_search *search, const struct elf_file *file,
				    const char *folder, const char *name)
{
	AUTO(memory_release) char *real = realpath(file->path, NULL);
	const char *from = real ?: file->path, *slash = *folder ? "/" : "";

	if (*(*folder ? folder : name) != '/')
		return try_path(search, "%.*s%s%s%s", (int)(basename(from) - from), from, folder,
				slash, name);
	TRY(try_path(search, "%s%s%s%s", search->root, folder, slash, name));
	return *search->root ? try_path(search, "%s%s%s", folder, slash, name) : NULL;
}

struct perch_error *locate_split(struct dso *dso, const char *folder, const char *name,
				 struct elf_file **file)
{
	struct file_search search = search_for(dso, &(struct build_id){});

	search.takes_any = true;
	TRY(try_from(&search, located_dwarf(dso), folder, name));
	*file = search.found;
	return NULL;
}

struct perch_error *locate_package(struct dso *dso)
{
	struct files *files = &dso->state->files;
	struct file_search search = search_for(dso, &(struct build_id){});

	if (files->sought_package)
		return NULL;
	files->sought_package = search.takes_any = true;
	TRY(try_path(&search, "%s.dwp", located_layout(dso)->path));
	if (files->separate)
		TRY(try_path(&search, "%s.dwp", files->separate->path));
	files->package = search.found;
	return NULL;
}

struct perch_error *locate_shared(struct dso *dso, struct elf_file *file, const char **name)
{
	struct shared_link link;

	TRY(elf_file_shared_link(file, &link));
	*name = link.path;
	if (!link.id.size)
		return NULL;

	struct file_search search = search_for(dso, &link.id);

	search.takes_any = true;
	TRY(try_from(&search, file, "", *name));
	TRY(try_build_id(&search, ".debug", "debug"));
	TRY(try_debuginfod(&search, true));
	dso->state->files.shared = search.found;
	return NULL;
}

void files_release(struct files *files)
{
	elf_file_free(files->package);
	elf_file_free(files->shared);
	elf_file_free(files->binary);
	elf_file_free(files->separate);
	elf_file_free(files->mini);
}
