/* For targets that take an ELF file: where its code is, and mutation that keeps its layout. */
#pragma once

#include "base/lock.h"
#include "named_file.h"
#include "symbol/binary.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Mostly changes one section with @word in its name, in place: moved bytes spoil all that follow.
 */
static inline size_t mutate_section(uint8_t *data, size_t size, size_t room, unsigned seed,
				    const char *word)
{
	AUTO(elf_file_release) struct elf_file *file = NULL;
	GElf_Shdr header, chosen = {};
	struct bytes copy = {};
	unsigned seen = 0;

	bytes_put(&copy, data, size);
	error_free(elf_file_from_bytes("input", &copy, &file));
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_size && header.sh_offset < size &&
		    strstr(elf_file_section_name(file, &header), word) && !(rand_r(&seed) % ++seen))
			chosen = header;
	if (!seen || !(rand_r(&seed) % 8))
		return LLVMFuzzerMutate(data, size, room);

	size_t length = MIN(chosen.sh_size, size - chosen.sh_offset);

	LLVMFuzzerMutate(data + chosen.sh_offset, length, length);
	return size;
}

/* Calls visit() at up to @count offsets, spread over the first segment of code. */
static inline void visit_code(struct dso *dso, unsigned count,
			      void (*visit)(struct dso *, uint64_t offset, void *context),
			      void *context)
{
	struct elf_segment code = { .file_size = 4096 }; /* a kernel module has none */
	struct elf_file *file;

	must(dso_binary(dso, &file));
	if (!file)
		must(dso_debug_file(dso, &file));
	for (size_t i = file ? file->segments.count : 0; i--;)
		if (file->segments.items[i].type == PT_LOAD && file->segments.items[i].flags & PF_X)
			code = file->segments.items[i];
	for (unsigned i = 0; i < count; i++)
		visit(dso, code.offset + code.file_size / count * i + i % 7, context);
}
