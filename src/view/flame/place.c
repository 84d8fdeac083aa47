#include "view/flame/place.h"

#include "abi/kernel.h"

/* Where a stack ends under one thread name. */
struct placement {
	uint32_t thread_node, node;
};

struct placer {
	struct flame_graph *graph;
	const struct sites *sites;
	VEC(uint32_t) functions;	    /* by site; 0 until it is needed */
	VEC(uint32_t) thread_nodes;	    /* by series; likewise */
	VEC(struct placement) first_places; /* by stack */
	struct map later_places;	    /* by thread node and stack */
};

static void placer_release(struct placer *placer)
{
	vec_release(&placer->functions);
	vec_release(&placer->thread_nodes);
	vec_release(&placer->first_places);
	map_release(&placer->later_places);
}

static enum flame_kind kind_of(const struct site *site)
{
	const struct frame *frame = site->frame;

	if (frame->marks_cut)
		return FLAME_CUT;
	if (frame->cpumode == PERF_RECORD_MISC_KERNEL ||
	    frame->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return FLAME_KERNEL;
	if (!site_function(site))
		return FLAME_UNKNOWN;
	if (site->is_inlined)
		return FLAME_INLINED;
	return frame->object && frame->object->key.kind == OBJECT_JIT ? FLAME_JIT : FLAME_USER;
}

/* The places of an object that have no name make up one function. */
static struct perch_error *identify(struct flame_graph *graph, const struct site *site,
				    uint32_t *id)
{
	const struct object *object = site->frame->object;
	struct flame_function function = { site_function(site), object ? object->short_name : NULL,
					   site->place ? site->place->file : NULL, kind_of(site) };

	if (!function.name)
		function.name = object ? NEED(arena_printf(&graph->names.arena, "[unknown in %s]",
							   object->short_name))
				       : "[unknown]";
	return flame_function_of(graph, function, id);
}

static struct perch_error *add_path(struct placer *placer, stack_id stack, uint32_t *node)
{
	const struct site_path *path = &placer->sites->paths.items[stack];

	for (uint32_t i = path->depth; i--;) {
		uint32_t *function = &placer->functions.items[path->sites[i]];

		if (unlikely(!*function))
			TRY(identify(placer->graph, &placer->sites->all.items[path->sites[i]],
				     function));
		TRY(flame_tree_descend(&placer->graph->tree, node, *function));
	}
	return NULL;
}

static struct perch_error *add_thread(struct flame_graph *graph, uint32_t series, uint32_t *node)
{
	const char *name = graph->threads.items[graph->series.items[series].thread].name;
	uint32_t function;

	TRY(flame_function_of(graph, (struct flame_function){ name, .kind = FLAME_THREAD },
			      &function));
	return flame_tree_descend(&graph->tree, node, function);
}

static struct perch_error *place_again(struct placer *placer, stack_id stack, uint32_t *node)
{
	struct map_entry *known =
		NEED(map_entry(&placer->later_places, (uint64_t)*node << 32 | stack));

	if (!known->number) {
		TRY(add_path(placer, stack, node));
		known->number = *node;
	}
	*node = known->number;
	return NULL;
}

static struct perch_error *place(struct placer *placer, struct flame_sample *sample)
{
	stack_id stack = sample->node;
	uint32_t *thread_node = &placer->thread_nodes.items[sample->series];
	struct placement *first = &placer->first_places.items[stack];

	if (unlikely(!*thread_node))
		TRY(add_thread(placer->graph, sample->series, thread_node));
	if (!first->thread_node) {
		*first = (struct placement){ *thread_node, *thread_node };
		TRY(add_path(placer, stack, &first->node));
	}
	if (first->thread_node == *thread_node) {
		sample->node = first->node;
		return NULL;
	}
	sample->node = *thread_node;
	return place_again(placer, stack, &sample->node);
}

struct perch_error *flame_place_samples(struct flame_graph *graph, size_t first,
					const struct sites *sites)
{
	AUTO(placer_release) struct placer placer = { graph, sites };

	TRY(vec_resize(&placer.functions, sites->all.count));
	TRY(vec_resize(&placer.thread_nodes, graph->series.count));
	TRY(vec_resize(&placer.first_places, sites->paths.count));
	for (size_t i = first; i < graph->samples.count; i++)
		TRY(place(&placer, &graph->samples.items[i]));
	return NULL;
}
