/* Text that lists symbols, read as perf-PID.map and as kallsyms, and its words as mangled names. */
#include "symbol/jit/map.h"
#include "fuzz.h"
#include "named_file.h"
#include "symbol/demangle.h"
#include "symbol/stem.h"
#include "symbol/symbol_text.h"

enum {
	MOST_QUESTIONS = 40
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(named_file_release) struct named_file file = named_file_of(data, size);
	AUTO(symbols_release)
	struct symbols *symbols = offline_symbols((struct symbols_options){
		.kallsyms = file.path, .vmlinux = file.path, .kernel_release = "none" });
	struct dso *kernel = dso_of(symbols, (struct dso_key){ DSO_KERNEL, "[kernel.kallsyms]",
							       .anchor = "_text",
							       .anchor_address = size % 2 * 4096 });
	struct dso *module = dso_of(symbols, (struct dso_key){ DSO_MODULE, "[ext4]" });
	struct dso *jit = dso_of(symbols, (struct dso_key){ DSO_JIT, "", .pid = -1 });
	AUTO(jit_map_release)
	struct jit_map map = { .life = &(struct jit_life){}, .file.path = file.path };
	AUTO(map_release) struct map asked = {};
	AUTO(bytes_release) struct bytes text = {};

	must(jit_map_read_more(&map, jit));
	bytes_put(&text, data, size);
	bytes_put_u8(&text, '\0');

	struct symbol_text text_left = symbol_text_over((char *)text.data, size);
	char *line;

	for (int i = 0; i < MOST_QUESTIONS && (line = symbol_text_line(&text_left)); i++) {
		struct jit_map_answer answer;
		uint64_t address;

		symbol_text_number(&line, &address);
		look_up(kernel, address + 1);
		look_up(module, address);
		map_entry(&asked, address);
		must(jit_map_find(&map, address, i % 2 ? address : JIT_MAP_ANY_TIME, &answer));

		const struct symbol *symbol = answer.line ? &answer.line->symbol : NULL;

		if (symbol && symbol_stem_length(symbol->name) > strlen(symbol->name))
			abort();
		free(demangle(symbol ? symbol->name : line));
	}
	must(jit_map_store(&map, &asked, &text));
	return 0;
}
