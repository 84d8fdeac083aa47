/*
 * gotable/open.c: finds the table, and the runtime's description of it (moduledata).
 *
 * Neither has a section of its own in every kind of link, so they are known by their agreement.
 */
#include "base/lock.h"
#include "gotable/table.h"

static const struct go_layout layouts[] = {
	{ .magic = 0xfffffff0,
	  .flags_at = 37,
	  .inlined_size = 20,
	  .inlined_name_at = 12 }, /* 1.18 */
	{ .magic = 0xfffffff1,
	  .flags_at = 41,
	  .inlined_size = 16,
	  .inlined_name_at = 4 }, /* 1.20 */
};

enum {
	PARTS = 5, /* names, units, files, values and functions */
	/* Words of moduledata. It starts with the table's address, and a slice for each part. */
	SLICE_WORDS = 3,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	/* Later words move between versions, with no change of magic. */
	MODULE_FIRST_FUNCDATA = 38,
	MODULE_LAST_FUNCDATA = 48,
	/* A program may embed other Go programs, whose tables look as good as its own. */
	MOST_TRIES = 256,
};

struct search {
	struct elf_file *file;
	uint8_t word_size;
	struct span relocations;
	unsigned tries;
	uint64_t header, offsets[PARTS]; /* of the candidate, and of its parts from there */
};

static uint64_t take_word(const struct search *search, struct cursor *c)
{
	return search->word_size == 8 ? cursor_u64(c) : cursor_u32(c);
}

static struct cursor cursor_from(const struct search *search, uint64_t address, uint64_t size)
{
	return cursor_at(elf_file_bytes_at(search->file, address, size), 0, search->file->swap);
}

/* lld leaves a pointer of position-independent code as 0, with its value in a relocation. */
static bool take_relocation(const struct search *search, struct cursor *c, uint64_t *place,
			    uint64_t *value)
{
	*place = take_word(search, c);
	take_word(search, c);
	*value = take_word(search, c);
	return !c->overrun;
}

static uint64_t module_word(const struct search *search, uint64_t module, unsigned index)
{
	uint64_t address = module + (uint64_t)index * search->word_size, place, value;
	struct cursor c = cursor_from(search, address, search->word_size);
	uint64_t word = take_word(search, &c);

	for (c = cursor_at(search->relocations, 0, c.swap);
	     !word && take_relocation(search, &c, &place, &value);)
		word = place == address ? value : 0;
	return word;
}

static bool ends_with_nul(struct span texts)
{
	return texts.size && !*elf_text_at(texts, texts.size - 1);
}

/* With sorted entries that lie in the file, all their sizes take linear time to decode. */
static bool entries_are_sound(const struct go_table *table, uint64_t max_pc)
{
	uint32_t end = go_entry_offset(table, table->count);

	for (uint32_t i = 0; i < table->count; i++)
		if (go_entry_offset(table, i) > go_entry_offset(table, i + 1))
			return false;
	return table->text + end == max_pc && end <= table->file->image->bytes.size;
}

static bool read_module(struct search *search, uint64_t module, struct go_table *table)
{
	struct span *parts[PARTS] = { &table->names, &table->units, &table->files, &table->values,
				      &table->functions };

	search->tries++;
	for (unsigned i = 0; i < PARTS; i++) {
		uint64_t start = search->header + search->offsets[i];
		uint64_t size = module_word(search, module, 2 + i * SLICE_WORDS);

		if (module_word(search, module, 1 + i * SLICE_WORDS) != start)
			return false;
		if (parts[i] == &table->units) /* whose items are not bytes */
			size = search->offsets[i + 1] - search->offsets[i];
		*parts[i] = elf_file_bytes_at(search->file, start, size);
	}
	table->text = module_word(search, module, MODULE_TEXT);
	if (!ends_with_nul(table->names) || !ends_with_nul(table->files) ||
	    table->count >= table->functions.size / 8 ||
	    !entries_are_sound(table, module_word(search, module, MODULE_MAX_PC)))
		return false;
	for (unsigned i = MODULE_FIRST_FUNCDATA; i <= MODULE_LAST_FUNCDATA; i++) {
		table->funcdata = module_word(search, module, i);
		if (go_inlining_is_sound(table))
			return true;
	}
	table->funcdata = 0;
	return true;
}

static bool find_module(struct search *search, struct go_table *table)
{
	struct cursor c = cursor_at(search->relocations, 0, search->file->swap);
	uint64_t place, value;

	while (search->tries < MOST_TRIES && take_relocation(search, &c, &place, &value))
		if (value == search->header && read_module(search, place, table))
			return true;
	vec_for_each(segment, &search->file->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_W) ||
		    ++search->tries >= MOST_TRIES)
			continue;
		c = cursor_from(search, segment->address, segment->file_size);
		for (place = segment->address; cursor_left(&c) && search->tries < MOST_TRIES;
		     place += search->word_size)
			if (take_word(search, &c) == search->header &&
			    read_module(search, place, table))
				return true;
	}
	return false;
}

static bool read_header(struct search *search, struct cursor c, struct go_table *table)
{
	uint32_t magic = cursor_u32(&c);

	table->layout = NULL;
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (layouts[i].magic == magic)
			table->layout = &layouts[i];
	if (!table->layout || cursor_u16(&c))
		return false;
	table->pc_unit = cursor_u8(&c);
	if (!table->pc_unit || cursor_u8(&c) != search->word_size)
		return false;
	table->count = take_word(search, &c);
	cursor_take(&c, 2,
		    search->word_size); /* the number of files, and once the text's address */
	for (size_t i = 0; i < PARTS; i++)
		search->offsets[i] = take_word(search, &c);
	search->tries++;
	return !c.overrun;
}

static bool search_range(struct search *search, uint64_t address, uint64_t size,
			 struct go_table *table)
{
	struct cursor c = cursor_from(search, address, size);

	for (search->header = address; cursor_left(&c) && search->tries < MOST_TRIES;
	     search->header += search->word_size, take_word(search, &c))
		if (read_header(search, c, table) && find_module(search, table))
			return true;
	return false;
}

static bool find_table(struct search *search, struct go_table *table)
{
	/* In an external link of position-independent code, it is merged into the last. */
	static const char *const homes[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	struct elf_file *file = search->file;
	GElf_Shdr header;
	HOLD(&file->lock);

	if (elf_file_find(file, ".rela.dyn", &header))
		search->relocations = elf_file_bytes_at(file, header.sh_addr, header.sh_size);
	for (size_t i = 0; i < COUNT_OF(homes); i++)
		if (elf_file_find(file, homes[i], &header))
			return search_range(search, header.sh_addr, header.sh_size, table);
	return false;
}

void go_table_open(struct go_table *table, struct elf_file *file)
{
	struct search search = { .file = file, .word_size = file->is_64_bit ? 8 : 4 };

	*table = (struct go_table){ .status = GO_TABLE_READ, .file = file };
	if (!elf_file_has_section(file, ".go.buildinfo") &&
	    !elf_file_has_section(file, ".gopclntab"))
		*table = (struct go_table){ .status = GO_NOT_GO };
	else if (!find_table(&search, table))
		*table = (struct go_table){ .status = GO_TABLE_UNREADABLE };
}
