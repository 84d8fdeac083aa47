/*
 * output/json.h: the JSON writer. It places the commas and escapes the strings, keys included.
 *
 *	struct json json = { .out = out };
 *	json_begin_object(&json, NULL);
 *	json_put_string(&json, "comm", task->comm);
 *	json_end_object(&json);				// {"comm": "ls"}
 *
 * @key names a member of an object. It is NULL for an item of an array, and for the outermost
 * value. Nothing is allocated, and a failed write sticks in the output. For rows and columns,
 * output/table.h gives text and JSON at once.
 *
 * Shorter names, such as json_string(), are taken: libjansson defines them.
 */
#pragma once

#include "base/output.h"

enum json_spacing {
	JSON_SPACED,	  /* {"a": 1, "b": 2} */
	JSON_COMPACT,	  /* {"a":1,"b":2} */
	JSON_AS_PERF_STAT /* {"a" : 1, "b" : 2} */
};

struct json {
	struct output *out;
	enum json_spacing spacing;
	/* Private. */
	bool needs_comma;
	const char *next_indent;
};

/* For printing a compact array in pieces: a writer of its items from number @first on. */
static inline struct json json_items_from(struct output *out, size_t first)
{
	return (struct json){ .out = out, .spacing = JSON_COMPACT, .needs_comma = first };
}

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);
/* Puts the next member, item or closing bracket on a new line, after @indent. */
void json_break_line(struct json *json, const char *indent);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void json_put_string(struct json *json, const char *key, const char *text);
void json_put_bool(struct json *json, const char *key, bool value);
void json_put_unsigned(struct json *json, const char *key, uint64_t value);
void json_put_signed(struct json *json, const char *key, int64_t value);
/*
 * Puts @count items in a compact array, several times faster than one by one. They are @stride
 * bytes apart. UINT32_MAX gives @none, which is JSON of at most seven bytes, such as "null".
 */
void json_put_numbers(struct json *json, const uint32_t *first, size_t stride, size_t count,
		      const char *none);
/* As %.*f and as %.*g. JSON has no NaN or infinity, so those give null. */
void json_put_fixed(struct json *json, const char *key, double value, int decimals);
void json_put_double(struct json *json, const char *key, double value, int digits);
/* @value is JSON already, such as "null" or "[]". Never for text from a recording. */
void json_put_raw(struct json *json, const char *key, const char *value);
/* Writes the comma and the key only. The caller then writes one value to json->out. */
void json_begin_value(struct json *json, const char *key);
