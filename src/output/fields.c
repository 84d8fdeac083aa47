#include "output/fields.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

enum {
	NUMBER_SIZE = DBL_MAX_10_EXP + 32
};

struct fields fields_begin(struct output *out, const char *separator)
{
	struct fields line = { .out = out,
			       .separator = separator,
			       .json = { .out = out, .spacing = JSON_AS_PERF_STAT } };

	if (!separator)
		json_begin_object(&line.json, NULL);
	return line;
}

static void print_csv(struct fields *line, const char *text)
{
	AUTO(output_release) struct output masked = output_to(OUTPUT_TO_MEMORY);
	size_t separator_size = strlen(line->separator);

	output_name(&masked, text, 0);
	line->out->os_code = line->out->os_code ?: masked.os_code;
	bool is_quoted =
		masked.size && (*masked.data == '"' ||
				memmem(masked.data, masked.size, line->separator, separator_size));

	output_text(line->out, line->count++ ? line->separator : "");
	output_repeat(line->out, '"', is_quoted);
	for (size_t i = 0; i < masked.size; i++)
		output_repeat(line->out, masked.data[i],
			      is_quoted && masked.data[i] == '"' ? 2 : 1);
	output_repeat(line->out, '"', is_quoted);
}

void field_text(struct fields *line, const char *key, const char *text)
{
	if (line->separator)
		print_csv(line, text);
	else
		json_put_string(&line->json, key, text);
}

void field_bare(struct fields *line, const char *key, const char *format, ...)
{
	char text[NUMBER_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (line->separator)
		print_csv(line, text);
	else
		json_put_raw(&line->json, key, text);
}

void field_number(struct fields *line, const char *key, double value, int csv_decimals)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%.*f", line->separator ? csv_decimals : 6, value);
	field_text(line, key, text);
}

void field_absent(struct fields *line)
{
	if (line->separator)
		print_csv(line, "");
}

void fields_end(struct fields *line)
{
	if (!line->separator)
		json_end_object(&line->json);
	output_char(line->out, '\n');
}
