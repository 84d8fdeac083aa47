/* A jitdump that grows: its names, lines and unwinding, and its excerpt in a recording. */
#include "symbol/jit/jitdump.h"
#include "fuzz.h"
#include "stepping.h"
#include "symbol/jit/jit.h"

enum {
	MOST_QUESTIONS = 40
};

static void ask(struct symbols *symbols, const char *path, const uint8_t *data, size_t size)
{
	struct dso *dso = dso_of(symbols, (struct dso_key){ DSO_JIT, "", .pid = -1 });
	struct jitdump_sighting sighting = { .path = path,
					     .time = 1,
					     .clock.is_monotonic = size % 2 };
	AUTO(unwind_tables_release) struct unwind_tables tables = {};
	struct cursor c = cursor_over(data, size, false);
	struct jitdump_header header;
	struct jitdump_record record;

	must(dso_add_jitdump(dso, &sighting));
	jitdump_parse_header(&c, &header);
	for (int i = 0; i < MOST_QUESTIONS; i++) {
		bool is_last = !jitdump_parse_record(&c, &record);
		uint64_t offset = record.address + record.size / 2, expiry;

		must(dso_jit_offset(dso, record.time, &offset, &expiry));
		look_up(dso, offset);
		step_from(&tables, i % 4 ? &arch_x86_64 : &arch_arm64, dso, offset);
		if (is_last)
			break;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(named_file_release) struct named_file file = named_file_of(data, size / 2);
	AUTO(symbols_release) struct symbols *live = offline_symbols((struct symbols_options){});
	AUTO(bytes_release) struct bytes section = {};

	ask(live, file.path, data, size);
	fd_write_all(file.fd, data + size / 2, size - size / 2);
	ask(live, file.path, data, size);
	must(symbols_store(live, true, &section));
	named_file_release(&file);

	AUTO(symbols_release)
	struct symbols *saved =
		offline_symbols((struct symbols_options){ .embedded = bytes_span(&section) });

	ask(saved, file.path, data, size);
	return 0;
}
