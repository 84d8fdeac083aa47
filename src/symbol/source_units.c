#include "symbol/source_units.h"

#include "base/lock.h"
#include "dwarf/units.h"
#include "elf/limits.h"
#include "symbol/go.h"

void source_free(struct dwarf_source *source)
{
	if (!source)
		return;
	vec_for_each(unit, &source->units) {
		line_table_release(&unit->lines);
		scopes_release(&unit->scopes);
		map_release(&unit->shown_names);
		vec_release(&unit->answers);
		arena_release(&unit->arena);
		pthread_mutex_destroy(&unit->lock);
		if (unit->split)
			dwarf_file_release(&unit->split->file);
		elf_file_free(unit->split_file);
	}
	vec_release(&source->units);
	map_release(&source->defined);
	vec_release(&source->ranges.all);
	dwarf_file_release(&source->file);
	dwarf_file_release(&source->shared);
	free(source);
}

/* Linkers move the code that they drop to address 0 or thereabouts. */
static uint64_t first_code_address(struct elf_file *file)
{
	HOLD(&file->lock);
	uint64_t first = UINT64_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			first = MIN(first, header.sh_addr);
	return first;
}

static struct perch_error *open_dwarf(struct dwarf_file *opened, struct elf_file *file)
{
	TRY(dwarf_file_find_sections(opened, file, ""));
	return dwarf_units_read(opened);
}

static void mention_limit(struct dso *dso, const struct scopes *scopes)
{
	struct dso_state *state = dso->state;

	if (!scopes->met_limit || atomic_exchange(&state->source->has_met_limit, true))
		return;
	note(state->symbols->options.notes, NOTE_WARNING,
	     "%s lacks inline frames where its DWARF passes the limit of %d levels or %d ranges",
	     dso->long_name, DEEPEST_TREE, MOST_RANGES);
}

void source_mention_damage(struct dso *dso)
{
	if (!atomic_exchange(&dso->state->source->has_met_damage, true))
		note(dso->state->symbols->options.notes, NOTE_WARNING,
		     "%s lacks lines or inline frames where its debug information is damaged or "
		     "partly removed; build it again, or install its debug symbols again",
		     dso->long_name);
}

static void warn_once(struct dso *dso, const char *what, const char *name, const char *remedy)
{
	struct dso_state *state = dso->state;

	if (state->source->has_warned)
		return;
	state->source->has_warned = true;
	note(state->symbols->options.notes, NOTE_WARNING,
	     "%s has no inline frames where it needs %s '%s'; %s", dso->long_name, what, name,
	     remedy);
}

/* dwz moves what several files have in common to one that they share. */
static struct perch_error *attach_shared(struct dso *dso, struct elf_file *file)
{
	struct dwarf_source *source = dso->state->source;
	const char *wanted;

	TRY(locate_shared(dso, file, &wanted));
	struct elf_file *shared = dso->state->files.shared;
	if (shared)
		TRY(open_dwarf(&source->shared, shared));
	source->lacks_shared =
		wanted && !source->shared.units.count && !source->shared.sections[DEBUG_STR].size;
	source->file.shared = shared ? &source->shared : NULL;
	if (source->lacks_shared)
		warn_once(dso, "the shared debug file", wanted,
			  "install it, or set DEBUGINFOD_URLS");
	return NULL;
}

/* .debug_aranges would be quicker, but clang leaves it out. */
static struct perch_error *index_units(struct dso *dso)
{
	struct dwarf_source *source = dso->state->source;
	struct scopes all = { .code_start = source->code_start };

	vec_for_each(unit, &source->file.units) {
		size_t before = source->ranges.all.count;

		if (!dwarf_unit_is_compiled(*unit))
			continue;
		TRY(scopes_add_ranges(&all, &(*unit)->root, &source->ranges, source->units.count));
		if (source->ranges.all.count > before)
			TRY(vec_push(&source->units,
				     (struct source_unit){ .dwarf = *unit,
							   .lock = PTHREAD_MUTEX_INITIALIZER }));
	}
	ranges_sort(&source->ranges);
	mention_limit(dso, &all);
	return NULL;
}

static const char *why_no_dwarf(const struct dso *dso, struct elf_file *file)
{
	if (!file)
		return dso->state->files.why_no_binary;
	if (dso->key.kind == DSO_MODULE)
		return "the lines of kernel modules are not read";
	if (elf_file_has_section(file, ".debug_info"))
		return "its debug information is damaged, or of a kind that cannot be read";
	if (dso->key.kind != DSO_FILE)
		return "it has no debug information; install the kernel's debug symbols";
	return "it has no debug information; build it with -g, install its debug symbols, "
	       "or set DEBUGINFOD_URLS";
}

static struct perch_error *read_source(struct dso *dso)
{
	struct dso_state *state = dso->state;
	struct dwarf_source *source = state->source;

	TRY(locate_separate(dso));
	struct elf_file *file = located_dwarf(dso);
	if (file && file->type != ET_REL && elf_file_has_section(file, ".debug_info"))
		TRY(open_dwarf(&source->file, file));
	if (source->file.units.count) {
		source->code_start = first_code_address(file);
		TRY(attach_shared(dso, file));
		TRY(index_units(dso));
	}
	if (source->units.count)
		return dso_locate_addresses(dso);
	state->why_no_lines = go_why_no_lines(dso) ?: why_no_dwarf(dso, file);
	return NULL;
}

struct perch_error *source_open(struct dso *dso)
{
	struct dso_state *state = dso->state;

	if (state->has_source)
		return NULL;
	HOLD(&state->lock);

