#include "base/id_list.h"

#include <limits.h>

#include "base/file.h"
#include "base/text.h"

enum {
	MOST_IDS = 1 << 16
};

static size_t first_not_below(const id_list *list, int id)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

ptrdiff_t id_list_find(const id_list *list, int id)
{
	size_t at = first_not_below(list, id);

	return at < list->count && list->items[at] == id ? (ptrdiff_t)at : -1;
}

struct perch_error *id_list_add(id_list *list, int id)
{
	size_t at = first_not_below(list, id);

	if (at < list->count && list->items[at] == id)
		return NULL;
	TRY(vec_reserve(list, list->count + 1));
	memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof(id));
	list->items[at] = id;
	return NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* Appends the numbers in the order of the text, repeats and all. */
static struct perch_error *expand(id_list *ids, const char *text)
{
	AUTO(memory_release) char *copy = NEED(strdup(text));
	uint64_t room = MOST_IDS;

	for (char *rest = *copy ? copy : NULL, *range; (range = strsep(&rest, ","));) {
		const char *first_text = text_trim(strsep(&range, "-"));
		uint64_t first, last;

		if (!text_to_u64(first_text, &first) ||
		    !text_to_u64(range ? text_trim(range) : first_text, &last) || last < first)
			return error_new("write it like 1,4-7", "'%.60s' is not a list of numbers",
					 text);
		if (last - first >= room)
			return error_new(NULL, "the list '%.60s' is longer than the limit of %d",
					 text, MOST_IDS);
		if (last > INT_MAX)
			return error_new(NULL, "the list '%.60s' has a number past the limit of %d",
					 text, INT_MAX);
		room -= last - first + 1;
		for (uint64_t id = first; id <= last; id++)
			TRY(vec_push(ids, (int)id));
	}
	return NULL;
}

static void put_in_order(id_list *list)
{
	size_t kept = 1;

	while (kept < list->count && list->items[kept - 1] < list->items[kept])
		kept++;
	if (kept >= list->count)
		return;
	vec_sort(list, compare_ids);
	kept = 0;
	vec_for_each(id, list)
		if (!kept || list->items[kept - 1] != *id)
			list->items[kept++] = *id;
	list->count = kept;
}

struct perch_error *id_list_parse(id_list *list, const char *text)
{
	size_t before = list->count;
	struct perch_error *error = expand(list, text);

	if (error)
		list->count = before;
	put_in_order(list);
	return error;
}

struct perch_error *id_list_add_cpus(id_list *list, const char *state)
{
	AUTO(memory_release) char *text = NULL;

	TRY(file_read_text(&text, "%s/devices/system/cpu/%s", sysfs_root(), state));
	return id_list_parse(list, text_trim(text));
}
