/* symbol/kallsyms.c: parses lines of the form "ADDRESS TYPE NAME [MODULE]". */
#include "symbol/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/symbol_text.h"

enum {
	PAGE = 4096,
	READ_STEP = 64 << 10,
	LARGEST_TEXT = 1 << 30
};

bool kallsyms_is_wanted(char type, const char *name)
{
	char lower = type | 0x20;

	return (lower == 't' || lower == 'w' || lower == 'd' || lower == 'b') && name[0] &&
	       name[0] != '$' && !(name[0] == '.' && name[1] == 'L');
}

/* Keeps the name with its module, or an empty string, right after its NUL. */
static char *keep_name(struct arena *names, char *name)
{
	size_t length = strcspn(name, " \t");
	const char *module = symbol_text_skip_blanks(name + length);
	size_t module_size = strlen(module) + 1;
	char *kept = arena_alloc(names, length + 1 + module_size, 1);

	if (kept)
		memcpy((char *)mempcpy(kept, name, length) + 1, module, module_size);
	return kept;
}

const char *kallsyms_module_of(const struct table_entry *entry)
{
	return entry->name + strlen(entry->name) + 1;
}

/* The last symbol of the kernel or of a module does not reach the next, far away. */
static void end_before_gaps(struct table *table)
{
	vec_for_each(entry, &table->entries) {
		bool is_last = entry == &table->entries.items[table->entries.count - 1];
		uint64_t limit = ROUND_UP(entry->start, PAGE) + PAGE - entry->start;

		if (entry->size > limit && (is_last || !text_equals(kallsyms_module_of(entry),
								    kallsyms_module_of(entry + 1))))
			entry->size = limit;
	}
}

struct perch_error *kallsyms_add_lines(struct kallsyms *kallsyms, char *text, size_t size)
{
	struct symbol_text scanner = symbol_text_over(text, size);

	for (char *line; (line = symbol_text_line(&scanner));) {
		uint64_t address;

		if (!symbol_text_number(&line, &address) || !line[0] ||
		    !symbol_text_is_blank(line[1]))
			continue;
		char *name = symbol_text_skip_blanks(line + 1);

		kallsyms->has_zeros |= !address;
		/* No code is at 0, so the addresses are hidden and the rest is of no use. */
		kallsyms->is_hidden |= !address && text_equals(name, "_stext");
		if (address && kallsyms_is_wanted(line[0], name))
			TRY(vec_push(
				&kallsyms->table.entries,
				kallsyms_entry(address, NEED(keep_name(&kallsyms->names, name)))));
	}
	return NULL;
}

/* Reads it in pieces, as half of the text is not worth keeping. */
static struct perch_error *add_file(struct kallsyms *kallsyms, int fd, const char *path,
				    const atomic_bool *stop)
{
	AUTO(memory_release) char *text = NEED(malloc(READ_STEP + 1));

	for (size_t size = 0, total = 0; !*stop && !kallsyms->is_hidden;) {
		ssize_t got = fd_read_all(fd, text + size, READ_STEP - size);

		if (got < 0)
			return error_os(errno, NULL, "cannot read '%s'", path);
		size += got;
		total += got;

		bool is_last = size < READ_STEP;
		char *end = is_last ? text + size : memrchr(text, '\n', size);

		if (!end || memchr(text, 0, size) || total > LARGEST_TEXT)
			return error_new(NULL,
					 "'%s' is not a copy of /proc/kallsyms: text in UTF-8, of "
					 "at most %d MiB, with lines under %d KiB",
					 path, LARGEST_TEXT >> 20, READ_STEP >> 10);
		*end = '\0';
		TRY(kallsyms_add_lines(kallsyms, text, end - text));
		if (is_last)
			break;
		size -= end + 1 - text;
		memmove(text, end + 1, size);
	}
	return NULL;
}

struct perch_error *kallsyms_read(struct kallsyms *kallsyms, const char *path, bool may_be_pipe,
				  const atomic_bool *stop)
{
	AUTO(fd_release) int fd = -1;

	if (!may_be_pipe)
		TRY(file_open_regular(path, &fd));
	else if ((fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)) < 0)
		return error_os(errno, NULL, "cannot open '%s'", path);
	TRY(add_file(kallsyms, fd, path, stop));
	return kallsyms_finish(kallsyms);
}

struct perch_error *kallsyms_finish(struct kallsyms *kallsyms)
{
	kallsyms->is_hidden = kallsyms->has_zeros && !kallsyms->table.entries.count;
	TRY(table_finish(&kallsyms->table));
	end_before_gaps(&kallsyms->table);
	return NULL;
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	arena_release(&kallsyms->names);
	table_release(&kallsyms->table);
	*kallsyms = (struct kallsyms){};
}
