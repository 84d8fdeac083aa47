/* One walk over TRACING_DATA, which either loads its formats or copies it in a byte order. */
#include "data/tracing.h"

#include <event-parse.h>

static const char magic[] = "\x17\x08\x44tracing";

struct walk {
	struct cursor c;
	struct bytes *copy;	    /* or NULL */
	struct tep_handle *formats; /* or NULL */
};

static struct span walk_bytes(struct walk *walk, uint64_t size)
{
	const uint8_t *data = cursor_take(&walk->c, size, 1);
	struct span bytes = { data, data ? size : 0 };

	if (walk->copy)
		bytes_put(walk->copy, bytes.data, bytes.size);
	return bytes;
}

static const char *walk_string(struct walk *walk)
{
	const char *text = cursor_string(&walk->c);

	if (walk->copy)
		bytes_put(walk->copy, text, strlen(text) + 1);
	return text;
}

static uint32_t walk_u32(struct walk *walk)
{
	uint32_t value = cursor_u32(&walk->c);

	if (walk->copy)
		bytes_put_u32(walk->copy, value);
	return value;
}

/* A file of tracefs, after its 64-bit size. */
static struct span walk_file(struct walk *walk)
{
	uint64_t size = cursor_u64(&walk->c);

	if (walk->copy)
		bytes_put_u64(walk->copy, size);
	return walk_bytes(walk, size);
}

static void walk_machine(struct walk *walk)
{
	bool is_big_endian = cursor_u8(&walk->c);
	uint8_t long_size = cursor_u8(&walk->c);

	walk->c.swap = is_big_endian != HOST_IS_BIG_ENDIAN;
	if (walk->copy) {
		bytes_put_u8(walk->copy, walk->copy->swap != HOST_IS_BIG_ENDIAN);
		bytes_put_u8(walk->copy, long_size);
	}
	uint32_t page_size = walk_u32(walk);

	walk_string(walk);
	struct span page_header = walk_file(walk);
	walk_string(walk);
	walk_file(walk);
	if (!walk->formats)
		return;
	tep_set_file_bigendian(walk->formats, is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(walk->formats,
				HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_page_size(walk->formats, page_size);
	/* The stated size is the recorder's, which may be a 32-bit program on a 64-bit kernel. */
	if (page_header.size && !tep_parse_header_page(walk->formats, (char *)page_header.data,
						       page_header.size, long_size))
		long_size = tep_get_header_page_size(walk->formats);
	tep_set_long_size(walk->formats, long_size == 4 ? 4 : 8);
}

/* A format that libtraceevent cannot parse is left out, for its users to report. */
static void walk_system(struct walk *walk, const char *system)
{
	for (uint32_t left = walk_u32(walk); left && !walk->c.overrun; left--) {
		struct span format = walk_file(walk);

		if (walk->formats && format.size)
			tep_parse_event(walk->formats, (const char *)format.data, format.size,
					system);
	}
}

/* The kernel's constant strings, to which some payloads point. */
static struct perch_error *walk_strings(struct walk *walk)
{
	struct span strings = walk_bytes(walk, walk_u32(walk));

	if (walk->formats && strings.size) {
		AUTO(memory_release)
		char *text = NEED(strndup((const char *)strings.data, strings.size));

		tep_parse_printk_formats(walk->formats, text);
	}
	return NULL;
}

static struct perch_error *walk_all(struct walk *walk)
{
	struct span start = walk_bytes(walk, strlen(magic));

	if (!start.size || memcmp(start.data, magic, start.size) != 0)
		return error_new(NULL, "the recording's tracepoint formats are missing or damaged");
	bool has_task_names = strverscmp(walk_string(walk), "0.6") >= 0;

	walk_machine(walk);
	walk_system(walk, "ftrace");
	for (uint32_t left = walk_u32(walk); left && !walk->c.overrun; left--)
		walk_system(walk, walk_string(walk));
	walk_bytes(walk, walk_u32(walk)); /* kallsyms, in very old recordings */
	TRY(walk_strings(walk));
	if (has_task_names && cursor_left(&walk->c))
		walk_file(walk);
	if (walk->c.overrun)
		return error_new(NULL, "the recording's tracepoint formats are cut short");
	return NULL;
}

struct perch_error *tracing_load(struct span tracing_data, struct tep_handle **formats)
{
	AUTO(tracing_release) struct tep_handle *loaded = NEED(tep_alloc());

	tep_set_flag(loaded, TEP_NSEC_OUTPUT);
	TRY(walk_all(&(struct walk){ cursor_over(tracing_data.data, tracing_data.size, false),
				     .formats = loaded }));
	*formats = TAKE(loaded);
	return NULL;
}

struct perch_error *tracing_convert(struct span tracing_data, struct bytes *out)
{
	TRY(walk_all(&(struct walk){ cursor_over(tracing_data.data, tracing_data.size, false),
				     .copy = out }));
	return bytes_check(out);
}

void tracing_release(struct tep_handle **formats)
{
	if (*formats)
		tep_free(TAKE(*formats));
}
