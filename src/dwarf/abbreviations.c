#include "dwarf/abbreviations.h"

#include "base/lock.h"
#include "base/search.h"

/* False after an abbreviation's last. */
static inline bool next_attribute(struct cursor *c, struct attribute_layout *attribute)
{
	uint64_t name = cursor_uleb(c), form = cursor_uleb(c);

	attribute->name = MIN(name, UINT16_MAX);
	attribute->form = MIN(form, UINT16_MAX);
	attribute->constant = form == DW_FORM_implicit_const ? cursor_sleb(c) : 0;
	return name || form;
}

/* Passes over what follows an abbreviation's code, and counts its attributes. */
static inline size_t skip(struct cursor *c)
{
	struct attribute_layout attribute;
	size_t count = 0;

	cursor_uleb(c);
	cursor_u8(c);
	while (next_attribute(c, &attribute))
		count++;
	return count;
}

/* Reads what follows the code. */
static struct perch_error *read_one(struct cursor *rest, struct dwarf_encoding encoding,
				    struct arena *arena, struct abbreviation *made)
{
	struct cursor c = *rest;
	size_t count = skip(rest), size = 0;
	struct attribute_layout *all = NEED(arena_new(arena, struct attribute_layout, count));
	uint64_t tag = cursor_uleb(&c);
	bool varies = false;

	made->tag = MIN(tag, UINT16_MAX);
	made->has_children = cursor_u8(&c);
	made->attributes = all;
	made->end = all + count;
	for (struct attribute_layout *attribute = all; attribute < made->end; attribute++) {
		next_attribute(&c, attribute);
		attribute->size = form_size(attribute->form, encoding);
		varies |= attribute->size == SIZE_VARIES;
		size += attribute->size;
		made->has_sibling |= attribute->name == DW_AT_sibling;
		made->has_code |=
			attribute->name == DW_AT_low_pc || attribute->name == DW_AT_ranges;
	}
	made->size = varies || size > INT32_MAX ? SIZE_VARIES : (int32_t)size;
	return NULL;
}

static int compare_codes(const void *left, const void *right)
{
	return COMPARE(((const struct abbreviation *)left)->code,
		       ((const struct abbreviation *)right)->code);
}

struct perch_error *abbreviations_read(struct abbreviations *table)
{
	if (table->is_read)
		return NULL;
	HOLD(&table->lock);
	struct cursor c = table->bytes;
	bool is_sorted = true;

	if (table->is_read)
		return NULL;
	table->all.count = 0;
	for (uint64_t code, last = 0; (code = cursor_uleb(&c)); last = code) {
		struct abbreviation made = { .code = code };

		TRY(read_one(&c, table->encoding, &table->arena, &made));
		TRY(vec_push(&table->all, made));
		is_sorted &= code > last;
	}
	if (!is_sorted)
		vec_sort(&table->all, compare_codes);
	table->is_read = true;
	return NULL;
}

struct perch_error *abbreviations_pick(const struct abbreviations *table, uint64_t code,
				       struct arena *arena, const struct abbreviation **found)
{
	struct cursor c = table->bytes;
	uint64_t met;

	while ((met = cursor_uleb(&c)) && met != code)
		skip(&c);
	if (!met)
		return NULL;
	struct abbreviation *made = NEED(arena_new(arena, struct abbreviation, 1));
	struct cursor rest = c;

	*found = made;
	return read_one(&rest, table->encoding, arena, made);
}

const struct abbreviation *abbreviations_search(const struct abbreviations *table, uint64_t code)
{
	size_t at = vec_count_leading(item, &table->all, item->code < code);

	return at < table->all.count && table->all.items[at].code == code ? &table->all.items[at]
									  : NULL;
}

void abbreviations_release(struct abbreviations *table)
{
	vec_release(&table->all);
	arena_release(&table->arena);
	pthread_mutex_destroy(&table->lock);
}
