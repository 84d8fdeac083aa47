#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}

char *text_trim(char *text)
{
	while (isspace((uint8_t)*text))
		text++;
	char *end = text + strlen(text);
	while (end > text && isspace((uint8_t)end[-1]))
		end--;
	*end = '\0';
	return text;
}

char *text_next_line(char **rest)
{
	for (char *line; (line = strsep(rest, "\r\n"));) {
		line = text_trim(line);
		if (*line)
			return line;
	}
	return NULL;
}

bool text_to_u64(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((uint8_t)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return !errno && !*end;
}

bool text_to_i64(const char *text, int64_t *value)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	if (!text_to_u64(text + negative, &magnitude) || magnitude > INT64_MAX)
		return false;
	*value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

bool text_to_double(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

size_t text_utf8_length(const char *text, size_t left)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t first = *text;

	if (first < 0x80)
		return 1;
	size_t length = first >= 0xf8 ? 0 : (first >= 0xc0) * 2 + (first >= 0xe0) + (first >= 0xf0);
	if (!length || length > left)
		return 0;
	uint32_t code = first & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_control(const char *character, size_t length)
{
	uint8_t first = *character;

	if (length == 2)
		return first == 0xc2 && (uint8_t)character[1] < 0xa0;
	return first < ' ' || (first >= 0x7f && first < 0xa0);
}

void text_mask_controls(char *text, size_t length)
{
	for (char *end = text + length; text < end;) {
		if (likely(*text >= ' ' && *text < 0x7f)) {
			text++;
			continue;
		}
		size_t size = text_utf8_length(text, end - text) ?: 1;

		if (text_is_control(text, size))
			memset(text, '?', size);
		text += size;
	}
}

/* Levenshtein's, ignoring case; swapped neighbours are one edit. SIZE_MAX for very long words. */
static size_t text_distance(const char *a, const char *b)
{
	enum {
		LONGEST = 127
	};
	size_t a_length = strlen(a), b_length = strlen(b);
	uint8_t cost[LONGEST + 1][LONGEST + 1];

	if (a_length > LONGEST || b_length > LONGEST)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t distance = text_distance(suggestion->typed, word);
	size_t near = 1 + strlen(suggestion->typed) / 3;

	if (distance > near && strlen(suggestion->typed) > 2 && strcasestr(word, suggestion->typed))
		distance = near;
	if (distance <= near && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}

char *text_put_utf8(char *to, uint32_t code_point)
{
	if (code_point > 0x10ffff || code_point >> 11 == 0xd800 >> 11)
		code_point = 0xfffd;

	int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

	*to++ = (char)(more ? 0xff80 >> more | code_point >> 6 * more : code_point);
	while (more--)
		*to++ = (char)(0x80 | (code_point >> 6 * more & 63));
	return to;
}
