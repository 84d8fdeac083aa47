#include "elf/exports.h"

#include "base/lock.h"
#include "base/text.h"
#include "elf/symtab.h"

static struct perch_error *search(struct elf_file *file, uint32_t type, const char *name,
				  uint64_t *address)
{
	HOLD(&file->lock);
	struct elf_symtab symtab;
	GElf_Sym symbol;

	*address = 0;
	TRY(elf_symtab_open(&symtab, file, type));
	for (int i = 0; !*address && gelf_getsym(symtab.data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    text_equals(elf_text_at(symtab.names, symbol.st_name) ?: "", name))
			*address = symbol.st_value;
	return NULL;
}

/* Word @index of a section, of @size bytes; 0 if it has no such word. */
static struct cursor item_of(struct elf_file *file, struct span section, uint64_t index,
			     size_t size)
{
	struct cursor c = cursor_at(section, index * size, file->swap);

	return cursor_at(image_fetch(file->image, cursor_span(&c, size)), 0, file->swap);
}

static uint32_t word_of(struct elf_file *file, struct span section, uint64_t index)
{
	struct cursor c = item_of(file, section, index, sizeof(uint32_t));

	return cursor_u32(&c);
}

struct perch_error *elf_export(struct elf_file *file, const char *name, uint64_t *address)
{
	static const char *const names[] = { ".gnu.hash", ".dynsym", ".dynstr" };
	struct span sections[COUNT_OF(names)];
	uint32_t hash = 5381;

	TRY(elf_file_lazy_sections(file, names, COUNT_OF(names), sections));

	/* Four words, a Bloom filter, each bucket's first symbol, and then each symbol's hash. */
	struct span table = sections[0];
	uint32_t buckets = word_of(file, table, 0), first = word_of(file, table, 1);
	uint64_t start = 4 + 2ULL * word_of(file, table, 2);

	if (!buckets || !file->is_64_bit)
		return search(file, SHT_DYNSYM, name, address);
	*address = 0;
	for (const char *next = name; *next; next++)
		hash = hash * 33 + (uint8_t)*next;
	for (uint64_t i = word_of(file, table, start + hash % buckets); i && i >= first; i++) {
		uint32_t listed = word_of(file, table, start + buckets + i - first);

		if ((listed | 1) == (hash | 1)) {
			struct cursor c = item_of(file, sections[1], i, sizeof(Elf64_Sym));
			const char *text = elf_text_at(sections[2], cursor_u32(&c));

			cursor_u16(&c);
			if (cursor_u16(&c) != SHN_UNDEF && text &&
			    text_equals(image_fetch_text(file->image, text) ?: "", name))
				*address = cursor_u64(&c);
		}
		if (*address || !listed || listed & 1) /* the last in its bucket */
			break;
	}
	return NULL;
}

struct perch_error *elf_definition(struct elf_file *file, const char *name, uint64_t *address)
{
	TRY(elf_export(file, name, address));
	return *address ? NULL : search(file, SHT_SYMTAB, name, address);
}

struct perch_error *elf_imports_any(struct elf_file *file, const char *const *prefixes,
				    bool *imports)
{
	HOLD(&file->lock);
	struct elf_symtab symtab;
	GElf_Sym symbol;

	*imports = false;
	TRY(elf_symtab_open(&symtab, file, SHT_DYNSYM));
	for (int i = 0; gelf_getsym(symtab.data, i, &symbol); i++)
		for (const char *const *prefix = prefixes; *prefix && !symbol.st_shndx; prefix++)
			*imports |= !!text_after(elf_text_at(symtab.names, symbol.st_name) ?: "",
						 *prefix);
	return NULL;
}
