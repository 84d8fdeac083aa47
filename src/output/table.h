/*
 * output/table.h: the table printer. Takes cells row by row, and prints them in aligned columns or
 * as JSON.
 *
 *	static const struct table_column columns[] = { { .heading = "Samples", .key = "samples" },
 *		{ .heading = "Command", .key = "comm", .aligns_left = true } };
 *	AUTO(output_table_release) struct output_table table = {};
 *
 *	output_table_add_columns(&table, columns, COUNT_OF(columns));
 *	vec_for_each(thread, threads) {
 *		output_table_figure(&table, "%" PRIu64, thread->samples);
 *		output_table_name(&table, thread->comm);
 *	}
 *	(as_json ? output_table_print_json : output_table_print)(out, &table);
 *
 * Nothing here returns an error: a lack of memory sticks, and printing passes it to the output.
 */
#pragma once

#include "base/output.h"
#include "base/vec.h"

/* Its strings must outlive the table. */
struct table_column {
	const char *heading;
	const char *key; /* in JSON */
	bool aligns_left;
	/* A column is as wide as its heading and its cells, within these limits; 0 sets none. */
	size_t least_width;
	size_t most_width; /* a longer cell is not cut, but pushes the rest of its own row out */
};

/* A zeroed one is empty, and is laid out as perf's tables are: "# " starts the headings. */
struct output_table {
	bool hides_headings;
	bool has_rule;	     /* a line of dots under the headings */
	bool pads_last_cell; /* even if it aligns left, so that blanks end the line */
	/*
	 * perf's -t: between cells, in place of two blanks. There is then no rule, figures align
	 * left, and a name has '.' where it had the separator's first byte.
	 */
	const char *separator;

	/* Private. */
	VEC(struct measured_column) columns;
	VEC(struct table_cell) cells;
	struct output texts;
};

/* Before the first cell. */
void output_table_add_columns(struct output_table *table, const struct table_column *columns,
			      size_t count);

/*
 * These two add the next cell; a row ends when it has one for each column. A name is copied, may
 * come from a recording, and stays text in both forms. NULL is blank, and null in JSON.
 */
void output_table_name(struct output_table *table, const char *name);
/* JSON gets a plain decimal as a number, and anything else, such as "5%" or "N/A", as a string. */
PRINTF(2, 3) void output_table_figure(struct output_table *table, const char *format, ...);
/* Shows the last cell in the colour that the escape code @colour sets. NULL for none. */
void output_table_colour(struct output_table *table, const char *colour);

void output_table_print(struct output *out, const struct output_table *table);
/* An array with an object for each row, one to a line. */
void output_table_print_json(struct output *out, const struct output_table *table);
void output_table_release(struct output_table *table);
