#include "output/export/firefox_tables.h"

#include "analysis/go_code.h"
#include "output/export/entries.h"

static void release_indexes(struct firefox_tables *tables)
{
	struct map *maps[] = { &tables->functions, &tables->symbols, &tables->resources,
			       &tables->strings };

	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_release(maps[i]);
	hash_index_release(&tables->stacks.index);
}

void firefox_tables_release(struct firefox_tables *tables)
{
	release_indexes(tables);
	trie_release(&tables->stacks);
	vec_release(&tables->frame_rows);
	vec_release(&tables->function_rows);
	vec_release(&tables->symbol_rows);
	vec_release(&tables->resource_rows);
	vec_release(&tables->sample_stacks);
	vec_release(&tables->frame_of_site);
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
	*row = FIREFOX_NONE;
	if (!pointer)
		return NULL;
	TRY(row_of(table, (uintptr_t)pointer, row));
	table->entries.items[*row].pointer = (void *)pointer;
	return NULL;
}

static struct perch_error *add_resource(struct firefox_tables *tables, const struct dso *dso,
					uint32_t *row)
{
	struct firefox_resource added = {};

	TRY(row_of_pointer(&tables->resources, dso, row));
	if (*row != tables->resource_rows.count)
		return NULL;
	TRY(row_of_pointer(&tables->strings, dso->short_name, &added.name));
	return vec_push(&tables->resource_rows, added);
}

static struct perch_error *add_function(struct firefox_tables *tables, uint32_t number,
					bool is_script, uint32_t *row)
{
	const struct export_function *function = &tables->profile->functions.all.items[number];
	struct firefox_function added = { .is_script = is_script };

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

static struct perch_error *add_symbol(struct firefox_tables *tables, const struct frame *frame,
				      uint32_t *row)
{
	const struct symbol *symbol = frame->dso && !frame->language ? frame->symbol : NULL;

	TRY(row_of_pointer(&tables->symbols, symbol, row));
	if (!symbol || *row != tables->symbol_rows.count)
		return NULL;
	struct firefox_symbol added = { .address = has_address(frame) ? symbol->start : 0,
					.size = MIN(symbol->size, FIREFOX_NONE) };

	TRY(add_resource(tables, frame->dso, &added.library)); /* until the tables are linked */
	TRY(row_of_pointer(&tables->strings, symbol->name, &added.name));
	return vec_push(&tables->symbol_rows, added);
}

static enum firefox_category category_of(const struct firefox_profile *profile,
					 const struct frame *frame)
{
	static const enum firefox_category of_language[] = { [LANGUAGE_PYTHON] = FIREFOX_PYTHON,
							     [LANGUAGE_JAVA] = FIREFOX_JAVA,
							     [LANGUAGE_JAVASCRIPT] =
								     FIREFOX_JAVASCRIPT,
							     [LANGUAGE_OTHER] = FIREFOX_OTHER };

	if (frame->language)
		return of_language[frame->language];
	if (go_code_has(&profile->go_dsos, frame))
		return FIREFOX_GO;
	if (frame->marks_cut)
		return FIREFOX_CUT;
	if (frame_is_in_kernel(frame))
		return FIREFOX_KERNEL;
	if (!frame->dso)
		return FIREFOX_OTHER;
	return frame->dso->key.kind == DSO_JIT ? FIREFOX_JIT : FIREFOX_USER;
}

static struct perch_error *add_frame(struct firefox_tables *tables, site_id id)
{
	const struct site *site = &tables->profile->samples->sites.all.items[id];
	const struct source_location *location = export_location(site);
	const struct frame *frame = site->frame;
	struct firefox_frame added = {
		.site = id,
		.address = has_address(frame) ? frame->offset - frame->is_return : FIREFOX_NONE,
		.category = category_of(tables->profile, frame),
		.line = location && location->line ? location->line : FIREFOX_NONE,
	};

	while (site[added.inline_depth].is_inlined)
		added.inline_depth++;
	TRY(add_function(tables, tables->profile->functions.of_site.items[id], frame->language,
			 &added.function));
	TRY(add_symbol(tables, frame, &added.symbol));
	return vec_push(&tables->frame_rows, added);
}

/* Turns the nodes, whose labels are sites, into rows. */
struct perch_error *firefox_tables_add_frames(struct firefox_tables *tables)
{
	TRY(vec_resize(&tables->frame_of_site, tables->profile->samples->sites.all.count));
	for (size_t i = 1; i < tables->stacks.nodes.count; i++) {
		struct trie_node *node = &tables->stacks.nodes.items[i];
		uint32_t *row = &tables->frame_of_site.items[node->label];

		if (*row >= tables->frame_rows.count ||
		    tables->frame_rows.items[*row].site != node->label) {
			*row = tables->frame_rows.count;
			TRY(add_frame(tables, node->label));
		}
		node->label = *row;
		node->parent = node->parent ? node->parent - 1 : FIREFOX_NONE;
	}
	return NULL;
}

/* One sample's outer callers are mostly those of the sample before, whose nodes are at hand. */
static struct perch_error *add_stack(struct firefox_tables *tables, stack_id stack, uint32_t *end)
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

static struct perch_error *add_samples(struct firefox_tables *tables)
{
	const struct export_samples *samples = tables->profile->samples;
	const struct export_track *track = tables->track;
	_Atomic uint64_t *ends = tables->profile->ends;
	uint64_t number = track - samples->tracks.items + 1;

	TRY(vec_reserve(&tables->sample_stacks, track->entries.count));
	for (size_t i = 0; i < track->entries.count; i++) {
		stack_id stack = track->entries.items[i].stack;
		uint64_t end = atomic_load_explicit(&ends[stack], memory_order_relaxed);
		uint32_t node = end;

		PREFETCH(&ends[export_prefetch_path(samples, track, i)]);
		if (end >> 32 != number) {
			TRY(add_stack(tables, stack, &node));
			atomic_store_explicit(&ends[stack], number << 32 | node,
					      memory_order_relaxed);
		}
		tables->sample_stacks.items[i] = node - 1;
	}
	tables->sample_stacks.count = track->entries.count;
	return NULL;
}

struct perch_error *firefox_tables_add_stacks(struct firefox_tables *tables)
{
	release_indexes(tables);
	tables->stacks.nodes.count = tables->frame_rows.count = tables->function_rows.count = 0;
	tables->symbol_rows.count = tables->resource_rows.count = tables->last_path.depth = 0;
	TRY(trie_init(&tables->stacks));
	TRY(add_samples(tables));
	hash_index_release(&tables->stacks.index);
	return NULL;
}

struct perch_error *firefox_tables_link(struct firefox_tables *tables)
{
	for (size_t i = 0; i < tables->resource_rows.count; i++)
		TRY(row_of_pointer(&tables->profile->libraries,
				   tables->resources.entries.items[i].pointer,
				   &tables->resource_rows.items[i].library));
	vec_for_each(symbol, &tables->symbol_rows)
		symbol->library = tables->resource_rows.items[symbol->library].library;
	return NULL;
}
