/* One walk over TRACING_DATA, which either loads its formats or copies it in a byte order. */
#include "tracefmt/tracing.h"

#include "base/text.h"

enum {
	MAX_FORMAT_SIZE = 128 << 10
};

struct tracing_walk {
	struct cursor c;
	struct bytes *copy;	 /* or NULL */
	struct tracing *tracing; /* or NULL */
	struct trace_machine machine;
};

static struct span walk_bytes(struct tracing_walk *walk, uint64_t size)
{
	struct span bytes = cursor_span(&walk->c, size);

	if (walk->copy)
		bytes_put(walk->copy, bytes.data, bytes.size);
	return bytes;
}

static const char *walk_string(struct tracing_walk *walk)
{
	const char *text = cursor_string(&walk->c);

	if (walk->copy)
		bytes_put(walk->copy, text, strlen(text) + 1);
	return text;
}

static uint32_t walk_u32(struct tracing_walk *walk)
{
	uint32_t value = cursor_u32(&walk->c);

	if (walk->copy)
		bytes_put_u32(walk->copy, value);
	return value;
}

/* A file of tracefs, after its 64-bit size. */
static struct span walk_file(struct tracing_walk *walk)
{
	uint64_t size = cursor_u64(&walk->c);

	if (walk->copy)
		bytes_put_u64(walk->copy, size);
	return walk_bytes(walk, size);
}

static struct perch_error *parse_format(struct tracing_walk *walk, struct span text,
					struct trace_format *format)
{
	if (text.size > MAX_FORMAT_SIZE)
		return error_new(NULL, "a tracepoint's format passes the limit of %d bytes",
				 MAX_FORMAT_SIZE);
	format->machine = walk->machine;
	return trace_format_parse(format, text, &walk->tracing->arena);
}

static struct perch_error *walk_machine(struct tracing_walk *walk)
{
	bool is_big_endian = cursor_u8(&walk->c);
	uint8_t long_size = cursor_u8(&walk->c);
	struct trace_format page = {};

	walk->c.swap = is_big_endian != HOST_IS_BIG_ENDIAN;
	if (walk->copy) {
		bytes_put_u8(walk->copy, walk->copy->swap != HOST_IS_BIG_ENDIAN);
		bytes_put_u8(walk->copy, long_size);
	}
	walk_u32(walk); /* the size of a page */
	walk_string(walk);
	struct span page_header = walk_file(walk);

	walk_string(walk);
	walk_file(walk);
	if (walk->tracing)
		TRY(parse_format(walk, page_header, &page));
	/* The stated size is the recorder's, which may be a 32-bit program on a 64-bit kernel. */
	const struct trace_field *commit = trace_format_field(&page, "commit");

	walk->machine = (struct trace_machine){
		.swap = walk->c.swap, .long_size = (commit ? commit->size : long_size) == 4 ? 4 : 8
	};
	return NULL;
}

/* Text that is not a format is skipped. Whoever needs that format reports its absence. */
static struct perch_error *add_format(struct tracing_walk *walk, const char *system,
				      struct span text)
{
	struct tracing *tracing = walk->tracing;
	struct trace_format *format = NEED(arena_new(&tracing->arena, struct trace_format, 1));

	format->system = system;
	TRY(parse_format(walk, text, format));
	if (format->name)
		NEED(map_entry(&tracing->formats, format->id))->pointer = format;
	return NULL;
}

static struct perch_error *walk_system(struct tracing_walk *walk, const char *system)
{
	if (walk->tracing)
		system = NEED(arena_strdup(&walk->tracing->arena, system));
	for (uint32_t left = walk_u32(walk); left && !walk->c.overrun; left--) {
		struct span text = walk_file(walk);

		if (walk->tracing && text.size)
			TRY(add_format(walk, system, text));
	}
	return NULL;
}

/* The kernel's constant strings, to which some payloads point: 0xADDRESS : "TEXT" on each line. */
static struct perch_error *add_strings(struct tracing *tracing, struct span lines)
{
	char *rest = NEED(arena_strndup(&tracing->arena, (const char *)lines.data, lines.size));

	for (char *line; (line = text_next_line(&rest));) {
		uint64_t address = strtoull(line, NULL, 16);
		char *text = strchr(line, '"'), *end = strrchr(line, '"');

		if (text == end)
			continue;
		end[text_ends_with(text, "\\n\"") ? -2 : 0] = '\0';
		NEED(map_entry(&tracing->strings, address))->pointer = text + 1;
	}
	return NULL;
}

static struct perch_error *walk_all(struct tracing_walk *walk)
{
	struct span start = walk_bytes(walk, strlen(TRACING_MAGIC));

	if (!start.size || memcmp(start.data, TRACING_MAGIC, start.size) != 0)
		return error_new(NULL, "the recording's tracepoint formats are damaged");
	bool has_task_names = strverscmp(walk_string(walk), "0.6") >= 0;

	TRY(walk_machine(walk));
	TRY(walk_system(walk, "ftrace"));
	for (uint32_t left = walk_u32(walk); left && !walk->c.overrun; left--)
		TRY(walk_system(walk, walk_string(walk)));
	walk_bytes(walk, walk_u32(walk)); /* kallsyms, in very old recordings */
	struct span strings = walk_bytes(walk, walk_u32(walk));

	if (walk->tracing && strings.size)
		TRY(add_strings(walk->tracing, strings));
	if (has_task_names && cursor_left(&walk->c))
		walk_file(walk);
	if (walk->c.overrun)
		return error_new(NULL, "the recording's tracepoint formats are cut short");
	return NULL;
}

struct perch_error *tracing_load(struct tracing *tracing, struct span tracing_data)
{
	if (tracing->is_loaded || !tracing_data.size)
		return NULL;
	tracing->is_loaded = true;
	return walk_all(&(struct tracing_walk){
		.c = cursor_over(tracing_data.data, tracing_data.size, false),
		.tracing = tracing });
}

struct perch_error *tracing_convert(struct span tracing_data, struct bytes *out)
{
	TRY(walk_all(&(struct tracing_walk){
		.c = cursor_over(tracing_data.data, tracing_data.size, false), .copy = out }));
	return bytes_check(out);
}

const struct trace_format *tracing_find(const struct tracing *tracing, uint64_t id)
{
	return map_pointer(&tracing->formats, id);
}

const char *tracing_string(const struct tracing *tracing, uint64_t address)
{
	return map_pointer(&tracing->strings, address);
}

void tracing_release(struct tracing *tracing)
{
	map_release(&tracing->formats);
	map_release(&tracing->strings);
	arena_release(&tracing->arena);
}
