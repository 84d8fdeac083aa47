#include "symbol/live_kallsyms.h"

#include <errno.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/search.h"
#include "base/text.h"
#include "symbol/symbol_text.h"

enum {
	READ_STEP = 16 << 10,
	USUAL_SIZE = 8 << 20
};

struct live_kallsyms {
	struct kallsyms *kallsyms;
	const char *path;
	int fd; /* closed at its end */
	struct bytes text;
	size_t size;	/* of the whole lines in @text */
	size_t parsed;	/* bytes of it that @kallsyms has seen */
	uint64_t start; /* the address of _stext, from which on @text is searched; or 0 */
	bool has_code;	/* see ends_code() */
	bool is_finished;
	struct map found; /* from a line's position to its table entry */
	const struct table_entry *latest;
};

struct kallsyms_line {
	size_t start, end; /* positions in the text; @end is after the newline */
	uint64_t address;  /* UINT64_MAX in a module, which keeps the lines in order */
	const char *name;  /* NULL if it is not wanted */
};

/* The one that holds the byte at @position. */
static struct kallsyms_line line_at(const struct live_kallsyms *live, size_t position)
{
	char *text = (char *)live->text.data, *rest = text + position;
	char *end = memchr(rest, '\n', live->size - position);

	/* Not memrchr(), for which a sanitizer checks all the megabytes before. */
	while (rest > text && rest[-1] != '\n')
		rest--;
	struct kallsyms_line line = { .start = rest - text, .end = end + 1 - text };

	if (symbol_text_number(&rest, &line.address) && end - rest > 2 &&
	    kallsyms_is_wanted(rest[0], rest + 2))
		line.name = rest + 2;
	if (end > rest && end[-1] == ']')
		line.address = UINT64_MAX;
	return line;
}

/* The position of the first line beyond @address. */
static size_t seek_past(const struct live_kallsyms *live, uint64_t address)
{
	return count_leading(i, live->size, line_at(live, i).address <= address);
}

/* The nearest wanted line before @position, or from it on. It has no name if there is none. */
static struct kallsyms_line wanted_near(const struct live_kallsyms *live, size_t position,
					bool is_before)
{
	struct kallsyms_line line = { .start = position, .end = position };

	while (!line.name && (is_before ? line.start > 0 : line.end < live->size))
		line = line_at(live, is_before ? line.start - 1 : line.end);
	return line;
}

static struct perch_error *read_more(struct live_kallsyms *live)
{
	char *room = NEED(bytes_extend(&live->text, READ_STEP + 1));
	ssize_t got = fd_read_all(live->fd, room, READ_STEP);
	size_t filled = MAX(got, 0);

	live->text.size -= READ_STEP + 1 - filled;
	room[filled] = '\0';
	if (got < 0)
		return error_os(errno, NULL, "cannot read '%s'", live->path);
	if (memchr(room, '\0', filled))
		return error_new(NULL, "'%s' is not text", live->path);
	if (got < READ_STEP)
		fd_release(&live->fd);
	const char *last = memrchr(room, '\n', filled);

	if (last)
		live->size = last + 1 - (char *)live->text.data;
	return NULL;
}

/* Whether the text from @position on has the end of the kernel's code, or hides its start. */
static bool ends_code(const struct live_kallsyms *live, size_t position)
{
	const char *text = (char *)live->text.data + position;
	const char *start = *text == '0' ? strstr(text, " _stext\n") : NULL;

	return strstr(text, " _etext\n") ||
	       (start && !line_at(live, position + (start - text)).address);
}

struct perch_error *live_kallsyms_read_ahead(struct live_kallsyms *live, bool wants_all,
					     const atomic_bool *stop)
{
	while (live->fd >= 0 && !*stop && (wants_all || !live->has_code)) {
		size_t before = live->size;

		TRY(read_more(live));
		live->has_code = live->has_code || ends_code(live, before);
	}
	return NULL;
}

/* Parses the whole lines between two positions. */
static struct perch_error *parse(struct live_kallsyms *live, size_t start, size_t end)
{
	AUTO(memory_release)
	char *copy = NEED(strndup((char *)live->text.data + start, end - start));

