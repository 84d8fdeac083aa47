/* For the targets of src/symbol: the input as a file in memory, and dsos to look in. */
#pragma once

#include <sys/mman.h>

#include "base/file.h"
#include "symbol/embedded.h"

struct named_file {
	int fd;
	char path[32];
};

/* No input is an error to these parsers. */
static inline void must(struct perch_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", error->message);
		abort();
	}
}

static inline struct named_file named_file_of(const uint8_t *data, size_t size)
{
	struct named_file file = { memfd_create("input", MFD_CLOEXEC) };

	if (!fd_write_all(file.fd, data, size))
		abort();
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void named_file_release(struct named_file *file)
{
	fd_release(&file->fd);
}

static inline struct symbols *offline_symbols(struct symbols_options options)
{
	struct symbols *symbols;

	options.offline = true;
	must(symbols_new(&options, &symbols));
	return symbols;
}

static inline struct dso *dso_of(struct symbols *symbols, struct dso_key key)
{
	struct dso *dso;

	must(symbols_dso(symbols, &key, &dso));
	return dso;
}

/* Reads each text to its end, for a sanitizer to see. */
static inline const struct symbol *look_up(struct dso *dso, uint64_t offset)
{
	volatile size_t length UNUSED = 0;
	const struct symbol *symbol;
	struct source_locations places;

	must(dso_symbol(dso, offset, &symbol));
	if (symbol && offset - symbol->start >= symbol->size)
		abort();
	length += strlen(symbol ? symbol->name : dso_why_nameless(dso));
	must(dso_source(dso, offset, &places));
	for (size_t i = 0; i < places.count; i++)
		length +=
			strlen(places.items[i].function ?: "") + strlen(places.items[i].file ?: "");
	return symbol;
}
