/* symbol/table.c: sorts symbols, ends the sizeless ones, and finds the one at an address. */
#include "symbol/table.h"

#include <ctype.h>

#include "base/radix_sort.h"
#include "base/search.h"
#include "base/text.h"
#include "elf/limits.h"
#include "symbol/demangle.h"

enum {
	MOST_NESTED = 64, /* symbols inside another that a lookup passes over */
};

struct perch_error *table_finish(struct table *table)
{
	TRY(vec_radix_sort(&table->entries, start));
	/* Of sizeless aliases only the last is left with a size, so it wins, as it does in perf. */
	for (size_t i = 0; i + 1 < table->entries.count; i++) {
		struct table_entry *entry = &table->entries.items[i];

		if (entry->is_open_ended)
			entry->size = MIN(entry->size, entry[1].start - entry->start);
	}
	return NULL;
}

/*
 * True of a symbol that is in both .symtab and .dynsym, and of a constructor's or destructor's
 * variants.
 */
static bool looks_alike(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same] && same < LONGEST_NAME)
		same++;
	return a[same] == b[same] ||
	       (same && strchr("CD", a[same - 1]) && isdigit(a[same]) && isdigit(b[same]) &&
		strncmp(a + same + 1, b + same + 1, LONGEST_NAME) == 0);
}

/* Positive if @a is the better name: fewer leading underscores, then longer, as they are shown. */
static int compare_names(const char *a, const char *b)
{
	if (looks_alike(a, b))
		return 0;
	AUTO(memory_release) char *plain_a = demangle(a);
	AUTO(memory_release) char *plain_b = demangle(b);

	a = plain_a ?: a;
	b = plain_b ?: b;
	return COMPARE(strspn(b, "_"), strspn(a, "_"))
		       ?: COMPARE(strnlen(a, LONGEST_NAME), strnlen(b, LONGEST_NAME));
}

static bool is_no_worse(const struct table_entry *a, const struct table_entry *b)
{
	return (COMPARE(a->rank, b->rank) ?: compare_names(a->name, b->name)) >= 0;
}

const struct table_entry *table_find(const struct table *table, uint64_t address)
{
	const struct table_entry *entries = table->entries.items, *best = NULL;
	size_t after = vec_count_leading(entry, &table->entries, entry->start <= address);

	for (size_t seen = 0; seen < after && seen < (best ? MOST_ALIASES : MOST_NESTED); seen++) {
		const struct table_entry *entry = &entries[after - 1 - seen];

		if (best && entry->start != best->start)
			break;
		if (address - entry->start < entry->size && (!best || is_no_worse(entry, best)))
			best = entry;
	}
	return best;
}

const struct table_entry *table_aliases(const struct table *table, const struct table_entry *entry,
					const struct table_entry **end)
{
	const struct table_entry *first = entry,
				 *last = &table->entries.items[table->entries.count - 1];

	while (first > table->entries.items && first[-1].start == entry->start &&
	       entry - first < MOST_ALIASES)
		first--;
	for (*end = entry + 1;
	     *end <= last && (*end)->start == entry->start && *end - first < MOST_ALIASES;)
		++*end;
	return first;
}

const struct table_entry *table_find_name(const struct table *table, const char *name)
{
	vec_for_each(entry, &table->entries)
		if (text_equals(entry->name, name))
			return entry;
	return NULL;
}

void table_release(struct table *table)
{
	vec_release(&table->entries);
}
