/*
 * analysis/row_order.c: sorting rows.
 *
 * The order is a list of digits, each of which gives a row a number. Rows are sorted by the first,
 * then those that tie by the next, and so on. To compare rows would miss the cache each time.
 */
#include "analysis/rows.h"
#include "base/radix_sort.h"

enum {
	LOOKAHEAD = 16,
	NAME_PIECE = 7 /* bytes, which leaves one to say that there is no name */
};

/* Those of a key are in the order of key_value_compare(). */
enum digit_kind {
	DIGIT_MEASURE,
	DIGIT_DEPTH,
	DIGIT_NAME,
	DIGIT_IDENTITY_NUMBER,
	DIGIT_VALUE_NUMBER
};

struct row_digit {
	enum digit_kind kind;
	enum measure measure;
	size_t position; /* of the event or the key */
};

struct ranked_row {
	uint64_t rank;
	const struct row *row;
	const char *name; /* of the key whose name is being sorted by */
};

/* Rows that are equal in all digits before this one, and in @offset bytes of it if it is a name. */
struct row_tie {
	size_t first, count, digit, offset;
};

struct row_sorter {
	const struct rows *rows;
	VEC(struct row_digit) digits;
	VEC(struct ranked_row) ranked;
	VEC(struct row_tie) ties; /* yet to be broken */
};

static void sorter_release(struct row_sorter *sorter)
{
	vec_release(&sorter->digits);
	vec_release(&sorter->ranked);
	vec_release(&sorter->ties);
}

ptrdiff_t rows_key_position(const struct rows *rows, const struct key *key)
{
	for (size_t i = 0; i < rows->options.keys.count; i++)
		if (rows->options.keys.keys[i] == key)
			return i;
	return -1;
}

static struct perch_error *add_measure(struct row_sorter *sorter, enum measure measure,
				       size_t first_event)
{
	size_t count = sorter->rows->options.event_count,
	       first = first_event < count ? first_event : 0;

	TRY(vec_push(&sorter->digits, (struct row_digit){ DIGIT_MEASURE, measure, first }));
	for (size_t i = 0; i < count; i++)
		if (i != first)
			TRY(vec_push(&sorter->digits,
				     (struct row_digit){ DIGIT_MEASURE, measure, i }));
	if (measure != MEASURE_CHILDREN)
		return NULL;
	return vec_push(&sorter->digits, (struct row_digit){ DIGIT_DEPTH });
}

static struct perch_error *add_key(struct row_sorter *sorter, ptrdiff_t position)
{
	for (enum digit_kind kind = DIGIT_NAME; position >= 0 && kind <= DIGIT_VALUE_NUMBER; kind++)
		TRY(vec_push(&sorter->digits, (struct row_digit){ kind, .position = position }));
	return NULL;
}

/* Weights are shown as averages, and sort so. The bits of a positive double rise as it does. */
static uint64_t rank_of_measure(const struct row_totals *totals, enum measure measure)
{
	if (measure < MEASURE_WEIGHTS)
		return ~totals->of[measure];
	double average = row_average(totals, measure);
	uint64_t bits;

	memcpy(&bits, &average, sizeof(bits));
	return ~bits;
}

/* Its lowest byte is zero if the name ends within the piece. */
static uint64_t rank_of_name(const char *name, size_t offset)
{
	uint64_t rank = 0;

	if (!name)
		return 1ULL << 8 * NAME_PIECE;
	for (size_t i = 0; i < NAME_PIECE && name[offset + i]; i++)
		rank |= (uint64_t)(uint8_t)name[offset + i] << 8 * (NAME_PIECE - 1 - i);
	return rank;
}

static inline uint64_t rank_of(const struct rows *rows, const struct ranked_row *ranked,
			       struct row_digit digit, size_t offset)
{
	const struct row *row = ranked->row;

	switch (digit.kind) {
	case DIGIT_MEASURE:
		return rank_of_measure(&row->totals[digit.position], digit.measure);
	case DIGIT_DEPTH: /* a caller comes before the function that has all of its time */
		return rows->options.callers_first ? ~row->depth : row->depth;
	case DIGIT_NAME:
		return rank_of_name(ranked->name, offset);
	case DIGIT_IDENTITY_NUMBER:
		return row->values[digit.position]->identity.number;
	default:
		return row->values[digit.position]->number;
	}
}

/* Gives whether they all have the same value. */
static bool find_names(struct ranked_row *ranked, size_t count, size_t position)
{
	bool are_same = true;

	for (size_t i = 0; i < count; i++) {
		ranked[i].name = ranked[i].row->values[position]->identity.name;
		are_same &= ranked[i].row->values[position] == ranked->row->values[position];
	}
	return are_same;
}

static struct perch_error *break_tie(struct row_sorter *sorter, struct row_tie tie)
{
	struct ranked_row *ranked = sorter->ranked.items + tie.first;
	struct row_digit digit = sorter->digits.items[tie.digit];

	if (digit.kind == DIGIT_NAME && !tie.offset &&
	    find_names(ranked, tie.count, digit.position))
		return vec_push(&sorter->ties, (struct row_tie){ tie.first, tie.count,
								 tie.digit + DIGIT_VALUE_NUMBER -
									 DIGIT_NAME + 1 });
	for (size_t i = 0; i < tie.count; i++) {
		if (digit.kind == DIGIT_NAME && i + LOOKAHEAD < tie.count)
			PREFETCH(ranked[i + LOOKAHEAD].name);
		ranked[i].rank = rank_of(sorter->rows, &ranked[i], digit, tie.offset);
	}
	TRY(radix_sort(ranked, tie.count, sizeof(*ranked)));
	for (size_t first = 0, end = 0; first < tie.count; first = end) {
		bool goes_on = digit.kind == DIGIT_NAME && (uint8_t)ranked[first].rank;

		while (end < tie.count && ranked[end].rank == ranked[first].rank)
			end++;
		if (end - first > 1)
			TRY(vec_push(&sorter->ties,
				     (struct row_tie){ .first = tie.first + first,
						       .count = end - first,
						       .digit = tie.digit + !goes_on,
						       .offset = goes_on ? tie.offset + NAME_PIECE
									 : 0 }));
	}
	return NULL;
}

struct perch_error *rows_sort(struct rows *rows, const struct row_criterion *criteria, size_t count,
			      size_t first_event)
{
	AUTO(sorter_release) struct row_sorter sorter = { .rows = rows };

	if (rows->all.count < 2)
		return NULL;
	for (size_t i = 0; i < count; i++)
		TRY(criteria[i].key ? add_key(&sorter, rows_key_position(rows, criteria[i].key))
				    : add_measure(&sorter, criteria[i].measure, first_event));
	for (size_t i = 0; i < rows->options.keys.count; i++)
		TRY(add_key(&sorter, i));
	TRY(vec_reserve(&sorter.ranked, rows->all.count));
	vec_for_each(row, &rows->all)
		sorter.ranked.items[sorter.ranked.count++].row = row;
	TRY(vec_push(&sorter.ties, (struct row_tie){ .count = rows->all.count }));
	while (sorter.ties.count) {
		struct row_tie tie = sorter.ties.items[--sorter.ties.count];

		if (tie.digit < sorter.digits.count)
			TRY(break_tie(&sorter, tie));
	}
	struct row *sorted = NEED(reallocarray(NULL, rows->all.count, sizeof(*sorted)));

	for (size_t i = 0; i < rows->all.count; i++)
		sorted[i] = *sorter.ranked.items[i].row;
	free(rows->all.items);
	rows->all.items = sorted;
	rows->all.capacity = rows->all.count;
	return NULL;
}
