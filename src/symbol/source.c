/* symbol/source.c: an address's inline frames and lines, from only the unit that it is in. */
#include <dwarf.h>
#include <errno.h>

#include "base/lock.h"
#include "base/text.h"
#include "dwarf/line_table.h"
#include "dwarf/scopes.h"
#include "dwarf/split_unit.h"
#include "elf/limits.h"
#include "symbol/source_proof.h"
#include "symbol/state.h"

enum {
	MOST_ORIGINS = 16
};

struct unit {
	Dwarf_Die die;
	bool is_read, is_listed;
	struct line_table lines;
	struct scopes scopes;
	struct elf_file *split_file; /* unless it is the package */
	struct split_unit *split;
};

struct dwarf_source {
	struct dwarf_file file, shared;
	uint64_t code_start;
	bool lacks_shared; /* so the names of functions are out of reach */
	bool has_warned, has_met_limit;
	VEC(struct unit) units;
	struct ranges ranges; /* of the units */
	struct map defined;   /* hashes of the names of functions, from the units listed so far */
	bool is_all_listed, omits_functions;
};

void source_free(struct dwarf_source *source)
{
	if (!source)
		return;
	vec_for_each(unit, &source->units) {
		line_table_release(&unit->lines);
		scopes_release(&unit->scopes);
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
	return dwarf_file_start(opened);
}

static void mention_limit(struct dso *dso, const struct scopes *scopes)
{
	struct dso_state *state = dso->state;

	if (!scopes->met_limit || state->source->has_met_limit)
		return;
	state->source->has_met_limit = true;
	note(state->symbols->options.notes, NOTE_WARNING,
	     "%s lacks inline frames where its DWARF passes the limit of %d levels or %d ranges",
	     dso->long_name, DEEPEST_TREE, MOST_RANGES);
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
	source->lacks_shared = wanted && !source->shared.dwarf;
	source->file.shared = shared ? &source->shared : NULL;
	if (source->shared.dwarf)
		dwarf_setalt(source->file.dwarf, source->shared.dwarf);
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
	Dwarf_Die die;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;;) {
		size_t before = source->ranges.all.count;

		errno = 0;
		if (dwarf_get_units(source->file.dwarf, unit, &unit, NULL, &type, &die, NULL))
			break;
		/* Before DWARF 5, libdw takes a skeleton that has children for a split unit. */
		if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_split_compile)
			continue;
		all.lists = range_unit_of(&source->file, &die);
		TRY(scopes_add_ranges(&all, &die, &source->ranges, source->units.count));
		if (source->ranges.all.count > before)
			TRY(vec_push(&source->units, (struct unit){ .die = die }));
	}
	if (errno == ENOMEM)
		return error_no_memory();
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

static struct perch_error *open_source(struct dso *dso)
{
	struct dso_state *state = dso->state;
	struct dwarf_source *source = state->source = NEED(calloc(1, sizeof(*source)));

	TRY(locate_separate(dso));
	struct elf_file *file = located_dwarf(dso);
	if (file && file->type != ET_REL && elf_file_has_section(file, ".debug_info"))
		TRY(open_dwarf(&source->file, file));
	if (source->file.dwarf) {
		source->code_start = first_code_address(file);
		TRY(attach_shared(dso, file));
		TRY(index_units(dso));
	}
	if (!source->units.count)
		state->why_no_lines = why_no_dwarf(dso, file);
	return NULL;
}

static struct perch_error *try_split_file(struct dso *dso, struct unit *unit, const char *folder,
					  const char *name)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;

	if (unit->split->file.dwarf)
		return NULL;
	TRY(locate_split(dso, folder, name, &file));
	if (file)
		TRY(split_unit_open(unit->split, file, &dso->state->source->file, &unit->die));
	if (unit->split->file.dwarf)
		unit->split_file = TAKE(file);
	return NULL;
}

/* A skeleton keeps its lines, but its functions are in a .dwo or .dwp file. */
static struct perch_error *find_split_unit(struct dso *dso, struct unit *unit)
{
	struct dso_state *state = dso->state;
	const struct dwarf_file *home = &state->source->file;
	const char *name = dwarf_file_text(home, &unit->die, DW_AT_dwo_name)
				   ?: dwarf_file_text(home, &unit->die, DW_AT_GNU_dwo_name);

