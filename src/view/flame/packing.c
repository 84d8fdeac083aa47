#include "view/flame/packing.h"

enum {
	DIGIT_BITS = 5,
	MORE_DIGITS = 1 << DIGIT_BITS,
	LONGEST_NUMBER = 13,
	MOST_KEYS = 1 << 24,
	FEWEST_SAMPLES_IN_A_SLICE =
		4, /* or the timeline would show the sampling, not the program */
};

static const size_t lookahead = 16; /* samples, for prefetching */

struct cell {
	uint32_t key, samples;
	uint64_t weight;
};

struct packer {
	const struct flame_graph *graph;
	struct flame_packing *packing;
	VEC(size_t) ends;	 /* of each node's cells */
	struct cell *cells;	 /* by node */
	VEC(uint32_t) positions; /* by key: where among its node's cells it was last seen */
};

static void packer_release(struct packer *packer)
{
	vec_release(&packer->ends);
	vec_release(&packer->positions);
	free(packer->cells);
}

static uint64_t start_of(const struct flame_graph *graph, const struct flame_sample *sample)
{
	bool lasts = graph->series.items[sample->series].lasts;

	return sample->time - (lasts ? MIN(sample->weight, sample->time) : 0);
}

/* The width is 1, 2 or 5 times a power of ten. */
static struct flame_slices choose_slices(const struct flame_graph *graph, uint64_t most)
{
	uint64_t first = UINT64_MAX, last = 0, width = 1;

	vec_for_each(sample, &graph->samples) {
		first = MIN(first, start_of(graph, sample));
		last = MAX(last, sample->time);
	}
	if (!graph->is_wall)
		most = MIN(most, graph->samples.count / FEWEST_SAMPLES_IN_A_SLICE);
	most = MIN(most, MOST_KEYS / graph->series.count);
	if (most <= 1 || graph->is_comparison || last == first)
		return (struct flame_slices){ first, UINT64_MAX, 1 };
	for (size_t step = 0; (last - first) / width >= most; step++)
		width = step % 3 == 1 ? width / 2 * 5 : width * 2;
	return (struct flame_slices){ first, width, (last - first) / width + 1 };
}

static uint32_t slice_at(const struct flame_slices *slices, uint64_t time)
{
	return slices->count == 1 ? 0 : (time - slices->start) / slices->width;
}

/* A sample that lasts gives each slice its part, and counts as a sample in the last. */
static void spread(struct packer *packer, const struct flame_sample *sample)
{
	const struct flame_slices *slices = &packer->packing->slices;
	uint64_t from = start_of(packer->graph, sample), left = sample->weight;
	uint32_t last = slice_at(slices, sample->time), series_count = packer->graph->series.count;
	size_t *end = &packer->ends.items[sample->node];

	for (uint32_t slice = from == sample->time ? last : slice_at(slices, from); slice < last;
	     slice++) {
		uint64_t part = slices->start + (slice + 1) * slices->width - from;

		packer->cells[(*end)++] =
			(struct cell){ slice * series_count + sample->series, 0, part };
		from += part;
		left -= part;
	}
	packer->cells[(*end)++] = (struct cell){ last * series_count + sample->series, 1, left };
}

static struct perch_error *sort_by_node(struct packer *packer)
{
	const struct flame_graph *graph = packer->graph;
	const struct flame_slices *slices = &packer->packing->slices;
	size_t total = 0;

	TRY(vec_resize(&packer->ends, graph->tree.nodes.count));
	vec_for_each(sample, &graph->samples) {
		uint64_t from = start_of(graph, sample);

		packer->ends.items[sample->node] +=
			from == sample->time
				? 1
				: 1 + slice_at(slices, sample->time) - slice_at(slices, from);
	}
	vec_for_each(end, &packer->ends) { /* it starts as the start */
		size_t count = *end;

		*end = total;
		total += count;
	}
	packer->cells = NEED(calloc(total + 1, sizeof(*packer->cells)));
	for (size_t i = 0; i < graph->samples.count; i++) {
		const struct flame_sample *sample = &graph->samples.items[i];

		if (i + 2 * lookahead < graph->samples.count) {
			__builtin_prefetch(&packer->ends.items[sample[2 * lookahead].node]);
			__builtin_prefetch(
				&packer->cells[packer->ends.items[sample[lookahead].node]], 1);
		}
		spread(packer, sample);
	}
	return NULL;
}

/* Gives how many are left. */
static size_t merge_cells(struct packer *packer, struct cell *cells, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t *position = &packer->positions.items[cells[i].key];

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

static void put_cell(struct packer *packer, const struct cell *cell, bool has_next)
{
	const struct flame_graph *graph = packer->graph;
	struct output *out = &packer->packing->text;
	uint64_t usual =
		graph->series.items[cell->key % (uint32_t)graph->series.count].usual_weight;
	bool has_weight = cell->weight != cell->samples * usual;
	bool has_count = has_weight || cell->samples != 1;

	put_number(out, cell->key * 4ULL + has_next * 2ULL + has_count);
	if (has_count)
		put_number(out, cell->samples * 2ULL + has_weight);
	if (has_weight)
		put_number(out, cell->weight);
}

static void put_node(struct packer *packer, uint32_t id)
{
	const struct flame_node *node = &packer->graph->tree.nodes.items[id];
	struct output *out = &packer->packing->text;
	size_t start = id ? packer->ends.items[id - 1] : 0;
	size_t count = merge_cells(packer, packer->cells + start, packer->ends.items[id] - start);
	uint32_t distance = id - node->parent;

	put_number(out, node->function * 4ULL + (count ? 2 : 0) + (distance != 1));
	if (distance != 1)
		put_number(out, distance);
	for (size_t i = 0; i < count; i++)
		put_cell(packer, &packer->cells[start + i], i + 1 < count);
	packer->packing->cell_count += count;
}

struct perch_error *flame_pack(struct flame_packing *packing, const struct flame_graph *graph,
			       uint32_t most_slices)
{
	AUTO(packer_release) struct packer packer = { graph, packing };

	flame_packing_release(packing);
	*packing = (struct flame_packing){ choose_slices(graph, most_slices), 0,
					   output_to(OUTPUT_TO_MEMORY) };
	TRY(vec_resize(&packer.positions, packing->slices.count * graph->series.count));
	TRY(sort_by_node(&packer));
	for (uint32_t id = 0; id < graph->tree.nodes.count; id++)
		put_node(&packer, id);
	return output_flush(&packing->text);
}

void flame_packing_release(struct flame_packing *packing)
{
	output_release(&packing->text);
}
