/* symbol/source.c: from an address to its inline frames and lines, reading only the unit it is in.
 */
#include <dwarf.h>
#include <limits.h>

#include "symbol/dwarf_file.h"
#include "symbol/line_table.h"
#include "symbol/lock.h"
#include "symbol/scopes.h"
#include "symbol/state.h"

enum {
	MOST_ORIGINS = 16
};

struct unit {
	Dwarf_Die die;
	bool is_read;
	struct line_table lines;
	struct scopes scopes;
};

struct source {
	struct dwarf_file file, shared;
	struct line_sections sections;
	bool lacks_shared; /* so the names of functions are out of reach */
	bool has_warned;
	VEC(struct unit) units;
	struct ranges ranges; /* of the units */
};

void source_free(struct source *source)
{
	if (!source)
		return;
	vec_for_each(unit, &source->units) {
		line_table_release(&unit->lines);
		scopes_release(&unit->scopes);
	}
	vec_release(&source->units);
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

static struct perch_error *section_bytes(struct elf_file *file, const char *name,
					 struct span *bytes)
{
	struct elf_section section;

	TRY(elf_file_section(file, name, &section));
	*bytes = section.bytes;
	return NULL;
}

static void warn_once(struct object *object, const char *what, const char *name, const char *remedy)
{
	struct object_state *state = object->state;

	if (state->source->has_warned)
		return;
	state->source->has_warned = true;
	note(state->symbols->options.notes, NOTE_WARNING,
	     "%s has no inline frames where it needs %s '%s'; %s", object->long_name, what, name,
	     remedy);
}

/* dwz moves what several files have in common to one that they share. */
static struct perch_error *attach_shared(struct object *object, struct elf_file *file)
{
	struct source *source = object->state->source;
	const char *wanted;

	TRY(locate_shared(object, file, &wanted));
	struct elf_file *shared = object->state->files.shared;
	if (shared) {
		TRY(dwarf_file_open(&source->shared, shared));
		TRY(section_bytes(shared, ".debug_str", &source->sections.shared_strings));
	}
	source->lacks_shared = wanted && !source->shared.dwarf;
	if (source->shared.dwarf)
		dwarf_setalt(source->file.dwarf, source->shared.dwarf);
	if (source->lacks_shared)
		warn_once(object, "the shared debug file", wanted,
			  "install it, or set DEBUGINFOD_URLS");
	return NULL;
}

/* .debug_aranges would be quicker, but clang leaves it out. */
static struct perch_error *index_units(struct source *source)
{
	Dwarf_Die die;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(source->file.dwarf, unit, &unit, NULL, &type, &die, NULL);) {
		size_t before = source->ranges.all.count;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		TRY(scopes_add_ranges(&source->ranges, &die, source->sections.code_start,
				      source->units.count));
		if (source->ranges.all.count > before)
			TRY(vec_push(&source->units, (struct unit){ die }));
	}
	ranges_sort(&source->ranges);
	return NULL;
}

static const char *why_no_dwarf(const struct object *object, struct elf_file *file)
{
	if (!file)
		return object->state->files.why_no_binary;
	if (object->key.kind == OBJECT_MODULE)
		return "the lines of kernel modules are not read";
	if (elf_file_has_section(file, ".debug_info"))
		return "its debug information is damaged, or of a kind that cannot be read";
	if (object->key.kind != OBJECT_FILE)
		return "it has no debug information; install the kernel's debug symbols";
	return "it has no debug information; build it with -g, install its debug symbols, "
	       "or set DEBUGINFOD_URLS";
}

static struct perch_error *open_source(struct object *object)
{
	struct object_state *state = object->state;
	struct source *source = state->source = NEED(calloc(1, sizeof(*source)));

	TRY(locate_separate(object));
	struct elf_file *file = located_dwarf(object);
	if (file && file->type != ET_REL && elf_file_has_section(file, ".debug_info"))
		TRY(dwarf_file_open(&source->file, file));
	if (source->file.dwarf) {
		source->sections.swap = file->swap;
		source->sections.code_start = first_code_address(file);
		TRY(section_bytes(file, ".debug_line", &source->sections.programs));
		TRY(section_bytes(file, ".debug_str", &source->sections.strings));
		TRY(section_bytes(file, ".debug_line_str", &source->sections.line_strings));
		TRY(attach_shared(object, file));
		TRY(index_units(source));
	}
	if (!source->units.count)
		state->why_no_lines = why_no_dwarf(object, file);
	return NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

/* libdw opens these paths unseen, and would wait for ever at a FIFO. */
static bool leads_to_special_file(const struct object *object, Dwarf_Die *unit, const char *name)
{
	const char *file = located_dwarf(object)->path, *built_in = text_of(unit, DW_AT_comp_dir);
	int folder = basename(file) - file;
	char paths[4][PATH_MAX];
	struct stat status;

	snprintf(paths[0], PATH_MAX, "%s", name);
	snprintf(paths[1], PATH_MAX, "%.*s%s", folder, file, name);
	snprintf(paths[2], PATH_MAX, "%s/%s", built_in ?: ".", name);
	snprintf(paths[3], PATH_MAX, "%.*s%s/%s", folder, file, built_in ?: ".", name);
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (stat(paths[i], &status) == 0 && !S_ISREG(status.st_mode))
			return true;
	return false;
}

/* A skeleton keeps its lines, but its functions are in a .dwo or .dwp file. */
static void find_split_unit(struct object *object, struct unit *unit)
{
	Dwarf_Die split = {};
	uint8_t type = 0;

	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return;
	const char *name =
		text_of(&unit->die, DW_AT_dwo_name) ?: text_of(&unit->die, DW_AT_GNU_dwo_name) ?: "";

	if (!leads_to_special_file(object, &unit->die, name))
		dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (split.addr)
		unit->scopes.unit = split;
	else
		warn_once(object, "the split debug file", name,
			  "put it beside the binary (a .dwp package needs elfutils 0.191)");
}

static struct perch_error *read_unit(struct object *object, struct unit *unit)
{
	struct source *source = object->state->source;
	Dwarf_Word offset;