	if (!name)
		return NULL;
	TRY(dso_cut_name(dso, &name));
	unit->split = NEED(arena_new(&state->arena, struct split_unit, 1));
	TRY(locate_package(dso));
	if (state->files.package)
		TRY(split_unit_open(unit->split, state->files.package, home, &unit->die));
	TRY(try_split_file(dso, unit, "", name));
	if (*name != '/' && unit->lines.unit_folder)
		TRY(try_split_file(dso, unit, unit->lines.unit_folder, name));
	if (strchr(name, '/'))
		TRY(try_split_file(dso, unit, "", basename(name)));
	if (!unit->split->file.dwarf) {
		warn_once(dso, "the split debug file", name,
			  "put it, or a .dwp package, beside the binary");
		return NULL;
	}
	Dwarf_Addr base = unit->scopes.lists.base;

	unit->scopes.unit = unit->split->root;
	unit->scopes.lists = range_unit_of(&unit->split->file, &unit->split->root);
	unit->scopes.lists.base = base;
	return NULL;
}

static struct perch_error *read_unit(struct dso *dso, struct unit *unit)
{
	struct dwarf_source *source = dso->state->source;
	const struct dwarf_file *home = &source->file;
	Dwarf_Word offset;

	unit->is_read = true;
	unit->scopes = (struct scopes){ .unit = unit->die,
					.code_start = source->code_start,
					.lists = range_unit_of(home, &unit->die) };
	unit->lines = (struct line_table){ .home = home,
					   .unit_folder = dwarf_file_text(home, &unit->die,
									  DW_AT_comp_dir),
					   .code_start = source->code_start };
	if (dwarf_file_number(&unit->die, DW_AT_stmt_list, &offset))
		TRY(line_table_read(&unit->lines, offset));
	TRY(find_split_unit(dso, unit));
	dwarf_file_fetch_unit(unit->scopes.lists.file, &unit->scopes.unit);
	return NULL;
}

/* The entry that @die completes. Some libdw seek DWARF 5's shared entries in the wrong file. */
static bool go_to_origin(const struct dwarf_file *file, Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Word offset;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	if (link.form != DW_FORM_ref_sup4 && link.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&link, die);
	link.form = link.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
	return file->shared && dwarf_formudata(&link, &offset) == 0 &&
	       dwarf_offdie(file->shared->dwarf, offset, die);
}

static const char *function_name(const struct dwarf_file *file, Dwarf_Die die)
{
	const char *plain = NULL, *mangled;
	int hops = 0;

	do {
		dwarf_file_fetch_entry(file, &die);
		mangled = dwarf_file_text(file, &die, DW_AT_linkage_name)
				  ?: dwarf_file_text(file, &die, DW_AT_MIPS_linkage_name);
		plain = plain ?: dwarf_file_text(file, &die, DW_AT_name);
	} while (!mangled && hops++ < MOST_ORIGINS && go_to_origin(file, &die));
	return mangled ?: plain;
}

static struct perch_error *name_scope(struct dso *dso, const struct unit *unit,
				      struct dwarf_scope *scope)
{
	if (scope->is_named)
		return NULL;
	const char *name = function_name(unit->scopes.lists.file, scope->die);

	scope->is_named = true;
	return name ? dso_shown_name(dso, name, &scope->name) : NULL;
}

/* Each scope is at the line from which the one inside it was called. */
static struct perch_error *list_locations(struct dso *dso, struct unit *unit,
					  struct dwarf_scope *scope, const struct line_row *row,
					  struct source_locations *locations)
{
	struct arena *arena = &dso->state->arena;
	Dwarf_Word file = row ? (Dwarf_Word)row->file : UINT64_MAX, line = row ? row->line : 0;
	size_t count = 1;

	for (const struct dwarf_scope *inner = scope; inner && inner->distance;
	     inner -= inner->distance)
		count++;

