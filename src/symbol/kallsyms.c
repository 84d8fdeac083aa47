/* symbol/kallsyms.c: parses lines of the form "ADDRESS TYPE NAME [MODULE]". */
#include "symbol/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/listing.h"

enum {
	PAGE = 4096,
	READ_STEP = 128 << 10,
	LARGEST_TEXT = 1 << 30
};

static struct perch_error *read_text(const char *path, const atomic_bool *stop, struct bytes *text)
{
	AUTO(fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_os(errno, NULL, "cannot open '%s'", path);
	for (ssize_t got = READ_STEP; got == READ_STEP && !*stop;) {
		char *part = NEED(bytes_extend(text, READ_STEP));

		got = fd_read_all(fd, part, READ_STEP);
		if (got < 0)
			return error_os(errno, NULL, "cannot read '%s'", path);
		text->size -= READ_STEP - got;
		if (memchr(part, 0, got) || text->size > LARGEST_TEXT)
			return error_new(NULL, "'%s' is not a copy of /proc/kallsyms", path);
		/* No code is at 0, so the addresses are hidden and the rest is of no use. */
		if (memmem(part, MIN(got, PAGE), "0000000000000000 T _stext\n", 26))
			break;
	}
	bytes_put_u8(text, 0);
	return bytes_check(text);
}

static bool is_wanted(char type, const char *name)
{
	char lower = type | 0x20;

	return (lower == 't' || lower == 'w' || lower == 'd' || lower == 'b') && name[0] &&
	       name[0] != '$' && !(name[0] == '.' && name[1] == 'L');
}

/*
 * Leaves the module, or an empty string, right after the name's NUL. Room for that comes from
 * moving the name over the blank before it.
 */
static char *split_off_module(char *name)
{
	size_t length = strcspn(name, " \t");
	const char *module = listing_skip_blanks(name + length);
	char *moved = memmove(name - 1, name, length);

	memmove(moved + length + 1, module, strlen(module) + 1);
	moved[length] = '\0';
	return moved;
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

struct perch_error *kallsyms_read(struct kallsyms *kallsyms, const char *path,
				  const atomic_bool *stop)
{
	bool has_zeros = false;

	TRY(read_text(path, stop, &kallsyms->text));
	struct listing listing = listing_over((char *)kallsyms->text.data, kallsyms->text.size - 1);
	for (char *line; (line = listing_line(&listing));) {
		uint64_t address;

		if (!listing_number(&line, &address) || !line[0] || !listing_is_blank(line[1]))
			continue;
		char *name = listing_skip_blanks(line + 1);

		has_zeros |= !address;
		if (address && is_wanted(line[0], name))
			TRY(vec_push(&kallsyms->table.entries,
				     (struct table_entry){ address, split_off_module(name),
							   UINT32_MAX, RANK_TYPED,
							   .is_open_ended = true }));
	}
	kallsyms->is_hidden = has_zeros && !kallsyms->table.entries.count;
	TRY(table_finish(&kallsyms->table));
	end_before_gaps(&kallsyms->table);
	return NULL;
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	bytes_release(&kallsyms->text);
	table_release(&kallsyms->table);
	kallsyms->is_hidden = false;
}
