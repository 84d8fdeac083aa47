#include "output/json.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>

#include "base/digits.h"
#include "base/text.h"

static bool is_plain_ascii(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Gives the number of bytes of @text that it took. */
static size_t write_character(struct output *out, const char *text, size_t left)
{
	size_t length = text_utf8_length(text, left);

	if (!length)
		output_text(out, "\\ufffd");
	else if (*text == '"' || *text == '\\')
		output_printf(out, "\\%c", *text);
	else if (text_is_control(text, length))
		output_printf(out, "\\u%04x", (uint8_t)text[length - 1]);
	else
		output_bytes(out, text, length);
	return MAX(length, 1);
}

static void write_string(struct output *out, const char *text)
{
	output_char(out, '"');
	for (const char *end = text + strlen(text); text < end;) {
		size_t plain = 0;

		while (is_plain_ascii(text[plain]))
			plain++;
		output_bytes(out, text, plain);
		text += plain ?: write_character(out, text, end - text);
	}
	output_char(out, '"');
}

void json_break_line(struct json *json, const char *indent)
{
	json->next_indent = indent;
}

static void write_line_break(struct json *json)
{
	output_char(json->out, '\n');
	output_text(json->out, TAKE(json->next_indent));
}

static void write_key(struct json *json, const char *key)
{
	static const char *const colons[] = {
		[JSON_SPACED] = ": ", [JSON_COMPACT] = ":", [JSON_AS_PERF_STAT] = " : "
	};

	write_string(json->out, key);
	output_text(json->out, colons[json->spacing]);
}

inline void json_begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		output_char(json->out, ',');
	if (unlikely(json->next_indent))
		write_line_break(json);
	else if (json->spacing != JSON_COMPACT && json->needs_comma)
		output_char(json->out, ' ');
	if (key)
		write_key(json, key);
	json->needs_comma = true;
}

static void write_opening(struct json *json, const char *key, char bracket)
{
	json_begin_value(json, key);
	output_char(json->out, bracket);
	json->needs_comma = false;
}

static void write_closing(struct json *json, char bracket)
{
	if (json->next_indent)
		write_line_break(json);
	output_char(json->out, bracket);
	json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
	write_opening(json, key, '{');
}

void json_end_object(struct json *json)
{
	write_closing(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	write_opening(json, key, '[');
}

void json_end_array(struct json *json)
{
	write_closing(json, ']');
}

void json_put_raw(struct json *json, const char *key, const char *value)
{
	json_begin_value(json, key);
	output_text(json->out, value);
}

void json_put_string(struct json *json, const char *key, const char *text)
{
	json_begin_value(json, key);
	if (text)
		write_string(json->out, text);
	else
		output_text(json->out, "null");
}

void json_put_bool(struct json *json, const char *key, bool value)
{
	json_put_raw(json, key, value ? "true" : "false");
}

void json_put_unsigned(struct json *json, const char *key, uint64_t value)
{
	json_begin_value(json, key);
	output_decimal(json->out, value, 0, ' ');
}

void json_put_signed(struct json *json, const char *key, int64_t value)
{
	json_begin_value(json, key);
	output_printf(json->out, "%" PRId64, value);
}

/* An item and its comma, in one word so that it is stored at once. */
struct short_item {
	uint64_t text;
	size_t size;
};

/* @value has up to seven digits. No branch depends on how many, which a CPU could not predict. */
static inline struct short_item short_number(uint32_t value)
{
	uint64_t digits = split_digits(value) >> 8;
	unsigned zeros = __builtin_ctzll(digits | 1ULL << 48) / 8;

	return (struct short_item){ htole64((digits | 0x2c30303030303030) >> 8 * zeros),
				    8 - zeros };
}

static void put_short_items(struct json *json, const struct short_item *items, size_t count)
{
	json_begin_value(json, NULL);
	char *start = output_reserve(json->out, count * sizeof(items->text)), *at = start;

	if (!start)
		return;
	for (size_t i = 0; i < count; i++) {
		size_t size = items[i].size;

		memcpy(at, &items[i].text, sizeof(items->text));
		at += size;
	}
	json->out->size += at - start - 1;
}

void json_put_numbers(struct json *json, const uint32_t *first, size_t stride, size_t count,
		      const char *none)
{
	struct short_item items[64], missing = {};
	uint32_t value = 0;

	for (; none[missing.size]; missing.size++)
		missing.text |= (uint64_t)(uint8_t)none[missing.size] << 8 * missing.size;
	missing.text = htole64(missing.text | (uint64_t)',' << 8 * missing.size);
	missing.size++;
	for (size_t i = 0; i < count;) {
		size_t ready = 0;

		for (; i < count && ready < COUNT_OF(items); i++) {
			value = *(const uint32_t *)((const char *)first + i * stride);
			if (likely(value < 10000000))
				items[ready++] = short_number(value);
			else if (value == UINT32_MAX)
				items[ready++] = missing;
			else
				break;
		}
		if (ready) {
			put_short_items(json, items, ready);
		} else {
			json_put_unsigned(json, NULL, value);
			i++;
		}
	}
}

void json_put_fixed(struct json *json, const char *key, double value, int decimals)
{
	json_begin_value(json, key);
	output_printf(json->out, isfinite(value) ? "%.*f" : "null", decimals, value);
}

void json_put_double(struct json *json, const char *key, double value, int digits)
{
	json_begin_value(json, key);
	output_printf(json->out, isfinite(value) ? "%.*g" : "null", digits, value);
}
