#include "output/export/firefox_tables.h"

#include "base/trie.h"

enum {
	NONE = UINT32_MAX,
	RESOURCE_LIBRARY = 1
};

/* The rows of each table, in order, keyed by what they stand for. */
struct tables {
	struct firefox_profile *profile;
	struct trie stacks;   /* of sites; each row is the node of the next number */
	struct map functions; /* by their number in the profile */
	struct map symbols, resources, strings; /* by address */
	VEC(struct frame_row) frame_rows;
	VEC(struct function_row) function_rows;
	VEC(struct symbol_row) symbol_rows;
	VEC(struct resource_row) resource_rows;
	VEC(uint32_t) sample_stacks;
	struct site_path last_path;
	VEC(uint32_t) last_nodes; /* along it, from the root */
};

struct frame_row {
	site_id site;
	uint32_t address, inline_depth, category, function, symbol, line;
};

struct function_row {
	uint32_t name, resource, file;
};

struct symbol_row {
	uint32_t library, address, name, size;
};

struct resource_row {
	uint32_t library, name;
};

static void tables_release(struct tables *tables)
{
	struct map *maps[] = { &tables->functions, &tables->symbols, &tables->resources,
			       &tables->strings };

	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_release(maps[i]);
	trie_release(&tables->stacks);
	vec_release(&tables->frame_rows);
	vec_release(&tables->function_rows);
	vec_release(&tables->symbol_rows);
	vec_release(&tables->resource_rows);
	vec_release(&tables->sample_stacks);
	vec_release(&tables->last_nodes);
}

static inline struct perch_error *row_of(struct map *table, uint64_t key, uint32_t *row)
{
	const struct map_entry *entry = map_find(table, key) ?: NEED(map_entry(table, key));

	*row = entry - table->entries.items;
	return NULL;
}

static struct perch_error *row_of_pointer(struct map *table, const void *pointer, uint32_t *row)
{
	*row = NONE;
	if (!pointer)
		return NULL;
	TRY(row_of(table, (uintptr_t)pointer, row));
	table->entries.items[*row].pointer = (void *)pointer;
	return NULL;
}

static struct perch_error *add_resource(struct tables *tables, const struct dso *dso, uint32_t *row)
{
	struct resource_row added;

	TRY(row_of_pointer(&tables->resources, dso, row));
	if (*row != tables->resource_rows.count)
		return NULL;
	TRY(row_of_pointer(&tables->profile->libraries, dso, &added.library));
	TRY(row_of_pointer(&tables->strings, dso->short_name, &added.name));
	return vec_push(&tables->resource_rows, added);
}

static struct perch_error *add_function(struct tables *tables, uint32_t number, uint32_t *row)
{
	const struct export_function *function = &tables->profile->functions.all.items[number];
	struct function_row added;

	TRY(row_of(&tables->functions, number, row));
	if (*row != tables->function_rows.count)
		return NULL;
	TRY(row_of_pointer(&tables->strings, function->name, &added.name));
	TRY(row_of_pointer(&tables->strings, function->file, &added.file));
	TRY(add_resource(tables, function->dso, &added.resource));
	return vec_push(&tables->function_rows, added);
}

/* The format's addresses are relative to a library, and have 31 bits. */
static bool has_address(const struct frame *frame)
{
	return frame->dso && frame->dso->key.kind == DSO_FILE && frame->offset <= INT32_MAX;
}

static struct perch_error *add_symbol(struct tables *tables, const struct frame *frame,
				      uint32_t *row)
{
	const struct symbol *symbol = frame->dso ? frame->symbol : NULL;

	TRY(row_of_pointer(&tables->symbols, symbol, row));
	if (!symbol || *row != tables->symbol_rows.count)
		return NULL;
	struct symbol_row added = { .address = has_address(frame) ? symbol->start : 0,
				    .size = MIN(symbol->size, NONE) };

	TRY(row_of_pointer(&tables->profile->libraries, frame->dso, &added.library));
	TRY(row_of_pointer(&tables->strings, symbol->name, &added.name));
	return vec_push(&tables->symbol_rows, added);
}

static enum firefox_category category_of(const struct frame *frame)
{
	if (frame->marks_cut)
		return FIREFOX_CUT;
	if (frame_is_in_kernel(frame))
		return FIREFOX_KERNEL;
	if (!frame->dso)
		return FIREFOX_OTHER;
	return frame->dso->key.kind == DSO_JIT ? FIREFOX_JIT : FIREFOX_USER;
}

