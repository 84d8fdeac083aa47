/* output/fields.h: a line of stat's named fields, as CSV (-x) or as one JSON object (-j). */
#pragma once

#include "output/json.h"

struct fields {
	struct output *out;
	const char *separator; /* NULL for JSON */
	size_t count;	       /* of the CSV fields so far */
	struct json json;
};

/* Starts a line of CSV or, with no @separator, of JSON. Only JSON shows the keys. */
struct fields fields_begin(struct output *out, const char *separator);
/* In CSV, a field is quoted only if it holds the separator, or starts with a quote. */
void field_text(struct fields *line, const char *key, const char *text);
/* Not quoted in JSON. */
PRINTF(3, 4) void field_bare(struct fields *line, const char *key, const char *format, ...);
/* A number that JSON gets as a string with six decimals. */
void field_number(struct fields *line, const char *key, double value, int csv_decimals);
/* Empty in CSV, and left out of JSON. */
void field_absent(struct fields *line);
void fields_end(struct fields *line);
