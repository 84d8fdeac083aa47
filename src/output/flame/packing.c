#include "output/flame/packing.h"

#include "analysis/flame/cells.h"
#include "base/pool.h"

enum {
	DIGIT_BITS = 5,
	MORE_DIGITS = 1 << DIGIT_BITS,
	LONGEST_NUMBER = 13,
	MOST_KEYS = 1 << 22,
	/* With fewer, the timeline would show the sampling, not the program. */
	FEWEST_SAMPLES_IN_A_SLICE = 4,
};

struct packer {
	const struct flame_graph *graph;
	const struct flame_packing_options *options;
	struct flame_packing *packing;
};

/* Its text does not depend on those of the other parts. */
struct part_packer {
	const struct flame_graph *graph;
	struct flame_slices slices;
	struct flame_cells cells; /* of the node at hand */
	struct output text;
	size_t node_count, cell_count;
	uint32_t last_depth;
};

/* The width is 1, 2 or 5 times a power of ten. Samples that last span at most MOST_KEYS slices. */
static struct flame_slices choose_slices(const struct flame_graph *graph, uint64_t most)
{
	uint64_t first = graph->first_time, last = graph->last_time, width = 1, least_width = 0;

	if (!graph->is_wall)
		most = MIN(most, graph->sample_count / FEWEST_SAMPLES_IN_A_SLICE);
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
static inline struct perch_error *add_cells(struct part_packer *part,
					    const struct flame_sample *sample)
{
	const struct flame_slices *slices = &part->slices;
	uint64_t from = flame_start_of(part->graph, sample), left = sample->weight;
	uint32_t last = slice_at(slices, sample->time), series_count = part->graph->series.count;

	for (uint32_t slice = from == sample->time ? last : slice_at(slices, from); slice < last;
	     slice++) {
		uint64_t weight = slices->start + (slice + 1) * slices->width - from;

		TRY(flame_cells_add(&part->cells, (struct flame_cell){ .key = slice * series_count +
									      sample->series,
								       .weight = weight }));
		from += weight;
		left -= weight;
	}
	return flame_cells_add(&part->cells,
			       (struct flame_cell){ .key = last * series_count + sample->series,
						    .samples = flame_count(part->graph, sample),
						    .weight = left });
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
		     const struct flame_cell *cell, bool has_next)
{
	uint64_t usual =
		graph->series.items[cell->key % (uint32_t)graph->series.count].origin.weight;
	bool has_weight =
		__builtin_mul_overflow(usual, cell->samples, &usual) || cell->weight != usual;
	bool has_count = has_weight || cell->samples != 1;

	put_number(out, cell->key * 4ULL + has_next * 2ULL + has_count);
	if (has_count)
		put_number(out, cell->samples * 2ULL + has_weight);
	if (has_weight)
		put_number(out, cell->weight);
}

static struct perch_error *put_node(void *context, const struct flame_shown_node *node)
{
	struct part_packer *part = context;
	bool has_depth = !part->node_count++ || node->depth != part->last_depth + 1;

	part->last_depth = node->depth;
	part->cells.all.count = 0;
	for (size_t i = 0; i < node->source_count; i++)
		flame_for_each_sample(sample, part->graph, node->sources[i])
			TRY(add_cells(part, &sample));
	TRY(flame_cells_sum(&part->cells));
	size_t count = part->cells.all.count;

	put_number(&part->text, node->function * 4ULL + (count ? 2 : 0) + has_depth);
	if (has_depth)
		put_number(&part->text, node->depth);
	for (size_t i = 0; i < count; i++)
		put_cell(&part->text, part->graph, &part->cells.all.items[i], i + 1 < count);
	part->cell_count += count;
	return NULL;
}

static struct perch_error *pack_part(void *context, size_t i, size_t worker UNUSED)
{
	const struct packer *packer = context;
	struct flame_packing *packing = packer->packing;
	struct part_packer part = { .graph = packer->graph,
				    .slices = packing->slices,
				    .text = output_to(OUTPUT_TO_MEMORY) };

	if (packing->text_size > packer->options->size_limit)
		return NULL;
	struct perch_error *error =
		flame_walk(part.graph, &packer->options->merging,
			   flame_part(part.graph, i, packing->texts.count), put_node, &part);

	flame_cells_release(&part.cells);
	packing->texts.items[i] = part.text;
	packing->node_count += part.node_count;
	packing->cell_count += part.cell_count;
	packing->text_size += part.text.size;
	return error ?: output_flush(&part.text);
}

struct perch_error *flame_pack(struct flame_packing *packing, const struct flame_graph *graph,
			       const struct flame_packing_options *options)
{
	flame_packing_release(packing);
	*packing = (struct flame_packing){ .slices = choose_slices(graph, options->most_slices) };
	TRY(vec_resize(&packing->texts, flame_part_count(graph)));
	return pool_for_each(
		packing->texts.count, pack_part,
		&(struct packer){ .graph = graph, .options = options, .packing = packing });
}

void flame_packing_release(struct flame_packing *packing)
{
	vec_for_each(text, &packing->texts)
		output_release(text);
	vec_release(&packing->texts);
}
