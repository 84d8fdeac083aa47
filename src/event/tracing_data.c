#include "event/tracing_data.h"

#include <endian.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "event/tracepoint.h"

#define MAGIC_AND_VERSION "\027\010\104tracing0.6"
#define FTRACE "ftrace:"

/* For an event that was given by its number. */
static struct perch_error *name_from_id(struct pmu_set *set, uint64_t id, const char **tracepoint)
{
	AUTO(vec_release) name_list all = {};

	TRY(tracepoint_names(set, "*", "*", &all));
	vec_for_each(name, &all) {
		*tracepoint = *name;
		if (file_read_number(-1, "%s", NEED(tracepoint_path(set, *name, "id"))) ==
		    (int64_t)id)
			return NULL;
	}
	return error_new(NULL, "no tracepoint has the id %" PRIu64, id);
}

static int compare_bytes(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Each once, and those of a system together. */
static struct perch_error *tracepoints_of(const struct event_list *list, name_list *names)
{
	size_t kept = 0;

	vec_for_each(event, &list->events) {
		const char *name = event->tracepoint;

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		TRY(tracefs_find(list->pmus, true, list->notes));
		if (!name)
			TRY(name_from_id(list->pmus, event->attr.config, &name));
		TRY(vec_push(names, name));
	}
	vec_sort(names, compare_bytes);
	vec_for_each(name, names)
		if (!kept || !text_equals(names->items[kept - 1], *name))
			names->items[kept++] = *name;
	names->count = kept;
	return NULL;
}

static struct perch_error *put_file(struct bytes *out, const char *path)
{
	AUTO(bytes_release) struct bytes contents = {};

	TRY(file_read(path, &contents));
	bytes_put_u64(out, contents.size);
	bytes_put(out, contents.data, contents.size);
	return NULL;
}

static struct perch_error *put_header(struct pmu_set *set, const char *name, struct bytes *out)
{
	bytes_put(out, name, strlen(name) + 1);
	return put_file(out, NEED(arena_printf(&set->arena, "%s/events/%s", set->tracefs, name)));
}

/* The count and the formats of the tracepoints whose names start with @length bytes of @prefix. */
static struct perch_error *put_formats(struct pmu_set *set, const name_list *names,
				       const char *prefix, size_t length, struct bytes *out)
{
	size_t count_at = out->size;
	uint32_t count = 0;

	bytes_put_u32(out, 0);
	vec_for_each(name, names) {
		if (strncmp(*name, prefix, length) == 0) {
			TRY(put_file(out, NEED(tracepoint_path(set, *name, "format"))));
			count++;
		}
	}
	bytes_set_u32(out, count_at, count);
	return NULL;
}

static struct perch_error *put_systems(struct pmu_set *set, const name_list *names,
				       struct bytes *out)
{
	size_t count_at = out->size;
	uint32_t count = 0;

	bytes_put_u32(out, 0);
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		size_t length = strcspn(name, ":");

		if (text_after(name, FTRACE) ||
		    (i && strncmp(names->items[i - 1], name, length + 1) == 0))
			continue;
		bytes_put(out, name, length);
		bytes_put_u8(out, '\0');
		TRY(put_formats(set, names, name, length + 1, out));
		count++;
	}
	bytes_set_u32(out, count_at, count);
	return NULL;
}

/* The kernel's constant strings, by address. Fields that point at one show the address without. */
static struct perch_error *put_strings(const struct event_list *list, struct bytes *out)
{
	struct pmu_set *set = list->pmus;
	AUTO(bytes_release) struct bytes strings = {};
	const char *path = NEED(arena_printf(&set->arena, "%s/printk_formats", set->tracefs));
	AUTO(error_release) struct perch_error *error = file_read(path, &strings);

	if (error) {
		note(list->notes, NOTE_INFO, "some tracepoints will show addresses for strings: %s",
		     error->message);
		strings.size = 0;
	}
	bytes_put_u32(out, strings.size);
	bytes_put(out, strings.data, strings.size);
	return NULL;
}

struct perch_error *tracing_data_collect(const struct event_list *list, struct bytes *out)
{
	AUTO(vec_release) name_list names = {};
	struct pmu_set *set = list->pmus;

	TRY(tracepoints_of(list, &names));
	if (!names.count)
		return NULL;
	bytes_put(out, MAGIC_AND_VERSION, sizeof(MAGIC_AND_VERSION));
	bytes_put_u8(out, BYTE_ORDER == BIG_ENDIAN);
	bytes_put_u8(out, sizeof(long));
	bytes_put_u32(out, sysconf(_SC_PAGESIZE));
	TRY(put_header(set, "header_page", out));
	TRY(put_header(set, "header_event", out));
	TRY(put_formats(set, &names, FTRACE, strlen(FTRACE), out));
	TRY(put_systems(set, &names, out));
	bytes_put_u32(out, 0); /* no kallsyms: readers take the kernel's symbols from elsewhere */
	TRY(put_strings(list, out));
	bytes_put_u64(out, 0); /* no names of tasks: the records have them */
	return bytes_check(out);
}
