#include "analysis/diff/changes.h"

#include <math.h>

#include "base/percent.h"
#include "base/text.h"

static struct perch_error *parse_weights(struct diff_rule *rule, const char *text)
{
	const char *comma = strchrnul(text, ',');
	AUTO(memory_release) char *first = NEED(strndup(text, comma - text));

	if (*comma && text_to_i64(first, &rule->weights[0]) &&
	    text_to_i64(comma + 1, &rule->weights[1]))
		return NULL;
	return error_new("give wdiff:W1,W2", "wdiff needs two whole numbers, not '%s'", text);
}

struct perch_error *diff_rule_parse(struct diff_rule *rule, const char *text)
{
	const char *weights = text_equals(text, "wdiff") ? "" : text_after(text, "wdiff:");

	if (text_equals(text, "delta-abs"))
		rule->method = DIFF_DELTA_ABS;
	else if (text_equals(text, "delta"))
		rule->method = DIFF_DELTA;
	else if (text_equals(text, "ratio"))
		rule->method = DIFF_RATIO;
	else if (weights)
		rule->method = DIFF_WEIGHTED;
	else if (text_equals(text, "cycles"))
		return error_new("'perch report -b' shows the cycles of each block",
				 "-c cycles is not supported");
	else
		return error_new(NULL, "-c is delta-abs, delta, ratio or wdiff:W1,W2, not '%s'",
				 text);
	return weights ? parse_weights(rule, weights) : NULL;
}

double diff_share(const struct diff_table *table, const struct diff_row *row, size_t side)
{
	return percent_of(row->counts[side].period, table->totals[side].count.period);
}

long double diff_value(const struct diff_rule *rule, const struct diff_table *table,
		       const struct diff_row *row, size_t side)
{
	long double before = row->counts[0].period, after = row->counts[side].period;

	if (!table->totals[side].has_event ||
	    !(row->counts[0].samples || row->counts[side].samples))
		return NAN;
	switch (rule->method) {
	case DIFF_RATIO:
		return before ? after / before : NAN;
	case DIFF_WEIGHTED:
		return after * rule->weights[1] - before * rule->weights[0];
	default:
		return diff_share(table, row, side) - diff_share(table, row, 0);
	}
}

struct diff_noise diff_noise_of(const struct diff_table *table, size_t side,
				struct diff_count before, struct diff_count after)
{
	const struct diff_total *base = &table->totals[0], *other = &table->totals[side];
	struct sampled_count a = { .part = (double)before.period,
				   .whole = (double)base->count.period,
				   .grain = base->grain };
	struct sampled_count b = { .part = (double)after.period,
				   .whole = (double)other->count.period,
				   .grain = other->grain };

	if (!a.grain && !b.grain) /* every event was counted */
		return (struct diff_noise){};
	return (struct diff_noise){ noise_explains_count(a, b), noise_explains_share(a, b) };
}

struct sorting {
	const struct diff_table *table;
	const struct diff_rule *rule;
};

/* The highest comes first. */
static long double rank_of(const struct sorting *sorting, const struct diff_row *row)
{
	const struct diff_rule *rule = sorting->rule;

	if (!rule->order)
		return row->counts[0].period;
	long double value = diff_value(rule, sorting->table, row, rule->order);

	return isnan(value) ? -INFINITY : rule->method == DIFF_DELTA_ABS ? fabsl(value) : value;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;
	const struct diff_row *a = left, *b = right;
	long double a_rank = rank_of(sorting, a), b_rank = rank_of(sorting, b);
	int order = COMPARE(b_rank, a_rank);

	for (size_t i = 0; !order && i < sorting->table->side_count; i++)
		order = COMPARE(b->counts[i].period, a->counts[i].period);
	for (size_t i = 0; !order && i < sorting->table->keys.count; i++)
		order = strcmp(a->stems[i], b->stems[i]);
	return order;
}

static bool is_in_both(const struct diff_table *table, const struct diff_row *row)
{
	for (size_t i = 1; i < table->side_count; i++)
		if (row->counts[0].samples && row->counts[i].samples)
			return true;
	return false;
}

void diff_arrange(struct diff_table *table, const struct diff_rule *rule)
{
	size_t kept = 0;

	vec_for_each(row, &table->rows)
		if (!rule->only_in_both || is_in_both(table, row))
			table->rows.items[kept++] = *row;
	table->rows.count = kept;
	if (kept)
		qsort_r(table->rows.items, kept, sizeof(struct diff_row), compare_rows,
			&(struct sorting){ table, rule });
}