	live->parsed = end;
	return kallsyms_add_lines(live->kallsyms, copy, end - start);
}

struct perch_error *live_kallsyms_finish(struct live_kallsyms *live)
{
	if (live->is_finished)
		return NULL;
	while (live->fd >= 0)
		TRY(read_more(live));
	/* Where the kernel's last symbol ends depends on the modules, so the table has that too. */
	size_t last = wanted_near(live, seek_past(live, UINT64_MAX - 1), true).start;

	TRY(parse(live, MAX(live->parsed, last), live->size));
	live->is_finished = true;
	return kallsyms_finish(live->kallsyms);
}

struct perch_error *live_kallsyms_open(const char *path, struct live_kallsyms **opened)
{
	AUTO(live_kallsyms_release) struct live_kallsyms *live = NEED(malloc(sizeof(*live)));

	*live = (struct live_kallsyms){ .path = path, .fd = -1 };
	TRY(file_open_regular(path, &live->fd));
	NEED(bytes_extend(&live->text, USUAL_SIZE));
	live->text.size = 0;
	*opened = TAKE(live);
	return NULL;
}

struct perch_error *live_kallsyms_start(struct live_kallsyms *live, const char *anchor,
					struct kallsyms *kallsyms)
{
	bool has_anchor = !anchor || !*anchor;

	live->kallsyms = kallsyms;
	while (!has_anchor || !live->start) {
		size_t before = kallsyms->table.entries.count;

		if (kallsyms->is_hidden)
			return kallsyms_finish(kallsyms);
		while (live->parsed == live->size && live->fd >= 0)
			TRY(read_more(live));
		if (live->parsed == live->size)
			return live_kallsyms_finish(live);
		TRY(parse(live, live->parsed, line_at(live, live->parsed).end));
		if (kallsyms->table.entries.count == before)
			continue;
		const struct table_entry *entry = &kallsyms->table.entries.items[before];

		has_anchor = has_anchor || text_equals(entry->name, anchor);
		if (text_equals(entry->name, "_stext"))
			live->start = entry->start;
	}
	return NULL;
}

/* Of the aliases before @next, the last is the one that has a size. */
static struct perch_error *entry_before(struct live_kallsyms *live, struct kallsyms_line next,
					const struct table_entry **entry)
{
	struct map_entry *known = NEED(map_entry(&live->found, next.start));
	struct kallsyms_line line;

	if (!known->pointer && (line = wanted_near(live, next.start, true)).name) {
		struct arena *arena = &live->kallsyms->names;
		size_t length = strcspn(line.name, " \t\n");
		char *name = NEED(arena_new(arena, char, length + 2));
		struct table_entry made =
			kallsyms_entry(line.address, memcpy(name, line.name, length));

		made.size = MIN(made.size, next.address - line.address);
		known->pointer = NEED(arena_copy(arena, &made, sizeof(made)));
	}
	*entry = known->pointer;
	return NULL;
}

static bool covers(const struct table_entry *entry, uint64_t address)
{
	return entry && address - entry->start < entry->size;
}

struct perch_error *live_kallsyms_find(struct live_kallsyms *live, uint64_t address,
				       const struct table_entry **entry)
{
	*entry = live->latest;
	if (covers(*entry, address))
		return NULL;
	while (live->start && address >= live->start) {
		struct kallsyms_line next = wanted_near(live, seek_past(live, address), false);

		if (next.name && next.address != UINT64_MAX) {
			TRY(entry_before(live, next, &live->latest));
			*entry = covers(live->latest, address) ? live->latest : NULL;
			return NULL;
		}
		if (next.name || live->fd < 0)
			break;
		TRY(read_more(live));
	}
	TRY(live_kallsyms_finish(live));
	*entry = table_find(&live->kallsyms->table, address);
	return NULL;
}

void live_kallsyms_free(struct live_kallsyms *live)
{
	if (!live)
		return;
	fd_release(&live->fd);
	bytes_release(&live->text);
	map_release(&live->found);
	free(live);
}
