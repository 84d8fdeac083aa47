#include "data/time_ranges.h"

#include <ctype.h>
#include <math.h>

#include "base/search.h"
#include "base/text.h"

enum {
	MOST_PARTS = 1 << 20
};

/* Exact, as a double cannot hold days of nanoseconds. Empty text leaves *@time alone. */
static bool parse_seconds(const char *text, uint64_t *time)
{
	uint64_t total = 0, unit = NS_PER_SEC;
	bool in_fraction = false;

	if (!*text)
		return true;
	for (const char *c = text; *c; c++) {
		if (*c == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (!isdigit((uint8_t)*c) || unit == 1)
			return false;
		if (in_fraction)
			unit /= 10;
		else if (__builtin_mul_overflow(total, 10, &total))
			return false;
		if (__builtin_add_overflow(total, (*c - '0') * unit, &total))
			return false;
	}
	*time = total;
	return true;
}

/* "START,END", either of which may be missing. */
static bool parse_interval(char *text, struct time_range *range)
{
	*range = (struct time_range){};
	if (!parse_seconds(strsep(&text, ","), &range->first) ||
	    !parse_seconds(text ?: "", &range->last))
		return false;
	range->end = range->last = range->last ?: UINT64_MAX;
	return range->first <= range->last;
}

static bool parse_percent(char *text, double *share)
{
	if (!text_ends_with(text, "%"))
		return false;
	text[strlen(text) - 1] = '\0';
	if (!text_to_double(text, share))
		return false;
	*share /= 100;
	return true;
}

/* "10%-30%", or the Nth slice of a size: "10%/2", "10%". */
static bool parse_share(char *text, struct time_range whole, struct time_range *range)
{
	const double rounding = 1e-9;
	double from, to, length = (double)(whole.last - whole.first);
	uint64_t slice = 1;

	if (strchr(text, '-')) {
		if (!parse_percent(strsep(&text, "-"), &from) || !parse_percent(text, &to))
			return false;
	} else {
		if (!parse_percent(strsep(&text, "/"), &to) || (text && !text_to_u64(text, &slice)))
			return false;
		from = to * ((double)slice - 1);
		to *= (double)slice;
	}
	if (!(from >= 0 && from <= to && to <= 1 + rounding))
		return false;
	range->first = whole.first +
		       (from < 1 ? (uint64_t)round(from * length) : whole.last - whole.first);
	range->last = whole.last;
	range->end = UINT64_MAX;
	if (to < 1 - rounding) { /* so that neighbours share no sample */
		range->end = range->last = whole.first + (uint64_t)round(to * length);
		range->last -= range->last > range->first;
	}
	/* A wait may start before the first sample. */
	range->first = from ? range->first : 0;
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct time_range *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

/* So that no part of a wait counts twice, and none is parted where two ranges meet. */
static void join_ranges(struct time_ranges *times)
{
	struct time_range *kept = NULL;

	vec_sort(&times->ranges, compare_ranges);
	vec_for_each(range, &times->ranges) {
		if (kept && range->first <= kept->end) {
			kept->last = MAX(kept->last, range->last);
			kept->end = MAX(kept->end, range->end);
			continue;
		}
		kept = kept ? kept + 1 : times->ranges.items;
		*kept = *range;
	}
	times->ranges.count = kept ? kept - times->ranges.items + 1 : 0;
}

struct perch_error *time_ranges_parse(struct time_ranges *times, const char *text,
				      const struct features *features)
{
	AUTO(memory_release) char *copy = NEED(strdup(text));
	bool in_shares = strchr(text, '%');
	struct time_range whole = {}, range;

	if (in_shares && (!features_sample_times(features, &whole.first, &whole.last) ||
			  !whole.last || whole.last < whole.first))
		return error_new("give --time in seconds, as START,END",
				 "this recording does not say when its samples begin and end");
	for (char *rest = copy, *word; (word = strsep(&rest, in_shares ? ", \t" : " \t"));) {
		if (!*word)
			continue;
		if (in_shares ? !parse_share(word, whole, &range) : !parse_interval(word, &range))
			return error_new("write it like 12.5,13.75 or 10%/2 or 0%-25%",
					 "'%s' is not a range of time", text);
		TRY(vec_push(&times->ranges, range));
	}
	join_ranges(times);
	return NULL;
}

bool time_ranges_admit(const struct time_ranges *times, uint64_t time)
{
	vec_for_each(range, &times->ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !times->ranges.count;
}

struct perch_error *time_parts_check(const struct time_parts *parts)
{
	struct time_parts uncut = { .times = parts->times,
				    .start = parts->start,
				    .end = parts->end };

	for (uint64_t time, length; parts->quantum && time_parts_next(&uncut, &time, &length);)
		if (length / parts->quantum > MOST_PARTS)
			return error_new("raise --time-quantum, or narrow --time",
					 "a wait would be spread over more than %d rows",
					 MOST_PARTS);
	return NULL;
}

/* The first that ends after @time, or NULL. */
static const struct time_range *range_after(const struct time_ranges *times, uint64_t time)
{
	size_t before = vec_count_leading(range, &times->ranges, range->end <= time);

	return before < times->ranges.count ? &times->ranges.items[before] : NULL;
}

bool time_parts_next(struct time_parts *parts, uint64_t *time, uint64_t *length)
{
	static const struct time_range always = { .first = 0,
						  .last = UINT64_MAX,
						  .end = UINT64_MAX };

	for (*length = 0; !*length;) {
		const struct time_range *range =
			parts->times ? range_after(parts->times, parts->start) : &always;

		if (!range || MAX(parts->start, range->first) >= parts->end)
			return false;
		uint64_t start = MAX(parts->start, range->first);
		uint64_t room =
			parts->quantum ? parts->quantum - start % parts->quantum : UINT64_MAX;

		*length = MIN(MAX(MIN(parts->end, range->end), start) - start, room);
		*time = MIN(start + MIN(*length, room - 1), range->last);
		parts->start = start + *length;
	}
	return true;
}

void time_ranges_release(struct time_ranges *times)
{
	vec_release(&times->ranges);
}
