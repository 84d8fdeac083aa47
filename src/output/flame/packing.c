#include "output/flame/packing.h"

#include "base/memory.h"
#include "base/pool.h"

enum {
	DIGIT_BITS = 5,
	MORE_DIGITS = 1 << DIGIT_BITS,
	LONGEST_NUMBER = 13,
	MOST_KEYS = 1 << 22,
	/* With fewer, the timeline would show the sampling, not the program. */
	FEWEST_SAMPLES_IN_A_SLICE = 4,
	PICKED_AT_ONCE = 256,
};

struct packed_slice {
	uint32_t key, samples;
	uint64_t weight;
};

struct packer {
	const struct flame_graph *graph;
	struct flame_packing *packing;
	size_t *ends;		    /* of each node's cells; their starts, until they are filled */
	struct packed_slice *cells; /* by node */
	/* The nodes that one thread packs. Its text does not depend on where the others' start. */
	struct packed_part {
		uint32_t first, end;
		size_t first_cell, end_cell, kept_cells;
	} parts[FLAME_MOST_PARTS];
};

static void packer_release(struct packer *packer)
{
	free(packer->ends);
	free(packer->cells);
}

/* The width is 1, 2 or 5 times a power of ten. Samples that last span at most MOST_KEYS slices. */
static struct flame_slices choose_slices(const struct flame_graph *graph, uint64_t most)
{
	uint64_t first = graph->first_time, last = graph->last_time, width = 1, least_width = 0;

	if (!graph->is_wall)
		most = MIN(most, graph->samples.count / FEWEST_SAMPLES_IN_A_SLICE);
	most = MIN(most, MOST_KEYS / graph->series.count);
	if (most <= 1 || graph->is_summed)
		return (struct flame_slices){ .start = 0, .width = UINT64_MAX, .count = 1 };
	vec_for_each(event, &graph->events)
		least_width += (uint64_t)(event->sides[1].periods / MOST_KEYS);
	for (size_t step = 0; (last - first) / width >= most || width < least_width; step++)
		width = step % 3 == 1 ? width / 2 * 5 : width * 2;
	return (struct flame_slices){ .start = first,
				      .width = width,
				      .count = (last - first) / width + 1 };
}

static uint32_t slice_at(const struct flame_slices *slices, uint64_t time)
{
	return slices->count == 1 ? 0 : (time - slices->start) / slices->width;
}

/* A sample that lasts gives each slice its part, and counts as a sample in the last. */
static void spread(struct packer *packer, const struct flame_sample *sample)
{
	const struct flame_slices *slices = &packer->packing->slices;
	uint64_t from = flame_start_of(packer->graph, sample), left = sample->weight;
	uint32_t last = slice_at(slices, sample->time), series_count = packer->graph->series.count;
	size_t *end = &packer->ends[sample->node];

	for (uint32_t slice = from == sample->time ? last : slice_at(slices, from); slice < last;
	     slice++) {
		uint64_t part = slices->start + (slice + 1) * slices->width - from;

		packer->cells[(*end)++] = (struct packed_slice){
			.key = slice * series_count + sample->series, .samples = 0, .weight = part
		};
		from += part;
		left -= part;
	}
	packer->cells[(*end)++] = (struct packed_slice){
		.key = last * series_count + sample->series, .samples = 1, .weight = left
	};
}

/* Finds where each node's cells start, and gives how many there are. */
static size_t count_cells(struct packer *packer)
{
	const struct flame_graph *graph = packer->graph;
	const struct flame_slices *slices = &packer->packing->slices;
	size_t total = 0, *ends = packer->ends;

	vec_for_each(sample, &graph->samples) {
		uint64_t from = flame_start_of(graph, sample);

		ends[sample->node] += from == sample->time ? 1
							   : 1 + slice_at(slices, sample->time) -
								     slice_at(slices, from);
	}
	for (size_t id = 0; id < graph->tree.nodes.count; id++) {
		size_t count = ends[id];

		ends[id] = total;
		total += count;
	}
	return total;
}

/* So that each has about as many nodes and cells, taken together. */
static void divide(struct packer *packer, size_t part_count, size_t cell_count)
{
	size_t node_count = packer->graph->tree.nodes.count, id = 0;

	for (size_t i = 0; i < part_count; i++) {
		struct packed_part *part = &packer->parts[i];

		*part = (struct packed_part){ .first = id,
					      .first_cell = i ? part[-1].end_cell : 0 };
		while (id < node_count &&
		       (id + packer->ends[id]) * part_count < (i + 1) * (node_count + cell_count))
			id++;
		part->end = id;
		part->end_cell = id < node_count ? packer->ends[id] : cell_count;
	}
}