static struct perch_error *add_frame(struct tables *tables, site_id id)
{
	const struct site *site = &tables->profile->samples->sites.all.items[id];
	const struct source_location *location = export_location(site);
	const struct frame *frame = site->frame;
	struct frame_row added = {
		.site = id,
		.address = has_address(frame) ? frame->offset - frame->is_return : NONE,
		.category = category_of(frame),
		.line = location && location->line ? location->line : NONE,
	};

	while (site[added.inline_depth].is_inlined)
		added.inline_depth++;
	TRY(add_function(tables, tables->profile->functions.of_site.items[id], &added.function));
	TRY(add_symbol(tables, frame, &added.symbol));
	return vec_push(&tables->frame_rows, added);
}

static struct perch_error *add_frames(struct tables *tables)
{
	for (size_t node = 1; node < tables->stacks.nodes.count; node++) {
		site_id id = tables->stacks.nodes.items[node].label;
		uint32_t *row = &tables->profile->frame_rows.items[id];

		if (*row < tables->frame_rows.count && tables->frame_rows.items[*row].site == id)
			continue;
		*row = tables->frame_rows.count;
		TRY(add_frame(tables, id));
	}
	return NULL;
}

/* One sample's outer callers are mostly those of the sample before, whose nodes are at hand. */
static struct perch_error *add_stack(struct tables *tables, stack_id stack, uint32_t *end)
{
	const struct site_path path = tables->profile->samples->sites.paths.items[stack];
	const struct site_path last = tables->last_path;
	uint32_t level = 0;

	while (level < MIN(path.depth, last.depth) &&
	       path.sites[path.depth - 1 - level] == last.sites[last.depth - 1 - level])
		level++;
	tables->last_path = path;
	TRY(vec_reserve(&tables->last_nodes, path.depth));
	uint32_t *nodes = tables->last_nodes.items, node = level ? nodes[level - 1] : 0;

	for (; level < path.depth; level++) {
		TRY(trie_descend(&tables->stacks, &node, path.sites[path.depth - 1 - level]));
		nodes[level] = node;
	}
	*end = node;
	return NULL;
}

static struct perch_error *add_samples(struct tables *tables, const struct export_track *track)
{
	TRY(trie_init(&tables->stacks));
	vec_for_each(entry, &track->entries) {
		struct firefox_end *end = &tables->profile->ends.items[entry->stack];

		if (end->track != track)
			TRY(add_stack(tables, entry->stack, &end->node));
		end->track = track;
		TRY(vec_push(&tables->sample_stacks, end->node - 1));
	}
	return add_frames(tables);
}

void firefox_put_milliseconds(struct json *json, const char *key, uint64_t ns)
{
	json_begin_value(json, key);
	output_decimal(json->out, ns / NS_PER_MS, 0, ' ');
	output_char(json->out, '.');
	output_decimal(json->out, ns % NS_PER_MS, 6, '0');
}

static void put_number(struct json *json, uint32_t value, const char *none)
{
	if (value == NONE)
		json_put_raw(json, NULL, none);
	else
		json_put_unsigned(json, NULL, value);
}

/* A table is an object with its length and an array for each column. */
static void begin_table(struct json *json, const char *name, size_t length)
{
	json_break_line(json, "");
	json_begin_object(json, name);
	json_put_unsigned(json, "length", length);
}

/* For each of @rows in turn, @put sees it as `row`. */
#define COLUMN_OF(name, rows, put) \
	do { \
		json_begin_array(json, name); \
		vec_for_each(row, rows) \
			put; \
		json_end_array(json); \
	} while (0)
#define COLUMN(name, rows, value) COLUMN_OF(name, rows, put_number(json, value, "null"))
#define SIGNED_COLUMN(name, rows, value) COLUMN_OF(name, rows, put_number(json, value, "-1"))
#define FALSE_COLUMN(name, rows) COLUMN_OF(name, rows, json_put_bool(json, NULL, false))

/* Samples that have no time are spread evenly. */
static uint64_t time_of(const struct firefox_profile *profile, const struct export_track *track,
			const struct export_entry *entry)
{
	if (!profile->samples->last_time)
		return (entry - track->entries.items) * profile->interval_ns;
	return entry->time - MIN(entry->time, profile->samples->first_time);
}

