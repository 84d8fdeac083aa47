#include "elf/symtab.h"

static struct perch_error *open_section(struct elf_symtab *symtab, struct elf_file *file,
					Elf_Scn *section)
{
	*symtab = (struct elf_symtab){ .data = elf_file_table(file, section) };
	if (!symtab->data)
		return NULL;
	gelf_getshdr(section, &symtab->header);
	return elf_file_contents(file, elf_getscn(file->elf, symtab->header.sh_link),
				 &symtab->names);
}

struct perch_error *elf_symtab_open(struct elf_symtab *symtab, struct elf_file *file, uint32_t type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			break;
	return open_section(symtab, file, section);
}

struct perch_error *elf_relocations_open(struct elf_relocations *relocations, struct elf_file *file,
					 const char *section_name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_table(file, elf_file_find(file, section_name, &header));

	*relocations = (struct elf_relocations){ .data = data };
	if (!data)
		return NULL;
	relocations->has_addends = header.sh_type == SHT_RELA;
	return open_section(&relocations->symtab, file, elf_getscn(file->elf, header.sh_link));
}

bool elf_relocations_next(struct elf_relocations *relocations, GElf_Rela *relocation)
{
	int index = relocations->next++;
	GElf_Rel plain;

	if (relocations->has_addends)
		return gelf_getrela(relocations->data, index, relocation);
	if (!gelf_getrel(relocations->data, index, &plain))
		return false;
	*relocation =
		(GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info, .r_addend = 0 };
	return true;
}

const char *elf_relocations_name(const struct elf_relocations *relocations,
				 const GElf_Rela *relocation)
{
	const struct elf_symtab *symtab = &relocations->symtab;
	GElf_Sym symbol;

	if (!gelf_getsym(symtab->data, GELF_R_SYM(relocation->r_info), &symbol) || !symbol.st_name)
		return NULL;
	return elf_text_at(symtab->names, symbol.st_name);
}
