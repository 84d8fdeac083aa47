/* An ELF file's symbols, PLT, compressed sections, Go table, lines and inline frames. */
#include "elf_input.h"
#include "fuzz.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	static const char *const words[] = { "debug", "", "debug", "", "gopclntab" };

	return mutate_section(data, size, room, seed, words[seed % COUNT_OF(words)]);
}

static void name(struct dso *dso, uint64_t offset, void *context UNUSED)
{
	look_up(dso, offset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(named_file_release) struct named_file file = named_file_of(data, size);
	AUTO(symbols_release)
	struct symbols *symbols = offline_symbols((struct symbols_options){});

	visit_code(dso_of(symbols, (struct dso_key){ DSO_FILE, file.path }), 32, name, NULL);
	return 0;
}
