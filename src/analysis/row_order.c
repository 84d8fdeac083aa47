/*
 * analysis/row_order.c: sorting rows.
 *
 * The order is a list of terms, each of which gives a row a number. Rows are radix-sorted by the
 * first, and those that tie by the next. Comparing them would miss the cache n log n times.
 */
#include "analysis/rows.h"
#include "base/radix_sort.h"

struct term {
	enum {
		BY_MEASURE,
		BY_DEPTH,
		/* These four are the order of key_value_compare(). */
		BY_LACK_OF_NAME,
		BY_NAME, /* eight bytes at a time */
		BY_IDENTITY,
		BY_VALUE_NUMBER,
	} by;
	size_t position; /* of the event, or of the key */
	enum measure measure;
};

struct ranked_row {
	uint64_t rank;
	const struct row *row;
};

struct row_sorter {
	const struct rows *rows;
	VEC(struct term) terms;
};

ptrdiff_t rows_key_position(const struct rows *rows, const struct key *key)
{
	for (size_t i = 0; i < rows->options.keys.count; i++)
		if (rows->options.keys.keys[i] == key)
			return i;
	return -1;
}

/* Weights are shown as averages, and sort so. A positive double is in the order of its bits. */
static uint64_t measure_rank(const struct row_totals *totals, enum measure measure)
{
	uint64_t bits = totals->of[measure];

	if (measure >= MEASURE_WEIGHTS)
		memcpy(&bits, &(double){ row_average(totals, measure) }, sizeof(bits));
	return ~bits;
}

/* Its low byte is 0 if the text ends within it. */
static uint64_t text_rank(const char *text)
{
	uint64_t rank = 0;

	for (int shift = 56; shift >= 0 && *text; shift -= 8)
		rank |= (uint64_t)(uint8_t)*text++ << shift;
	return rank;
}

static uint64_t rank_of(const struct rows *rows, const struct row *row, const struct term *term,
			size_t skipped)
{
	if (term->by == BY_MEASURE)
		return measure_rank(&row->totals[term->position], term->measure);
	/* A caller comes before the function that has all of its time. */
	if (term->by == BY_DEPTH)
		return rows->options.callers_first ? ~row->depth : row->depth;
	const struct key_value *value = row->values[term->position];
	const char *name = value->identity.name;

	if (term->by == BY_LACK_OF_NAME)
		return !name;
	if (term->by == BY_NAME)
		return name ? text_rank(name + skipped) : 0;
	return term->by == BY_IDENTITY ? value->identity.number : value->number;
}

/* Not inlined, as its large frame would be part of each level of the recursion. */
static NEVER_INLINE struct perch_error *sort_by(const struct rows *rows, struct ranked_row *first,
						size_t count, const struct term *term,
						size_t skipped)
{
	for (size_t i = 0; i < count; i++)
		first[i].rank = rank_of(rows, first[i].row, term, skipped);
	return radix_sort(first, count, sizeof(*first));
}

/* Sorts rows that tie before @term, and in the first @skipped bytes of its name. */
static struct perch_error *sort_ties(const struct row_sorter *sorter, struct ranked_row *first,
				     size_t count, const struct term *term, size_t skipped)
{
	if (count < 2 || term == sorter->terms.items + sorter->terms.count)
		return NULL;
	TRY(sort_by(sorter->rows, first, count, term, skipped));
	for (size_t i = 0, end = 0; i < count; i = end) {
		bool name_goes_on = term->by == BY_NAME && (uint8_t)first[i].rank;

		while (end < count && first[end].rank == first[i].rank)
			end++;
		TRY(sort_ties(sorter, first + i, end - i, term + !name_goes_on,
			      name_goes_on ? skipped + sizeof(first->rank) : 0));
	}
	return NULL;
}

static struct perch_error *add_measure(struct row_sorter *sorter, enum measure measure,
				       size_t first_event)
{
	size_t event_count = sorter->rows->options.event_count;

	if (first_event && first_event < event_count)
		TRY(vec_push(&sorter->terms, (struct term){ BY_MEASURE, first_event, measure }));
	for (size_t i = 0; i < event_count; i++)
		TRY(vec_push(&sorter->terms, (struct term){ BY_MEASURE, i, measure }));
	return measure == MEASURE_CHILDREN ? vec_push(&sorter->terms, (struct term){ BY_DEPTH })
					   : NULL;
}

static struct perch_error *add_key(struct row_sorter *sorter, ptrdiff_t position)
{
	for (int by = BY_LACK_OF_NAME; position >= 0 && by <= BY_VALUE_NUMBER; by++)
		TRY(vec_push(&sorter->terms, (struct term){ by, position }));
	return NULL;
}

static void sorter_release(struct row_sorter *sorter)
{
	vec_release(&sorter->terms);
}

struct perch_error *rows_sort(struct rows *rows, const struct row_criterion *criteria, size_t count,
			      size_t first_event)
{
	AUTO(sorter_release) struct row_sorter sorter = { .rows = rows };
	size_t row_count = rows->all.count;

	if (row_count < 2)
		return NULL;
	for (const struct row_criterion *by = criteria; by < criteria + count; by++)
		TRY(by->key ? add_key(&sorter, rows_key_position(rows, by->key))
			    : add_measure(&sorter, by->measure, first_event));
	for (size_t i = 0; i < rows->options.keys.count; i++)
		TRY(add_key(&sorter, i));

	AUTO(memory_release) struct ranked_row *order = NEED(calloc(row_count, sizeof(*order)));

	for (size_t i = 0; i < row_count; i++)
		order[i].row = &rows->all.items[i];
	TRY(sort_ties(&sorter, order, row_count, sorter.terms.items, 0));
	struct row *sorted = NEED(calloc(row_count, sizeof(*sorted)));

	for (size_t i = 0; i < row_count; i++)
		sorted[i] = *order[i].row;
	free(rows->all.items);
	rows->all.items = sorted;
	rows->all.capacity = row_count;
	return NULL;
}
