#include "output/export/firefox_columns.h"

#include "output/export/entries.h"

#define RESOURCE_LIBRARY "1"

/* A table is an object with its length and an array for each column. */
struct table_printer {
	struct json *json;
	struct pieces *pieces;
	size_t length;
};

/* See json_put_numbers(). */
struct number_column {
	const uint32_t *first;
	size_t stride;
	const char *none;
};

static void begin_table(struct table_printer *table, const char *name, size_t length)
{
	table->length = length;
	json_break_line(table->json, "");
	json_begin_object(table->json, name);
	json_put_unsigned(table->json, "length", length);
}

static void put_column(const struct table_printer *table, const char *name, piece_printer *print,
		       const void *list)
{
	json_begin_array(table->json, name);
	if (table->length)
		pieces_print(table->pieces, table->json->out,
			     (struct pieces_list){
				     .print = print, .list = list, .count = table->length });
	json_end_array(table->json);
}

static void print_numbers(struct output *out, const void *list, size_t first, size_t end)
{
	const struct number_column *column = list;
	struct json json = json_items_from(out, first);

	json_put_numbers(&json, column->first + first * column->stride / sizeof(uint32_t),
			 column->stride, end - first, column->none);
}

#define COLUMN_OR(none, name, rows, member) \
	put_column( \
		table, name, print_numbers, \
		&(struct number_column){ (rows) ? &(rows)->member : NULL, sizeof(*(rows)), none })
#define COLUMN(name, rows, member) COLUMN_OR("null", name, rows, member)

/* @value is JSON. */
static void put_constant(const struct table_printer *table, const char *name, const char *value)
{
	static const uint32_t none = FIREFOX_NONE;

	put_column(table, name, print_numbers,
		   &(struct number_column){ .first = &none, .none = value });
}

void firefox_put_milliseconds(struct json *json, const char *key, uint64_t ns)
{
	json_begin_value(json, key);
	output_decimal(json->out, ns / NS_PER_MS, 0, ' ');
	output_char(json->out, '.');
	output_decimal(json->out, ns % NS_PER_MS, 6, '0');
}

/* Samples that have no time are spread evenly. */
static void print_times(struct output *out, const void *list, size_t first, size_t end)
{
	const struct firefox_tables *tables = list;
	const struct export_samples *samples = tables->profile->samples;
	struct json json = json_items_from(out, first);

	for (size_t i = first; i < end; i++) {
		uint64_t time = tables->track->entries.items[i].time;

		firefox_put_milliseconds(&json, NULL,
					 samples->last_time ? time - MIN(time, samples->first_time)
							    : i * tables->profile->interval_ns);
	}
}

static void print_weights_in_ms(struct output *out, const void *list, size_t first, size_t end)
{
	const struct export_track *track = list;
	struct json json = json_items_from(out, first);

	for (size_t i = first; i < end; i++)
		firefox_put_milliseconds(&json, NULL, track->entries.items[i].weight);
}

/* With no weights, the viewer takes each sample for one interval. */
static void put_samples(struct table_printer *table, const struct firefox_tables *tables)
{
	const struct firefox_profile *profile = tables->profile;
	const struct export_track *track = tables->track;
	const struct export_event *event = &profile->samples->events.items[track->event];
	bool is_one_interval = event->is_cpu_time && !event->is_uneven &&
			       event->first_weight == profile->interval_ns;
	bool in_ms = event->is_time && !is_one_interval;

	begin_table(table, "samples", track->entries.count);
	put_column(
		table, "stack", print_numbers,
		&(struct number_column){ tables->sample_stacks.items, sizeof(uint32_t), "null" });
	put_column(table, "time", print_times, tables);
	if (event->is_cpu_time)
		put_column(table, "threadCPUDelta", export_print_weights, track);
	if (in_ms || event->is_uneven)
		put_column(table, "weight", in_ms ? print_weights_in_ms : export_print_weights,
			   track);
	else
		json_put_raw(table->json, "weight", "null");
	json_put_string(table->json, "weightType", in_ms ? "tracing-ms" : "samples");
	json_end_object(table->json);
}

static void put_stacks(struct table_printer *table, const struct firefox_tables *tables)
{
	const struct trie_node *rows = tables->stacks.nodes.items + 1;

	begin_table(table, "stackTable", tables->stacks.nodes.count - 1);
	COLUMN("prefix", rows, parent);
	COLUMN("frame", rows, label);
	json_end_object(table->json);
}

static void put_frames(struct table_printer *table, const struct firefox_tables *tables)
{
	const struct firefox_frame *rows = tables->frame_rows.items;

	begin_table(table, "frameTable", tables->frame_rows.count);
	COLUMN_OR("-1", "address", rows, address);
	COLUMN("inlineDepth", rows, inline_depth);
	COLUMN("category", rows, category);
	put_constant(table, "subcategory", "0");
	COLUMN("func", rows, function);
	COLUMN("nativeSymbol", rows, symbol);
	put_constant(table, "innerWindowID", "0");
	COLUMN("line", rows, line);
	put_constant(table, "column", "null");
	json_end_object(table->json);
}

static void print_is_script(struct output *out, const void *list, size_t first, size_t end)
{
	const struct firefox_function *rows = list;
	struct json json = json_items_from(out, first);

	for (size_t i = first; i < end; i++)
		json_put_raw(&json, NULL, rows[i].is_script ? "true" : "false");
}

static void put_functions(struct table_printer *table, const struct firefox_tables *tables)
{
	const struct firefox_function *rows = tables->function_rows.items;

	begin_table(table, "funcTable", tables->function_rows.count);
	COLUMN("name", rows, name);
	put_column(table, "isJS", print_is_script, rows);
	put_constant(table, "relevantForJS", "false");
	COLUMN_OR("-1", "resource", rows, resource);
	COLUMN("fileName", rows, file);
	put_constant(table, "lineNumber", "null");
	put_constant(table, "columnNumber", "null");
	json_end_object(table->json);
}

static void put_origins(struct table_printer *table, const struct firefox_tables *tables)
{
	const struct firefox_symbol *symbols = tables->symbol_rows.items;
	const struct firefox_resource *resources = tables->resource_rows.items;

	begin_table(table, "nativeSymbols", tables->symbol_rows.count);
	COLUMN("libIndex", symbols, library);
	COLUMN("address", symbols, address);
	COLUMN("name", symbols, name);
	COLUMN("functionSize", symbols, size);
	json_end_object(table->json);
	begin_table(table, "resourceTable", tables->resource_rows.count);
	COLUMN("lib", resources, library);
	COLUMN("name", resources, name);
	put_constant(table, "host", "null");
	put_constant(table, "type", RESOURCE_LIBRARY);
	json_end_object(table->json);
}

static void print_strings(struct output *out, const void *list, size_t first, size_t end)
{
	const struct map_entry *strings = list;
	struct json json = json_items_from(out, first);

	for (size_t i = first; i < end; i++)
		json_put_string(&json, NULL, strings[i].pointer);
}

void firefox_put_tables(struct json *json, struct pieces *pieces,
			const struct firefox_tables *tables)
{
	struct table_printer table = { .json = json, .pieces = pieces };

	put_samples(&table, tables);
	put_stacks(&table, tables);
	put_frames(&table, tables);
	put_functions(&table, tables);
	put_origins(&table, tables);
	table.length = tables->strings.entries.count;
	put_column(&table, "stringArray", print_strings, tables->strings.entries.items);
}