	struct source_location *items = NEED(arena_new(arena, struct source_location, count));
	for (size_t i = 0; i < count; i++) {
		TRY(line_table_path(&unit->lines, file, arena, &items[i].file));
		items[i].line = line;
		if (!scope)
			break;
		TRY(name_scope(dso, unit, scope));
		items[i].function = scope->name;
		if (!dwarf_file_number(&scope->die, DW_AT_call_file, &file))
			file = UINT64_MAX;
		if (!dwarf_file_number(&scope->die, DW_AT_call_line, &line))
			line = 0;
		scope -= scope->distance;
	}
	*locations = (struct source_locations){ items, count };
	return NULL;
}

/* What covers an address. Its unit is NULL if nothing does. */
struct spot {
	struct unit *unit;
	struct dwarf_scope *scope;
	const struct line_row *row;
};

static struct perch_error *find_spot(struct dso *dso, uint64_t offset, struct spot *spot)
{
	struct dso_state *state = dso->state;
	uint64_t address;
	bool has_address;

	if (!state->source)
		TRY(open_source(dso));
	struct dwarf_source *source = state->source;
	if (!source->units.count)
		return NULL;
	TRY(dso_find_address(dso, offset, &address, &has_address));

	const struct range *range = has_address ? ranges_find(&source->ranges, address) : NULL;
	for (; range; range = ranges_find_next(&source->ranges, range, address)) {
		struct unit *unit = &source->units.items[range->item];

		if (!unit->is_read)
			TRY(read_unit(dso, unit));
		if (!source->lacks_shared)
			TRY(scopes_find(&unit->scopes, address, &spot->scope));
		mention_limit(dso, &unit->scopes);
		spot->row = line_table_find(&unit->lines, address);
		if (spot->row || spot->scope) {
			spot->unit = unit;
			return NULL;
		}
	}
	state->why_no_lines = "its debug information does not cover those addresses; "
			      "build all of it with -g";
	return NULL;
}

struct perch_error *source_find(struct dso *dso, uint64_t offset,
				struct source_locations *locations)
{
	struct spot spot = {};

	TRY(find_spot(dso, offset, &spot));
	return spot.unit ? list_locations(dso, spot.unit, spot.scope, spot.row, locations) : NULL;
}

struct perch_error *source_find_callee(struct dso *dso, uint64_t offset, const char **name)
{
	struct spot spot = {};
	Dwarf_Die callee;
	uint64_t address;
	bool has_address;

	*name = NULL;
	TRY(find_spot(dso, offset, &spot));
	TRY(dso_find_address(dso, offset, &address, &has_address));
	/* rustc merges functions before it describes the calls, which then all name one of them. */
	if (spot.scope && dwarf_srclang(&spot.unit->scopes.unit) != DW_LANG_Rust &&
	    scopes_find_callee(&spot.unit->scopes, spot.scope, address + 1, &callee))
		*name = function_name(spot.unit->scopes.lists.file, callee);
	return NULL;
}

static struct perch_error *list_functions(struct dwarf_source *source, Dwarf_Die *unit)
{
	const void *last = NULL; /* damage could lead the walk back */
	Dwarf_Die die;

	dwarf_file_fetch_unit(&source->file, unit);
	source->omits_functions |=
		dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name);
	for (int end = dwarf_child(unit, &die); !end && (uintptr_t)die.addr > (uintptr_t)last;
	     end = dwarf_siblingof(&die, &die)) {
		last = die.addr;
		/* LTO's entries with an origin repeat those of the units that were compiled. */
		if (dwarf_tag(&die) != DW_TAG_subprogram ||
		    dwarf_hasattr(&die, DW_AT_declaration) ||
		    dwarf_hasattr(&die, DW_AT_abstract_origin))
			continue;
		const char *name = function_name(&source->file, die);

		/* clang's -g1 has only the functions that inlining needs, and no line for them. */
		if (name && dwarf_hasattr_integrate(&die, DW_AT_decl_line))
			NEED(map_entry(&source->defined, hash_bytes(name, strlen(name))));
	}
	return NULL;
}

