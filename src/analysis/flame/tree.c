#include "analysis/flame/tree.h"

#include "machine/health.h"
#include "machine/sites.h"

struct grower {
	struct flame_graph *graph;
	const struct machine *machine;
	uint32_t callerless_mark; /* a function; 0 if such chains do not count as cut */
	VEC(uint32_t) threads;	  /* by comm_number, the function that stands for it */
	struct sites sites;
	VEC(uint32_t) functions; /* of each frame in turn, outermost first */
	VEC(uint32_t) starts;	 /* of each frame's functions, and then the end */
	VEC(uint32_t) nodes;	 /* by stack */
};

static void grower_release(struct grower *grower)
{
	vec_release(&grower->threads);
	sites_release(&grower->sites);
	vec_release(&grower->functions);
	vec_release(&grower->starts);
	vec_release(&grower->nodes);
}

static enum flame_kind kind_of(const struct site *site)
{
	const struct frame *frame = site->frame;

	if (frame->marks_cut)
		return FLAME_CUT;
	if (frame_is_in_kernel(frame))
		return FLAME_KERNEL;
	if (!site_function(site))
		return FLAME_UNKNOWN;
	if (site->is_inlined)
		return FLAME_INLINED;
	return frame->dso && frame->dso->key.kind == DSO_JIT ? FLAME_JIT : FLAME_USER;
}

/* All nameless frames of a dso make up one function. */
static struct perch_error *identify(const struct grower *grower, const struct site *site,
				    frame_id frame, uint32_t *id)
{
	struct flame_graph *graph = grower->graph;
	const struct dso *dso = site->frame->dso;
	struct flame_function function = { .name = site_function(site),
					   .dso = dso ? dso->short_name : NULL,
					   .detail = site->location ? site->location->file : NULL,
					   .kind = kind_of(site) };

	if (function.kind == FLAME_CUT)
		function.detail = health_explain_mark(grower->machine, frame);
	if (!function.name)
		function.name = dso ? NEED(arena_printf(&graph->names.arena, "[unknown in %s]",
							dso->short_name))
				    : "[unknown]";
	return flame_function_of(graph, function, id);
}

static struct perch_error *expand_frames(struct grower *grower)
{
	uint32_t function;

	vec_for_each(range, &grower->sites.of_frame) {
		frame_id frame = range - grower->sites.of_frame.items, mark;

		TRY(vec_push(&grower->starts, grower->functions.count));
		if (machine_gap_above(grower->machine, frame, &mark)) {
			TRY(identify(grower, &grower->sites.all.items[mark], mark, &function));
			TRY(vec_push(&grower->functions, function));
		}
		for (uint32_t i = range->count; i--;) {
			TRY(identify(grower, &grower->sites.all.items[range->first + i], frame,
				     &function));
			TRY(vec_push(&grower->functions, function));
		}
	}
	return vec_push(&grower->starts, grower->functions.count);
}

static struct perch_error *add_nodes(struct grower *grower, const struct stacks *stacks)
{
	const size_t ahead = 8;
	struct trie *tree = &grower->graph->tree;
	const uint32_t *starts = grower->starts.items;

	TRY(vec_resize(&grower->nodes, stacks->links.count));
	for (size_t id = 0; id < stacks->links.count; id++) {
		const struct stack_link *link = &stacks->links.items[id];
		uint32_t *node = &grower->nodes.items[id];

		if (id + 2 * ahead < stacks->links.count && link[ahead].caller != NO_CALLER &&
		    link[2 * ahead].caller != NO_CALLER) {
			uint32_t parent = grower->nodes.items[link[ahead].caller];
			uint32_t function = grower->functions.items[starts[link[ahead].frame]];

			__builtin_prefetch(&grower->nodes.items[link[2 * ahead].caller]);
			__builtin_prefetch(&tree->nodes.items[parent]);
			hash_index_prefetch(&tree->index, trie_hash(parent, function));
		}
		if (link->caller == NO_CALLER) {
			TRY(trie_descend(
				tree, node,
				grower->threads.items[link->frame & ~FLAME_LACKS_CALLERS]));
			if (link->frame & FLAME_LACKS_CALLERS && grower->callerless_mark)
				TRY(trie_descend(tree, node, grower->callerless_mark));
			continue;
		}
		*node = grower->nodes.items[link->caller];
		for (size_t i = starts[link->frame]; i < starts[link->frame + 1]; i++)
			TRY(trie_descend(tree, node, grower->functions.items[i]));
	}
	return NULL;
}

/* Two builds may have different names, so a comparison's stacks all start from the same one. */
static struct perch_error *name_threads(struct grower *grower, const struct map *namesakes)
{
	vec_for_each(entry, &namesakes->entries) {
		const struct task *task = entry->pointer;
		struct flame_function name = { .name = grower->graph->is_comparison
							       ? "threads of any name"
							       : task->comm,
					       .kind = FLAME_THREAD };

		TRY(vec_cover(&grower->threads, entry->key));
		TRY(flame_function_of(grower->graph, name, &grower->threads.items[entry->key]));
	}
	return NULL;
}

static struct perch_error *move_samples(const struct grower *grower, flame_sample_list *samples)
{
	flame_sample_list *all = &grower->graph->samples;

	vec_for_each(sample, samples)
		sample->node = grower->nodes.items[sample->node];
	if (!all->items) {
		*all = *samples;
		*samples = (flame_sample_list){};
	}
	vec_for_each(sample, samples)
		TRY(vec_push(all, *sample));
	return NULL;
}

struct perch_error *flame_grow_tree(struct flame_graph *graph, struct flame_samples *samples,
				    const struct map *namesakes, struct machine *machine,
				    bool with_inlines)
{
	AUTO(grower_release) struct grower grower = { .graph = graph, .machine = machine };
	struct flame_function mark = { .name = "[cut: no frame pointers]",
				       .detail = health_explain_callerless(machine),
				       .kind = FLAME_CUT };

	TRY(name_threads(&grower, namesakes));
	if (mark.detail)
		TRY(flame_function_of(graph, mark, &grower.callerless_mark));
	stacks_seal(&samples->stacks);
	TRY(machine_name_frames(machine, with_inlines ? FRAME_SOURCE : FRAME_SYMBOL));
	TRY(sites_build(&grower.sites, &(struct sites_options){ .with_inlines = with_inlines },
			machine));
	TRY(expand_frames(&grower));
	TRY(add_nodes(&grower, &samples->stacks));
	stacks_release(&samples->stacks);
	return move_samples(&grower, &samples->all);
}
