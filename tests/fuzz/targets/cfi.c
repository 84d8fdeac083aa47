/* An ELF file's call frame information, through to a step up the stack. */
#include "elf_input.h"
#include "fuzz.h"
#include "stepping.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return mutate_section(data, size, room, seed, seed % 8 ? "_frame" : ".text");
}

static void step(struct dso *dso, uint64_t offset, void *tables)
{
	struct elf_file *file;

	must(dso_binary(dso, &file));
	step_from(tables, file && file->machine == EM_AARCH64 ? &arch_arm64 : &arch_x86_64, dso,
		  offset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(named_file_release) struct named_file file = named_file_of(data, size);
	AUTO(symbols_release)
	struct symbols *symbols = offline_symbols((struct symbols_options){});
	AUTO(unwind_tables_release) struct unwind_tables tables = {};

	visit_code(dso_of(symbols, (struct dso_key){ DSO_FILE, file.path }), 48, step, &tables);
	return 0;
}
