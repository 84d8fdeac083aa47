#include "tracefmt/pack.h"

#include "base/file.h"
#include "base/text.h"
#include "tracefmt/tracing.h"

#define MAGIC_AND_VERSION TRACING_MAGIC "0.6"
#define FTRACE "ftrace:"

struct tracing_packer {
	const char *tracefs;
	const char **names; /* sorted, so that those of one system are together; no repeats */
	size_t count;
	struct bytes *out;
	struct arena *paths;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Gives how many are left. */
static size_t sort_unique(const char **names, size_t count)
{
	size_t kept = 0;

	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++)
		if (!kept || !text_equals(names[kept - 1], names[i]))
			names[kept++] = names[i];
	return kept;
}

static struct perch_error *put_file(struct bytes *out, const char *path)
{
	AUTO(bytes_release) struct bytes contents = {};

	TRY(file_read(path, &contents));
	bytes_put_u64(out, contents.size);
	bytes_put(out, contents.data, contents.size);
	return NULL;
}

static struct perch_error *put_header(const struct tracing_packer *p, const char *name)
{
	bytes_put(p->out, name, strlen(name) + 1);
	return put_file(p->out, NEED(arena_printf(p->paths, "%s/events/%s", p->tracefs, name)));
}

/* The count and the formats of one system. @length bytes of @prefix are its "SYSTEM:". */
static struct perch_error *put_formats(const struct tracing_packer *p, const char *prefix,
				       int length)
{
	size_t count_at = p->out->size;
	uint32_t count = 0;

	bytes_put_u32(p->out, 0);
	for (size_t i = 0; i < p->count; i++) {
		if (strncmp(p->names[i], prefix, length) != 0)
			continue;
		TRY(put_file(p->out,
			     NEED(arena_printf(p->paths, "%s/events/%.*s/%s/format", p->tracefs,
					       length - 1, prefix, p->names[i] + length))));
		count++;
	}
	bytes_set_u32(p->out, count_at, count);
	return NULL;
}

/* Every system but ftrace, which comes earlier and has no name. */
static struct perch_error *put_systems(const struct tracing_packer *p)
{
	size_t count_at = p->out->size;
	uint32_t count = 0;

	bytes_put_u32(p->out, 0);
	for (size_t i = 0; i < p->count; i++) {
		const char *name = p->names[i];
		int length = (int)strcspn(name, ":");

		if (text_after(name, FTRACE) ||
		    (i && strncmp(p->names[i - 1], name, length + 1) == 0))
			continue;
		bytes_put(p->out, name, length);
		bytes_put_u8(p->out, '\0');
		TRY(put_formats(p, name, length + 1));
		count++;
	}
	bytes_set_u32(p->out, count_at, count);
	return NULL;
}

/* The kernel's constant strings. Without them, a field that points at one shows its address. */
static struct perch_error *put_strings(const struct tracing_packer *p, const struct notes *notes)
{
	AUTO(bytes_release) struct bytes strings = {};
	const char *path = NEED(arena_printf(p->paths, "%s/printk_formats", p->tracefs));
	AUTO(error_release) struct perch_error *error = file_read(path, &strings);

	if (error) {
		note(notes, NOTE_INFO, "some tracepoints will show addresses for strings: %s",
		     error->message);
		strings.size = 0;
	}
	bytes_put_u32(p->out, strings.size);
	bytes_put(p->out, strings.data, strings.size);
	return NULL;
}

struct perch_error *tracing_pack(const char *tracefs, const char **names, size_t count,
				 const struct notes *notes, struct bytes *out)
{
	AUTO(arena_release) struct arena paths = {};
	const struct tracing_packer packer = { .tracefs = tracefs,
					       .names = names,
					       .count = sort_unique(names, count),
					       .out = out,
					       .paths = &paths };

	bytes_put(out, MAGIC_AND_VERSION, sizeof(MAGIC_AND_VERSION));
	bytes_put_u8(out, HOST_IS_BIG_ENDIAN);
	bytes_put_u8(out, sizeof(long));
	bytes_put_u32(out, sysconf(_SC_PAGESIZE));
	TRY(put_header(&packer, "header_page"));
	TRY(put_header(&packer, "header_event"));
	TRY(put_formats(&packer, FTRACE, strlen(FTRACE)));
	TRY(put_systems(&packer));
	bytes_put_u32(out, 0); /* no kallsyms: readers take the kernel's symbols from elsewhere */
	TRY(put_strings(&packer, notes));
	bytes_put_u64(out, 0); /* no names of tasks: the records have them */
	return bytes_check(out);
}
