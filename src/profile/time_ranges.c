/* The grammar of --time. */
#include "profile/filter.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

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
	range->last = range->last ?: UINT64_MAX;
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
	if (to < 1 - rounding) { /* so that neighbours share no sample */
		range->last = whole.first + (uint64_t)round(to * length);
		range->last -= range->last > range->first;
	}
	return true;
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
	return NULL;
}

bool time_ranges_admit(const struct time_ranges *times, uint64_t time)
{
	vec_for_each(range, &times->ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !times->ranges.count;
}

void time_ranges_release(struct time_ranges *times)
{
	vec_release(&times->ranges);
}