/* A compiler folds within a unit, so the others are read only if that one lacks the name. */
struct perch_error *source_find_definition(struct dso *dso, uint64_t address, const char *name,
					   enum dwarf_definition *definition)
{
	struct elf_file *file = located_dwarf(dso);
	uint64_t key = hash_bytes(name, strlen(name));
	Dwarf_Die die;

	*definition = DEFINITION_UNKNOWN;
	if (!file || !elf_file_has_section(file, ".debug_info"))
		return NULL;
	if (!dso->state->source)
		TRY(open_source(dso));
	struct dwarf_source *source = dso->state->source;
	const struct range *range = ranges_find(&source->ranges, address);

	if (!range || source->lacks_shared)
		return NULL;
	struct unit *home = &source->units.items[range->item];

	if (!home->is_listed)
		TRY(list_functions(source, &home->die));
	home->is_listed = true;
	if (!map_find(&source->defined, key) && !source->is_all_listed) {
		for (Dwarf_CU *unit = NULL;
		     !dwarf_get_units(source->file.dwarf, unit, &unit, NULL, NULL, &die, NULL);)
			if (die.addr)
				TRY(list_functions(source, &die));
		source->is_all_listed = true;
	}
	if (!source->omits_functions)
		*definition = map_find(&source->defined, key) ? DEFINITION_FOUND : DEFINITION_NONE;
	return NULL;
}

/* An entry of another unit numbers its files in another table, so the search ends there. */
static struct perch_error *find_definition(struct dso *dso, struct unit *unit, Dwarf_Die die,
					   const char *path, struct source_proof *proof)
{
	const struct dwarf_file *home = unit->scopes.lists.file;
	Dwarf_Word file = UINT64_MAX, line = 0;
	const char *name = NULL, *defined_in;

	for (int hops = 0; hops < MOST_ORIGINS && die.cu == unit->die.cu; hops++) {
		Dwarf_Word number;

		if (file == UINT64_MAX && dwarf_file_number(&die, DW_AT_decl_file, &number))
			file = number;
		if (!line && dwarf_file_number(&die, DW_AT_decl_line, &number))
			line = number;
		name = name ?: dwarf_file_text(home, &die, DW_AT_name);
		if (!go_to_origin(home, &die))
			break;
	}
	TRY(line_table_path(&unit->lines, file, &dso->state->arena, &defined_in));
	if (name && defined_in && text_equals(defined_in, path)) {
		proof->function = name;
		proof->function_line = line;
	}
	return NULL;
}

struct perch_error *dso_source_proof(struct dso *dso, uint64_t offset, const char *path,
				     struct source_proof *proof)
{
	static const struct md5 none; /* assemblers fill in zeros where they were given none */
	struct dso_state *state = dso->state;
	struct spot spot = {};
	HOLD(&state->lock);

	*proof = (struct source_proof){ .ran_by = state->symbols->options.ended_by };
	if (state->jit)
		return NULL;
	TRY(job_wait(&state->prefetch));
	TRY(find_spot(dso, offset, &spot));
	for (size_t i = 0; spot.unit && i < spot.unit->lines.files.count && !proof->md5; i++) {
		const uint8_t *md5 = spot.unit->lines.files.items[i].md5;
		const char *listed = NULL;

		if (md5 && memcmp(md5, &none, sizeof(none)) != 0)
			TRY(line_table_path(&spot.unit->lines, i, &state->arena, &listed));
		if (listed && text_equals(listed, path))
			proof->md5 = md5;
	}
	for (const struct dwarf_scope *scope = spot.scope; scope && !proof->function;
	     scope = scope->distance ? scope - scope->distance : NULL)
		TRY(find_definition(dso, spot.unit, scope->die, path, proof));
	return NULL;
}

struct perch_error *dso_source_column(struct dso *dso, uint64_t offset, uint32_t *column)
{
	struct spot spot = {};
	HOLD(&dso->state->lock);

	TRY(job_wait(&dso->state->prefetch));
	if (!dso->state->jit)
		TRY(find_spot(dso, offset, &spot));
	*column = spot.row ? spot.row->column : 0;
	return NULL;
}
