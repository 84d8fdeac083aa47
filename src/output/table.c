#include "output/table.h"

#include <errno.h>

#include "output/json.h"

static const char gap[] = "  ";

struct measured_column {
	struct table_column given;
	size_t widest; /* of its heading and cells, in bytes */
};

struct table_cell {
	enum table_cell_kind {
		CELL_NULL,
		CELL_NAME,
		CELL_FIGURE
	} kind;
	size_t offset; /* of its text in the table's texts, where a NUL ends it */
	const char *colour;
};

static void keep_failure(struct output_table *table, struct perch_error *failure)
{
	if (failure)
		table->texts.os_code = ENOMEM;
	error_free(failure);
}

void output_table_add_columns(struct output_table *table, const struct table_column *columns,
			      size_t count)
{
	table->texts.fd = OUTPUT_TO_MEMORY;
	for (const struct table_column *column = columns; column < columns + count; column++) {
		struct measured_column added = { .given = *column,
						 .widest = strlen(column->heading ?: "") };

		keep_failure(table, vec_push(&table->columns, added));
	}
}

/* Its text has been written from @offset on. */
static void add_cell(struct output_table *table, enum table_cell_kind kind, size_t offset)
{
	size_t length = table->texts.size - offset;

	output_char(&table->texts, '\0');
	if (table->texts.os_code)
		return;
	struct measured_column *column =
		&table->columns.items[table->cells.count % table->columns.count];

	column->widest = MAX(column->widest, length);
	keep_failure(table, vec_push(&table->cells,
				     (struct table_cell){ .kind = kind, .offset = offset }));
}

void output_table_name(struct output_table *table, const char *name)
{
	size_t offset = table->texts.size;

	output_text(&table->texts, name ?: "");
	add_cell(table, name ? CELL_NAME : CELL_NULL, offset);
}

void output_table_figure(struct output_table *table, const char *format, ...)
{
	size_t offset = table->texts.size;
	va_list args;

	va_start(args, format);
	output_vprintf(&table->texts, format, args);
	va_end(args);
	add_cell(table, CELL_FIGURE, offset);
}

void output_table_colour(struct output_table *table, const char *colour)
{
	if (table->cells.count)
		table->cells.items[table->cells.count - 1].colour = colour;
}

static size_t width_of(const struct measured_column *column)
{
	size_t width = MAX(column->widest, column->given.least_width);

	return MIN(width, column->given.most_width ?: width);
}

static void print_headings(struct output *out, const struct output_table *table)
{
	vec_for_each(column, &table->columns) {
		output_text(out, column == table->columns.items ? "# " : table->separator ?: gap);
		output_name(out, column->given.heading ?: "",
			    (column->given.aligns_left ? -1 : 1) * (int)width_of(column));
	}
	output_char(out, '\n');
	if (!table->has_rule || table->separator)
		return;
	vec_for_each(column, &table->columns) {
		output_text(out, column == table->columns.items ? "# " : gap);
		output_repeat(out, '.', width_of(column));
	}
	output_text(out, "\n#\n");
}

static void print_cell(struct output *out, const struct output_table *table,
		       const struct table_cell *cell)
{
	const char *text = table->texts.data + cell->offset;

	output_text(out, cell->colour ?: "");
	output_name(out, text, 0);
	if (table->separator && cell->kind == CELL_NAME && !out->os_code)
		for (size_t i = out->size - strlen(text); i < out->size; i++)
			if (out->data[i] == *table->separator)
				out->data[i] = '.';
	output_text(out, cell->colour ? "\033[m" : "");
}

static void print_row(struct output *out, const struct output_table *table,
		      const struct table_cell *cell)
{
	ptrdiff_t padding = 0;

	vec_for_each(column, &table->columns) {
		bool aligns_left = column->given.aligns_left ||
				   (table->separator && cell->kind == CELL_FIGURE);

		output_repeat(out, ' ', padding);
		if (!table->separator || column != table->columns.items)
			output_text(out, table->separator ?: gap);
		padding = (ptrdiff_t)(width_of(column) - strlen(table->texts.data + cell->offset));
		if (!aligns_left) {
			output_repeat(out, ' ', padding);
			padding = 0;
		}
		print_cell(out, table, cell++);
	}
	output_repeat(out, ' ', table->pads_last_cell ? padding : 0);
	output_char(out, '\n');
}

/* A table that ran out of memory has none. */
static size_t row_count(const struct output_table *table)
{
	return table->texts.os_code ? 0 : table->cells.count / MAX(table->columns.count, 1);
}

void output_table_print(struct output *out, const struct output_table *table)
{
	out->os_code = out->os_code ?: table->texts.os_code;
	if (!table->hides_headings)
		print_headings(out, table);
	for (size_t row = 0; row < row_count(table); row++)
		print_row(out, table, &table->cells.items[row * table->columns.count]);
}

/* Whether JSON takes it as a number: "-1.5", but not "+1", "01", "1." or "nan". */
static bool is_plain_decimal(const char *text)
{
	static const char digits[] = "0123456789";

	text += *text == '-';
	size_t whole = strspn(text, digits);
	size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;

	return whole && (whole == 1 || *text != '0') &&
	       !text[whole + (decimals ? 1 + decimals : 0)];
}

static void put_row(struct json *json, const struct output_table *table,
		    const struct table_cell *cell)
{
	json_begin_object(json, NULL);
	vec_for_each(column, &table->columns) {
		const char *text = table->texts.data + cell->offset;

		if (cell->kind == CELL_FIGURE && is_plain_decimal(text))
			json_put_raw(json, column->given.key, text);
		else
			json_put_string(json, column->given.key,
					cell->kind == CELL_NULL ? NULL : text);
		cell++;
	}
	json_end_object(json);
}

void output_table_print_json(struct output *out, const struct output_table *table)
{
	struct json json = { .out = out };

	out->os_code = out->os_code ?: table->texts.os_code;
	json_begin_array(&json, NULL);
	for (size_t row = 0; row < row_count(table); row++) {
		json_break_line(&json, "  ");
		put_row(&json, table, &table->cells.items[row * table->columns.count]);
	}
	json_break_line(&json, "");
	json_end_array(&json);
	output_char(out, '\n');
}

void output_table_release(struct output_table *table)
{
	vec_release(&table->columns);
	vec_release(&table->cells);
	output_release(&table->texts);
}
