/* analysis/row_order.c: sorting rows. */
#include "analysis/rows.h"

struct row_sorter {
	const struct rows *rows;
	const struct row_criterion *criteria;
	size_t count, first_event;
};

ptrdiff_t rows_key_position(const struct rows *rows, const struct key *key)
{
	for (size_t i = 0; i < rows->options.keys.count; i++)
		if (rows->options.keys.keys[i] == key)
			return i;
	return -1;
}

/* Weights are shown as averages, and sort so. */
static int compare_totals(const struct row_totals *a, const struct row_totals *b,
			  enum measure measure)
{
	if (measure < MEASURE_WEIGHTS)
		return COMPARE(b->of[measure], a->of[measure]);
	return COMPARE(row_average(b, measure), row_average(a, measure));
}

static int compare_measure(const struct row_sorter *order, enum measure measure,
			   const struct row *a, const struct row *b)
{
	const struct rows_options *options = &order->rows->options;
	size_t first = order->first_event;
	int result = compare_totals(&a->totals[first], &b->totals[first], measure);

	for (size_t i = 0; !result && i < options->event_count; i++)
		result = compare_totals(&a->totals[i], &b->totals[i], measure);
	if (result || measure != MEASURE_CHILDREN)
		return result;
	/* A caller comes before the function that has all of its time. */
	return options->callers_first ? COMPARE(b->depth, a->depth) : COMPARE(a->depth, b->depth);
}

static int compare_rows(const void *a_row, const void *b_row, void *context)
{
	const struct row *a = a_row, *b = b_row;
	const struct row_sorter *order = context;
	int result = 0;

	for (size_t i = 0; !result && i < order->count; i++) {
		const struct row_criterion *by = &order->criteria[i];
		ptrdiff_t position = by->key ? rows_key_position(order->rows, by->key) : -1;

		if (!by->key)
			result = compare_measure(order, by->measure, a, b);
		else if (position >= 0)
			result = key_value_compare(a->values[position], b->values[position]);
	}
	for (size_t i = 0; !result && i < order->rows->options.keys.count; i++)
		result = key_value_compare(a->values[i], b->values[i]);
	return result;
}

void rows_sort(struct rows *rows, const struct row_criterion *criteria, size_t count,
	       size_t first_event)
{
	struct row_sorter order = { .rows = rows,
				    .criteria = criteria,
				    .count = count,
				    .first_event = first_event < rows->options.event_count
							   ? first_event
							   : 0 };

	if (rows->all.count > 1)
		qsort_r(rows->all.items, rows->all.count, sizeof(struct row), compare_rows, &order);
}