	unit->is_read = true;
	unit->scopes = (struct scopes){ unit->die, source->sections.code_start };
	if (number_of(&unit->die, DW_AT_stmt_list, &offset))
		TRY(line_table_read(&unit->lines, &source->sections, offset,
				    source->lacks_shared ? NULL
							 : text_of(&unit->die, DW_AT_comp_dir)));
	find_split_unit(object, unit);
	return NULL;
}

/* The entry that @die completes. Some libdw seek DWARF 5's shared entries in the wrong file. */
static bool go_to_origin(const struct source *source, Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Word offset;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	if (link.form != DW_FORM_ref_sup4 && link.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&link, die);
	link.form = link.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
	return dwarf_formudata(&link, &offset) == 0 &&
	       dwarf_offdie(source->shared.dwarf, offset, die);
}

static const char *function_name(const struct source *source, Dwarf_Die die)
{
	const char *plain = NULL, *mangled;
	int hops = 0;

	do {
		mangled =
			text_of(&die, DW_AT_linkage_name) ?: text_of(&die, DW_AT_MIPS_linkage_name);
		plain = plain ?: text_of(&die, DW_AT_name);
	} while (!mangled && hops++ < MOST_ORIGINS && go_to_origin(source, &die));
	return mangled ?: plain;
}

static struct perch_error *name_scope(struct object *object, struct scope *scope)
{
	if (scope->is_named)
		return NULL;
	const char *name = function_name(object->state->source, scope->die);

	scope->is_named = true;
	if (!name)
		return NULL;
	/* A copy, as the file may be overwritten before a recording stores the name. */
	return object_shown_name(object, NEED(arena_strdup(&object->state->arena, name)),
				 &scope->name);
}

/* Each scope is at the line from which the one inside it was called. */
static struct perch_error *list_places(struct object *object, struct unit *unit,
				       struct scope *scope, const struct line_row *row,
				       struct source_places *places)
{
	struct arena *arena = &object->state->arena;
	Dwarf_Word file = row ? row->file : UINT64_MAX, line = row ? row->line : 0;
	size_t count = 1;

	for (const struct scope *inner = scope; inner && inner->distance; inner -= inner->distance)
		count++;

	struct source_place *items = NEED(arena_new(arena, struct source_place, count));
	for (size_t i = 0; i < count; i++) {
		TRY(line_table_path(&unit->lines, file, arena, &items[i].file));
		items[i].line = line;
		if (!scope)
			break;
		TRY(name_scope(object, scope));
		items[i].function = scope->name;
		if (!number_of(&scope->die, DW_AT_call_file, &file))
			file = UINT64_MAX;
		if (!number_of(&scope->die, DW_AT_call_line, &line))
			line = 0;
		scope -= scope->distance;
	}
	*places = (struct source_places){ items, count };
	return NULL;
}

struct perch_error *source_find(struct object *object, uint64_t offset,
				struct source_places *places)
{
	struct object_state *state = object->state;
	uint64_t address;
	bool has_address;

	if (!state->source)
		TRY(open_source(object));
	struct source *source = state->source;
	if (!source->units.count)
		return NULL;
	TRY(object_find_address(object, offset, &address, &has_address));

	const struct range *range = has_address ? ranges_find(&source->ranges, address) : NULL;
	for (; range; range = ranges_find_next(&source->ranges, range, address)) {
		struct unit *unit = &source->units.items[range->item];
		struct scope *scope = NULL;

		if (!unit->is_read)
			TRY(read_unit(object, unit));
		if (!source->lacks_shared)
			TRY(scopes_find(&unit->scopes, address, &scope));
		const struct line_row *row = line_table_find(&unit->lines, address);
		if (row || scope)
			return list_places(object, unit, scope, row, places);
	}
	state->why_no_lines = "its debug information does not cover those addresses; "
			      "build all of it with -g";
	return NULL;
}