	if (state->has_source)
		return NULL;
	TRY(dso_await_prefetch(dso));
	source_free(state->source); /* what an error left */
	state->source = calloc(1, sizeof(*state->source));
	NEED(state->source);
	TRY(read_source(dso));
	state->has_source = true;
	return NULL;
}

const char *source_split_name(const struct dwarf_unit *unit)
{
	return dwarf_entry_text(&unit->root, DW_AT_dwo_name)
		       ?: dwarf_entry_text(&unit->root, DW_AT_GNU_dwo_name);
}

static struct perch_error *try_split_file(struct dso *dso, struct source_unit *unit,
					  const char *folder, const char *name)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;

	if (unit->split->unit)
		return NULL;
	TRY(locate_split(dso, folder, name, &file));
	if (file)
		TRY(split_unit_open(unit->split, file, unit->dwarf));
	if (unit->split->unit)
		unit->split_file = TAKE(file);
	return NULL;
}

/* A skeleton keeps its lines, but its functions are in a .dwo or .dwp file. */
static struct perch_error *find_split_unit(struct dso *dso, struct source_unit *unit,
					   const char *name)
{
	struct dso_state *state = dso->state;
	const char *folder = dwarf_entry_text(&unit->dwarf->root, DW_AT_comp_dir);
	HOLD(&state->lock);

	if (unit->split)
		return NULL;
	TRY(dso_cut_name(dso, &state->arena, &name));
	unit->split = NEED(arena_new(&state->arena, struct split_unit, 1));
	TRY(locate_package(dso));
	if (state->files.package)
		TRY(split_unit_open(unit->split, state->files.package, unit->dwarf));
	TRY(try_split_file(dso, unit, "", name));
	if (*name != '/' && folder)
		TRY(try_split_file(dso, unit, folder, name));
	if (strchr(name, '/'))
		TRY(try_split_file(dso, unit, "", basename(name)));
	if (!unit->split->unit)
		warn_once(dso, "the split debug file", name,
			  "put it, or a .dwp package, beside the binary");
	return NULL;
}

static struct perch_error *join_unit(struct dso *dso, struct source_unit *unit)
{
	if (unit->is_joined)
		return NULL;
	const char *name = source_split_name(unit->dwarf);

	if (name)
		TRY(find_split_unit(dso, unit, name));
	unit->is_joined = true;
	return NULL;
}

static struct perch_error *read_unit(const struct dwarf_source *source, struct source_unit *unit)
{
	const struct dwarf_entry *root = &unit->dwarf->root;
	uint64_t offset;

	unit->is_read = true;
	unit->scopes.unit = unit->split && unit->split->unit ? unit->split->unit : unit->dwarf;
	unit->scopes.code_start = source->code_start;
	unit->lines = (struct line_table){ .home = &source->file,
					   .unit_folder = dwarf_entry_text(root, DW_AT_comp_dir),
					   .code_start = source->code_start };
	return dwarf_entry_number(root, DW_AT_stmt_list, &offset)
		       ? line_table_read(&unit->lines, offset)
		       : NULL;
}

static struct perch_error *search_unit(struct dso *dso, struct source_unit *unit, struct spot *spot)
{
	const struct dwarf_source *source = dso->state->source;

	TRY(join_unit(dso, unit));
	HOLD(&unit->lock);

	if (!unit->is_read)
		TRY(read_unit(source, unit));
	if (!source->lacks_shared)
		TRY(scopes_find(&unit->scopes, spot->address, &spot->scope));
	mention_limit(dso, &unit->scopes);
	if (unit->scopes.met_damage ||
	    (!unit->lines.rows.count && dwarf_entry_has(&unit->dwarf->root, DW_AT_stmt_list)))
		source_mention_damage(dso);
	spot->row = line_table_find(&unit->lines, spot->address);
	spot->unit = spot->row || spot->scope ? unit : NULL;
	return NULL;
}

/* In an open source. */
static const struct range *first_range(const struct dso *dso, uint64_t offset, uint64_t *address)
{
	const struct dwarf_source *source = dso->state->source;

	return source->units.count && dso_located_address(dso, offset, address)
		       ? ranges_find(&source->ranges, *address)
		       : NULL;
}

struct perch_error *source_find_part(struct dso *dso, uint64_t offset, struct source_part *part)
{
	const struct go_table *go;
	uint64_t address;

	/* Only the C in a Go program needs its DWARF, which is slow to unpack. */
	TRY(dso_go_table(dso, &go));
	if (go->count)
		return NULL;
	TRY(source_open(dso));
	const struct range *range = first_range(dso, offset, &address);

	if (!range)
		return NULL;
	struct source_unit *unit = &dso->state->source->units.items[range->item];

	*part = (struct source_part){ .number = range->item + 1, .is_unread = !unit->is_read };
	return join_unit(dso, unit);
}

struct perch_error *source_find_spot(struct dso *dso, uint64_t offset, struct spot *spot)
{
	TRY(source_open(dso));
	struct dwarf_source *source = dso->state->source;

	for (const struct range *range = first_range(dso, offset, &spot->address);
	     range && !spot->unit; range = ranges_find_next(&source->ranges, range, spot->address))
		TRY(search_unit(dso, &source->units.items[range->item], spot));
	if (spot->unit || !source->units.count)
		return NULL;
	HOLD(&dso->state->lock);

	dso->state->why_no_lines =
		dso->state->go.table.status
			? "its debug information does not cover those addresses"
			: "its debug information does not cover those addresses; "
			  "build all of it with -g";
	return NULL;
}
