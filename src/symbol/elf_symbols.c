/* symbol/elf_symbols.c: picks the functions, data and labels out of an ELF symbol table. */
#include "symbol/elf_symbols.h"

#include <limits.h>

#include "base/lock.h"
#include "base/text.h"
#include "elf/symtab.h"
#include "symbol/demangle.h"

/* What a symbol needs of its section. */
struct home {
	bool is_loaded, takes_labels;
	uint64_t base; /* is added to a symbol's value */
	uint64_t end;
};

typedef VEC(struct home) home_list;

/* The kernel puts a module's code first, section after section, and its start-up code apart. */
static void place_in_module(struct home *home, const GElf_Shdr *header, const char *name,
			    uint64_t *code_size)
{
	home->is_loaded &= header->sh_flags & SHF_EXECINSTR && !text_after(name, ".init");
	if (!home->is_loaded)
		return;
	home->base = ROUND_UP(*code_size, MAX(header->sh_addralign, 1));
	home->end = *code_size = home->base + header->sh_size;
}

static struct perch_error *read_homes(const struct elf_file *file, home_list *homes)
{
	uint64_t code_size = 0;

	TRY(vec_resize(homes, 1));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header = {};

		gelf_getshdr(section, &header);
		const char *name = elf_file_section_name(file, &header);
		struct home home = {
			.is_loaded = header.sh_flags & SHF_ALLOC,
			.takes_labels = strstr(name, "text") || strstr(name, "data"),
			.end = header.sh_addr + header.sh_size,
		};
		if (file->type == ET_REL)
			place_in_module(&home, &header, name, &code_size);
		TRY(vec_push(homes, home));
	}
	return NULL;
}

static bool is_wanted(const GElf_Sym *symbol, const struct home *home)
{
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);

	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return home->is_loaded;
	case STT_NOTYPE:
		return home->is_loaded && home->takes_labels && visibility != STV_HIDDEN &&
		       visibility != STV_INTERNAL;
	default:
		return false;
	}
}

/* $x, $d and the like only tell code from data. */
static bool is_mapping_symbol(const struct arch *arch, const char *name)
{
	if (name[0] != '$' || !name[1] || !strchr("adtx", name[1]))
		return false;
	return arch->mapping_symbols == MAPPING_SYMBOLS_SUFFIXED ||
	       (arch->mapping_symbols == MAPPING_SYMBOLS_DOTTED && (!name[2] || name[2] == '.'));
}

static struct table_entry entry_of(const struct arch *arch, const GElf_Sym *symbol,
				   const struct home *home, const char *name)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
	uint64_t start = home->base + symbol->st_value;

	if (arch->has_thumb_bit && type == STT_FUNC)
		start &= ~1ULL;
	uint64_t size = symbol->st_size ?: home->end - MIN(start, home->end);

	return (struct table_entry){
		.start = start,
		.name = name,
		.size = MIN(size, UINT32_MAX),
		.rank = (type != STT_NOTYPE ? RANK_TYPED : 0) |
			(binding != STB_WEAK ? RANK_NOT_WEAK : 0) |
			(binding == STB_GLOBAL ? RANK_GLOBAL : 0),
		.is_open_ended = !symbol->st_size,
	};
}

/* gold, lld and mold can fold identical functions, and each leaves its mark. GNU ld cannot. */
static struct perch_error *check_linker(struct elf_file *file, bool *can_fold)
{
	GElf_Shdr header;
	struct span comment;

	TRY(elf_file_contents(file, elf_file_find(file, ".comment", &header), &comment));
	*can_fold = elf_file_find(file, ".note.gnu.gold-version", &header) ||
		    (comment.size && (memmem(comment.data, comment.size, "LLD", 3) ||
				      memmem(comment.data, comment.size, "mold", 4)));
	return NULL;
}

/*
 * Nothing in a symbol tells a folded function from an alias. But only C makes much use of aliases,
 * which are then weak or have reserved names, and compilers fold only its static functions.
 */
static enum folding folding_of(const GElf_Sym *symbol, const char *name, bool is_static,
			       bool linker_can_fold)
{
	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size)
		return NEVER_FOLDED;
	if (is_mangled(name))
		return MAY_BE_FOLDED;
	if (is_static)
		return STATIC_FUNCTION;
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK || text_after(name, "__"))
		return NEVER_FOLDED;
	return linker_can_fold ? MAY_BE_FOLDED : FOLDED_WITH_STATIC;
}

/* The index of the last STT_FILE symbol; 0 if there is none. */
static int find_last_file(const struct elf_symtab *symtab)
{
	GElf_Sym symbol;

	for (int i = MIN(symtab->header.sh_info, INT_MAX) - 1;
	     i > 0 && gelf_getsym(symtab->data, i, &symbol); i--)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			return i;
	return 0;
}

struct perch_error *elf_symbols_add(struct elf_file *file, uint32_t section_type,
				    struct table *table)
{
	HOLD(&file->lock);
	const struct arch *arch = arch_from_elf(file->machine);
	AUTO(vec_release) home_list homes = {};
	struct elf_symtab symtab;
	GElf_Sym symbol;
	bool linker_can_fold, in_source_file = false;

	TRY(elf_symtab_open(&symtab, file, section_type));
	if (!symtab.data)
		return NULL;
	TRY(read_homes(file, &homes));
	TRY(check_linker(file, &linker_can_fold));
	int last_file = find_last_file(&symtab);

	for (int i = 1; gelf_getsym(symtab.data, i, &symbol); i++) {
		const char *name = elf_text_at(symtab.names, symbol.st_name);

		/*
		 * GNU ld puts the symbols that it made local after a last file with no name. An
		 * earlier one is the output of gcc's LTO, which folds across source files.
		 */
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			bool has_name = name && *name;

			in_source_file = has_name || i < last_file;
			linker_can_fold |= !has_name && i < last_file;
		}
		if (!symbol.st_name || !name || symbol.st_shndx >= MIN(homes.count, SHN_LORESERVE))
			continue;
		const struct home *home = &homes.items[symbol.st_shndx];

		if (!is_wanted(&symbol, home) ||
		    (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && is_mapping_symbol(arch, name)))
			continue;
		struct table_entry entry = entry_of(arch, &symbol, home, name);
		bool is_static = in_source_file && GELF_ST_BIND(symbol.st_info) == STB_LOCAL &&
				 GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;

		entry.folding = folding_of(&symbol, name, is_static, linker_can_fold);
		TRY(vec_push(&table->entries, entry));
	}
	return NULL;
}

uint64_t elf_branch_target(const struct elf_file *file, uint64_t end, enum flow flow)
{
	const struct arch *arch = arch_from_elf(file->machine);
	uint8_t size = arch->call_sizes[0];

	if (!arch->shape)
		return 0;
	struct shape shape = arch->shape(elf_file_bytes_at(file, end - size, size));

	if (shape.size != size || shape.flow != flow || shape_is_indirect(shape))
		return 0;
	return end - size + shape.distance;
}