/* Samples are picked with no branch, and in batches, so that their cache misses overlap. */
static void fill_cells(struct packer *packer, const struct packed_part *part)
{
	const flame_sample_list *samples = &packer->graph->samples;
	const struct flame_sample *next = samples->items, *end = next + samples->count;
	uint32_t first = part->first, node_count = part->end - first;

	memory_populate(packer->cells + part->first_cell,
			(part->end_cell - part->first_cell) * sizeof(struct packed_slice));
	while (next < end) {
		const struct flame_sample *picked[PICKED_AT_ONCE];
		size_t count = 0;

		for (; next < end && count < PICKED_AT_ONCE; next++) {
			picked[count] = next;
			count += next->node - first < node_count;
		}
		for (size_t i = 0; i < count; i++)
			__builtin_prefetch(&packer->cells[packer->ends[picked[i]->node]], 1);
		for (size_t i = 0; i < count; i++)
			spread(packer, picked[i]);
	}
}

/* Gives how many are left. @positions has, by key, where among a node's cells it was last seen. */
static size_t merge_cells(uint32_t *positions, struct packed_slice *cells, size_t count)
{
	size_t kept = 0;

	if (count <= 1)
		return count;
	for (size_t i = 0; i < count; i++) {
		uint32_t *position = &positions[cells[i].key];

		if (*position < kept && cells[*position].key == cells[i].key) {
			cells[*position].samples += cells[i].samples;
			cells[*position].weight += cells[i].weight;
		} else {
			*position = kept;
			cells[kept++] = cells[i];
		}
	}
	return kept;
}

static inline void put_number(struct output *out, uint64_t number)
{
	char *next = output_reserve(out, LONGEST_NUMBER);

	if (!next)
		return;
	for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
		*next++ = (char)('?' + MORE_DIGITS + number % MORE_DIGITS);
	*next++ = (char)('?' + number);
	out->size = next - out->data;
}

static void put_cell(struct output *out, const struct flame_graph *graph,
		     const struct packed_slice *cell, bool has_next)
{
	uint64_t usual =
		graph->series.items[cell->key % (uint32_t)graph->series.count].usual_weight;
	bool has_weight =
		__builtin_mul_overflow(usual, cell->samples, &usual) || cell->weight != usual;
	bool has_count = has_weight || cell->samples != 1;

	put_number(out, cell->key * 4ULL + has_next * 2ULL + has_count);
	if (has_count)
		put_number(out, cell->samples * 2ULL + has_weight);
	if (has_weight)
		put_number(out, cell->weight);
}

static void put_node(struct output *out, const struct flame_graph *graph, uint32_t id,
		     const struct packed_slice *cells, size_t count)
{
	const struct trie_node *node = &graph->tree.nodes.items[id];
	uint32_t distance = id - node->parent;

	put_number(out, node->label * 4ULL + (count ? 2 : 0) + (distance != 1));
	if (distance != 1)
		put_number(out, distance);
	for (size_t i = 0; i < count; i++)
		put_cell(out, graph, &cells[i], i + 1 < count);
}

static struct perch_error *pack_part(void *context, size_t i, size_t worker UNUSED)
{
	struct packer *packer = context;
	struct packed_part part = packer->parts[i];
	size_t key_count = packer->packing->slices.count * packer->graph->series.count;
	AUTO(memory_release) uint32_t *positions = NEED(calloc(key_count, sizeof(*positions)));
	struct output text = output_to(OUTPUT_TO_MEMORY); /* not in a line with another thread's */

	fill_cells(packer, &part);
	for (size_t id = part.first, start = part.first_cell; id < part.end;
	     start = packer->ends[id++]) {
		size_t count =
			merge_cells(positions, packer->cells + start, packer->ends[id] - start);

		put_node(&text, packer->graph, id, packer->cells + start, count);
		part.kept_cells += count;
	}
	packer->parts[i] = part;
	packer->packing->texts[i] = text;
	return output_flush(&text);
}

struct perch_error *flame_pack(struct flame_packing *packing, const struct flame_graph *graph,
			       uint32_t most_slices)
{
	AUTO(packer_release) struct packer packer = { .graph = graph, .packing = packing };
	size_t part_count = MIN(pool_worker_count(), FLAME_MOST_PARTS);

	flame_packing_release(packing);
	*packing = (struct flame_packing){ .slices = choose_slices(graph, most_slices) };
	packer.ends = NEED(calloc(graph->tree.nodes.count, sizeof(*packer.ends)));
	memory_populate(packer.ends, graph->tree.nodes.count * sizeof(*packer.ends));
	size_t cell_count = count_cells(&packer);

	packer.cells = NEED(calloc(cell_count + 1, sizeof(*packer.cells)));
	divide(&packer, part_count, cell_count);
	TRY(pool_for_each(part_count, pack_part, &packer));
	for (size_t i = 0; i < part_count; i++) {
		packing->cell_count += packer.parts[i].kept_cells;
		packing->text_size += packing->texts[i].size;
	}
	return NULL;
}

void flame_packing_release(struct flame_packing *packing)
{
	for (size_t i = 0; i < FLAME_MOST_PARTS; i++)
		output_release(&packing->texts[i]);
}
