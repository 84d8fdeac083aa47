/* symbol/file_symbols.c: gathers a dso's symbols from the fullest of its ELF files. */
#include "elf/limits.h"
#include "elf/unpack.h"
#include "symbol/elf_symbols.h"
#include "symbol/state.h"

/* MiniDebugInfo: a small ELF file, compressed, with the functions that .dynsym lacks. */
static struct perch_error *open_mini(struct files *files)
{
	AUTO(bytes_release) struct bytes image = {};
	struct elf_section packed;

	TRY(elf_file_section(files->binary, ".gnu_debugdata", &packed));
	TRY(unpack(PACKING_XZ, packed.bytes, 0, &image));
	if (!packed.bytes.size)
		return NULL;

	struct perch_error *error = elf_file_from_bytes(files->binary->path, &image, &files->mini);

	if (!error || error == error_no_memory())
		return error;
	error_free(error);
	note(files->binary->image->notes, NOTE_WARNING,
	     "the MiniDebugInfo of '%s' is damaged, or unpacks to more than " LARGEST_CONTENTS_TEXT,
	     files->binary->path);
	return NULL;
}

static struct perch_error *find_full_table(struct dso *dso, struct elf_file **file)
{
	struct files *files = &dso->state->files;

	TRY(locate_binary(dso));
	*file = files->binary;
	if (*file && elf_file_has_section(*file, ".symtab"))
		return NULL;
	TRY(locate_separate(dso));
	*file = files->separate;
	if (*file && elf_file_has_section(*file, ".symtab"))
		return NULL;
	if (files->binary)
		TRY(open_mini(files));
	*file = files->mini;
	return NULL;
}

struct perch_error *file_symbols_load(struct dso *dso)
{
	struct dso_state *state = dso->state;
	struct table *table = &state->own_table;
	struct elf_file *full;

	TRY(find_full_table(dso, &full));
	struct elf_file *binary = state->files.binary;
	if (!binary && !full) {
		state->why_nameless = state->files.why_no_binary;
		return NULL;
	}
	if (state->is_adopted && binary)
		TRY(proof_take(dso));
	if (full)
		TRY(elf_symbols_add(full, SHT_SYMTAB, table));
	state->why_nameless =
		table->entries.count ? "its symbol table does not cover those addresses"
		: binary && binary->is_cut_short
			? "the file is cut short; copy it again"
			: "it is stripped; install its debug symbols, or set DEBUGINFOD_URLS";
	TRY(table_finish(table));
	if (binary && (!full || full != state->files.separate))
		TRY(elf_symbols_add(binary, SHT_DYNSYM, table));
	TRY(table_finish(table));
	TRY(unnamed_end_sizeless(dso, table));
	if (binary && (dso->key.kind == DSO_FILE))
		TRY(elf_symbols_add_plt(binary, &state->arena, table));
	if (dso->key.kind == DSO_FILE)
		TRY(go_symbols_add(dso, table));
	if (dso->key.kind == DSO_VDSO && !full) {
		TRY(elf_symbols_add_vdso_bodies(binary, table));
		state->why_nameless = "the kernel leaves the vdso's inner functions unnamed; "
				      "install the kernel's debug symbols";
	}
	state->table = table;
	return NULL;
}
