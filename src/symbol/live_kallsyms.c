#include "symbol/live_kallsyms.h"

#include <errno.h>

#include "base/bytes.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/search.h"
#include "base/text.h"
#include "symbol/symbol_text.h"

enum {
	READ_STEP = 16 << 10,
	USUAL_SIZE = 16 << 20
};

struct live_kallsyms {
	struct kallsyms *kallsyms;
	const char *path;
	int fd; /* closed at its end */
	struct bytes text;
	size_t size;	/* of the whole lines in @text */
	size_t parsed;	/* bytes of it that @kallsyms has seen */
	uint64_t start; /* the address of _stext, from which on @text is searched */
	bool has_code;	/* @text reaches _etext */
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
	char *text = (char *)live->text.data, *before = memrchr(text, '\n', position);
	char *rest = before ? before + 1 : text, *end = strchr(text + position, '\n');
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

struct perch_error *live_kallsyms_read_more(struct live_kallsyms *live)
{
	static const char code_end[] = " _etext\n";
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
	const char *added = (char *)live->text.data + live->size;
	const char *last = memrchr(room, '\n', filled);

	live->has_code = live->has_code || strstr(added, code_end);
	if (last)
		live->size += last + 1 - added;
	return NULL;
}

bool live_kallsyms_has_more(const struct live_kallsyms *live, bool wants_all)
{
	return live->fd >= 0 && (wants_all || !live->has_code);
}

/* Parses the lines that have been read, from @position on. */
static struct perch_error *parse_from(struct live_kallsyms *live, size_t position)
{
	size_t size = live->size - position;
	AUTO(memory_release) char *copy = NEED(strndup((char *)live->text.data + position, size));

	live->parsed = live->size;
	return kallsyms_add_lines(live->kallsyms, copy, size);
}

struct perch_error *live_kallsyms_finish(struct live_kallsyms *live)
{
	if (live->is_finished)
		return NULL;
	while (live->fd >= 0)
		TRY(live_kallsyms_read_more(live));
	/* Where the kernel's last symbol ends depends on the modules, so the table has that too. */
	size_t last = wanted_near(live, seek_past(live, UINT64_MAX - 1), true).start;

	TRY(parse_from(live, MAX(live->parsed, last)));
	live->is_finished = true;
	return kallsyms_finish(live->kallsyms);
}

struct perch_error *live_kallsyms_open(const char *path, const char *anchor,
				       struct kallsyms *kallsyms, struct live_kallsyms **opened)
{
	struct live_kallsyms *live = *opened = NEED(malloc(sizeof(*live)));
	bool has_anchor = !anchor || !*anchor;

	*live = (struct live_kallsyms){
		.kallsyms = kallsyms, .path = path, .fd = -1, .start = UINT64_MAX
	};
	TRY(file_open_regular(path, &live->fd));
	memory_use_huge_pages(NEED(bytes_extend(&live->text, USUAL_SIZE)), USUAL_SIZE);
	live->text.size = 0;
	while (live->fd >= 0 && !kallsyms->is_hidden &&
	       !(has_anchor && live->start != UINT64_MAX)) {
		size_t seen = kallsyms->table.entries.count;

		TRY(live_kallsyms_read_more(live));
		TRY(parse_from(live, live->parsed));
		for (; seen < kallsyms->table.entries.count; seen++) {
			const struct table_entry *entry = &kallsyms->table.entries.items[seen];

			has_anchor = has_anchor || text_equals(entry->name, anchor);
			if (text_equals(entry->name, "_stext"))
				live->start = entry->start;
		}
	}
	if (kallsyms->is_hidden)
		fd_release(&live->fd);
	return live->fd < 0 ? live_kallsyms_finish(live) : NULL;
}

/* Of the aliases before @next, the last is the one that has a size. */
static struct perch_error *entry_before(struct live_kallsyms *live, struct kallsyms_line next,
					const struct table_entry **entry)
{
	struct map_entry *known = NEED(map_entry(&live->found, next.start));

	if (!known->pointer) {
		struct arena *arena = &live->kallsyms->names;
		struct kallsyms_line line = wanted_near(live, next.start, true);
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
	while (address >= live->start && live->start != UINT64_MAX) {
		struct kallsyms_line next = wanted_near(live, seek_past(live, address), false);

		if (next.name && next.address != UINT64_MAX) {
			TRY(entry_before(live, next, &live->latest));
			*entry = covers(live->latest, address) ? live->latest : NULL;
			return NULL;
		}
		if (next.name || live->fd < 0)
			break;
		TRY(live_kallsyms_read_more(live));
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