/* With no weights, the viewer takes each sample for one interval. */
static void put_samples(struct json *json, const struct tables *tables,
			const struct export_track *track)
{
	const struct firefox_profile *profile = tables->profile;
	const struct export_event *event = &profile->samples->events.items[track->event];
	bool is_one_interval = event->is_cpu_time && !event->is_uneven &&
			       event->first_weight == profile->interval_ns;
	bool in_ms = event->is_time && !is_one_interval;

	begin_table(json, "samples", track->entries.count);
	COLUMN("stack", &tables->sample_stacks, *row);
	COLUMN_OF("time", &track->entries,
		  firefox_put_milliseconds(json, NULL, time_of(profile, track, row)));
	if (event->is_cpu_time)
		COLUMN_OF("threadCPUDelta", &track->entries,
			  json_put_unsigned(json, NULL, row->weight));
	if (in_ms)
		COLUMN_OF("weight", &track->entries,
			  firefox_put_milliseconds(json, NULL, row->weight));
	else if (event->is_uneven)
		COLUMN_OF("weight", &track->entries, json_put_unsigned(json, NULL, row->weight));
	else
		json_put_raw(json, "weight", "null");
	json_put_string(json, "weightType", in_ms ? "tracing-ms" : "samples");
	json_end_object(json);
}

static void put_stacks(struct json *json, const struct tables *tables)
{
	VEC(struct trie_node) rows = { .items = tables->stacks.nodes.items + 1,
				       .count = tables->stacks.nodes.count - 1 };

	begin_table(json, "stackTable", rows.count);
	COLUMN("prefix", &rows, row->parent ? row->parent - 1 : NONE);
	COLUMN("frame", &rows, tables->profile->frame_rows.items[row->label]);
	json_end_object(json);
}

static void put_frames(struct json *json, const struct tables *tables)
{
	__auto_type rows = &tables->frame_rows;

	begin_table(json, "frameTable", rows->count);
	SIGNED_COLUMN("address", rows, row->address);
	COLUMN("inlineDepth", rows, row->inline_depth);
	COLUMN("category", rows, row->category);
	COLUMN("subcategory", rows, 0);
	COLUMN("func", rows, row->function);
	COLUMN("nativeSymbol", rows, row->symbol);
	COLUMN("innerWindowID", rows, 0);
	COLUMN("line", rows, row->line);
	COLUMN("column", rows, NONE);
	json_end_object(json);
}

static void put_functions(struct json *json, const struct tables *tables)
{
	__auto_type rows = &tables->function_rows;

	begin_table(json, "funcTable", rows->count);
	COLUMN("name", rows, row->name);
	FALSE_COLUMN("isJS", rows);
	FALSE_COLUMN("relevantForJS", rows);
	SIGNED_COLUMN("resource", rows, row->resource);
	COLUMN("fileName", rows, row->file);
	COLUMN("lineNumber", rows, NONE);
	COLUMN("columnNumber", rows, NONE);
	json_end_object(json);
}

static void put_origins(struct json *json, const struct tables *tables)
{
	__auto_type symbols = &tables->symbol_rows;
	__auto_type resources = &tables->resource_rows;

	begin_table(json, "nativeSymbols", symbols->count);
	COLUMN("libIndex", symbols, row->library);
	COLUMN("address", symbols, row->address);
	COLUMN("name", symbols, row->name);
	COLUMN("functionSize", symbols, row->size);
	json_end_object(json);
	begin_table(json, "resourceTable", resources->count);
	COLUMN("lib", resources, row->library);
	COLUMN("name", resources, row->name);
	COLUMN("host", resources, NONE);
	COLUMN("type", resources, RESOURCE_LIBRARY);
	json_end_object(json);
}

struct perch_error *firefox_put_tables(struct json *json, struct firefox_profile *profile,
				       const struct export_track *track)
{
	AUTO(tables_release) struct tables tables = { .profile = profile };

	TRY(add_samples(&tables, track));
	put_samples(json, &tables, track);
	put_stacks(json, &tables);
	put_frames(json, &tables);
	put_functions(json, &tables);
	put_origins(json, &tables);
	COLUMN_OF("stringArray", &tables.strings.entries,
		  json_put_string(json, NULL, row->pointer));
	return NULL;
}
