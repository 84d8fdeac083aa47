#include "abi/reading.h"

/*
 * One counter: value, TIMES, EXTRAS.
 * A group: the number of members, TIMES, then for each member: value, EXTRAS.
 */
#define TIMES(X) \
	X(TOTAL_TIME_ENABLED, reading->enabled_ns) \
	X(TOTAL_TIME_RUNNING, reading->running_ns)
#define EXTRAS(X) \
	X(ID, value.id) \
	X(LOST, value.lost)

#define PLUS_WORD(bit, field) +!!(format & PERF_FORMAT_##bit)
#define GET(bit, field) field = format & PERF_FORMAT_##bit ? cursor_u64(c) : 0;
#define PUT(bit, field) \
	if (format & PERF_FORMAT_##bit) \
		bytes_put_u64(out, field);
#define LOOK_UP(bit, field) \
	if (format & PERF_FORMAT_##bit) \
		field = words_at(&reading->values, ++at);

static size_t time_words(uint64_t format)
{
	return 0 TIMES(PLUS_WORD);
}

static size_t member_words(uint64_t format)
{
	return 1 EXTRAS(PLUS_WORD);
}

size_t reading_size(uint64_t format, size_t members)
{
	size_t words = member_words(format);

	if (format & PERF_FORMAT_GROUP)
		words = 1 + members * words;
	return (words + time_words(format)) * sizeof(uint64_t);
}

void reading_parse(struct cursor *c, uint64_t format, struct reading *reading)
{
	struct cursor start = *c;
	uint64_t first = cursor_u64(c);

	reading->format = format;
	TIMES(GET)
	if (format & PERF_FORMAT_GROUP) {
		reading->values = words_take(c, first, member_words(format));
		reading->count = reading->values.count ? first : 0;
	} else {
		*c = start;
		reading->values = words_take(c, member_words(format) + time_words(format), 1);
		reading->count = reading->values.count ? 1 : 0;
	}
}

void reading_emit(struct bytes *out, const struct reading *reading)
{
	uint64_t format = reading->format;

	if (format & PERF_FORMAT_GROUP) {
		bytes_put_u64(out, reading->count);
		TIMES(PUT)
		words_put(out, &reading->values);
	} else {
		struct reading_value value = reading_value(reading, 0);

		bytes_put_u64(out, value.value);
		TIMES(PUT)
		EXTRAS(PUT)
	}
}

struct reading_value reading_value(const struct reading *reading, size_t i)
{
	uint64_t format = reading->format;
	size_t at = i * member_words(format);
	struct reading_value value = {};

	if (i >= reading->count)
		return value;
	value.value = words_at(&reading->values, at);
	if (!(format & PERF_FORMAT_GROUP))
		at += time_words(format);
	EXTRAS(LOOK_UP)
	return value;
}
