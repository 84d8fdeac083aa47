#include "analysis/flame/tree.h"

#include "abi/kernel.h"
#include "machine/health.h"
#include "machine/sites.h"

struct placer {
	struct flame_graph *graph;
	const struct machine *machine;
	uint32_t callerless_mark;  /* a function; 0 if such chains do not count as cut */
	struct stacks lone_frames; /* so that the path of stack N is the sites of frame N */
	struct sites sites;
	VEC(uint32_t) functions; /* of each frame in turn, outermost first */
	VEC(uint32_t) starts;	 /* of each frame's functions, and then the end */
	VEC(uint32_t) nodes;	 /* by link */
};

static void placer_release(struct placer *placer)
{
	stacks_release(&placer->lone_frames);
	sites_release(&placer->sites);
	vec_release(&placer->functions);
	vec_release(&placer->starts);
	vec_release(&placer->nodes);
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
	return frame->dso && frame->dso->key.kind == DSO_JIT ? FLAME_JIT : FLAME_USER;
}

/* The places of a dso that have no name make up one function. */
static struct perch_error *identify(const struct placer *placer, const struct site *site,
				    frame_id frame, uint32_t *id)
{
	struct flame_graph *graph = placer->graph;
	const struct dso *dso = site->frame->dso;
	struct flame_function function = { .name = site_function(site),
					   .dso = dso ? dso->short_name : NULL,
					   .detail = site->place ? site->place->file : NULL,
					   .kind = kind_of(site) };

	if (function.kind == FLAME_CUT)
		function.detail = health_explain_mark(placer->machine, frame);
	if (!function.name)
		function.name = dso ? NEED(arena_printf(&graph->names.arena, "[unknown in %s]",
							dso->short_name))
				    : "[unknown]";
	return flame_function_of(graph, function, id);
}

static struct perch_error *expand_frames(struct placer *placer)
{
	uint32_t function;

	vec_for_each(path, &placer->sites.paths) {
		frame_id frame = path - placer->sites.paths.items, mark;

		TRY(vec_push(&placer->starts, placer->functions.count));
		if (machine_gap_above(placer->machine, frame, &mark)) {
			TRY(identify(placer, &placer->sites.all.items[mark], mark, &function));
			TRY(vec_push(&placer->functions, function));
		}
		for (uint32_t i = path->depth; i--;) {
			TRY(identify(placer, &placer->sites.all.items[path->sites[i]], frame,
				     &function));
			TRY(vec_push(&placer->functions, function));
		}
	}
	return vec_push(&placer->starts, placer->functions.count);
}

static struct perch_error *grow_tree(struct placer *placer, const struct flame_chains *chains)
{
	const size_t ahead = 8;
	struct trie *tree = &placer->graph->tree;
	const uint32_t *starts = placer->starts.items;

	TRY(vec_resize(&placer->nodes, chains->links.count));
	for (size_t id = 1; id < chains->links.count; id++) {
		const struct flame_link *link = &chains->links.items[id];
		uint32_t *node = &placer->nodes.items[id];

		if (id + 2 * ahead < chains->links.count && link[ahead].caller) {
			uint32_t parent = placer->nodes.items[link[ahead].caller];
			uint32_t function = placer->functions.items[starts[link[ahead].frame]];

			__builtin_prefetch(&placer->nodes.items[link[2 * ahead].caller]);
			__builtin_prefetch(&tree->nodes.items[parent]);
			hash_index_prefetch(&tree->index, trie_hash(parent, function));
		}
		if (!link->caller) {
			TRY(trie_descend(tree, node, link->frame & ~FLAME_LACKS_CALLERS));
			if (link->frame & FLAME_LACKS_CALLERS && placer->callerless_mark)
				TRY(trie_descend(tree, node, placer->callerless_mark));
			continue;
		}
		*node = placer->nodes.items[link->caller];
		for (size_t i = starts[link->frame]; i < starts[link->frame + 1]; i++)
			TRY(trie_descend(tree, node, placer->functions.items[i]));
	}
	return NULL;
}

static struct perch_error *find_sites(struct placer *placer, struct machine *machine,
				      bool with_inlines)
{
	stack_id stack;

	TRY(machine_name_frames(machine, with_inlines ? FRAME_SOURCE : FRAME_SYMBOL));
	for (frame_id frame = 0; frame < machine_frame_count(machine); frame++)
		TRY(stacks_intern(&placer->lone_frames, &frame, 1, &stack));
	return sites_build(&placer->sites, &(struct sites_options){ .with_inlines = with_inlines },
			   machine, &placer->lone_frames);
}

static struct perch_error *move_samples(const struct placer *placer, flame_samples *samples)
{
	flame_samples *all = &placer->graph->samples;

	vec_for_each(sample, samples)
		sample->node = placer->nodes.items[sample->node];
	if (!all->items) {
		*all = *samples;
		*samples = (flame_samples){};
	}
	vec_for_each(sample, samples)
		TRY(vec_push(all, *sample));
	return NULL;
}

struct perch_error *flame_place(struct flame_graph *graph, struct flame_backlog *backlog,
				struct machine *machine, bool with_inlines)
{
	AUTO(placer_release) struct placer placer = { .graph = graph, .machine = machine };
	struct flame_function mark = { .name = "[cut: no frame pointers]",
				       .detail = health_explain_callerless(machine),
				       .kind = FLAME_CUT };

	if (mark.detail)
		TRY(flame_function_of(graph, mark, &placer.callerless_mark));
	hash_index_release(&backlog->chains.index);
	TRY(find_sites(&placer, machine, with_inlines));
	TRY(expand_frames(&placer));
	TRY(grow_tree(&placer, &backlog->chains));
	flame_chains_release(&backlog->chains);
	return move_samples(&placer, &backlog->samples);
}
