#include "view/flame/place.h"

#include "abi/kernel.h"
#include "profile/sites.h"
#include "view/flame/grow.h"

struct placer {
	struct flame_graph *graph;
	struct stacks lone_frames; /* so that the path of stack N is the sites of frame N */
	struct sites sites;
	struct flame_expansions expansions;
	VEC(uint32_t) nodes; /* by stack */
};

static void placer_release(struct placer *placer)
{
	stacks_release(&placer->lone_frames);
	sites_release(&placer->sites);
	vec_release(&placer->expansions.functions);
	vec_release(&placer->expansions.starts);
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

static struct perch_error *expand_frames(struct placer *placer)
{
	struct flame_expansions *expansions = &placer->expansions;
	uint32_t function;

	TRY(vec_push(&expansions->functions, 0));
	vec_for_each(path, &placer->sites.paths) {
		TRY(vec_push(&expansions->starts, expansions->functions.count));
		for (uint32_t i = path->depth; i--;) {
			TRY(identify(placer->graph, &placer->sites.all.items[path->sites[i]],
				     &function));
			TRY(vec_push(&expansions->functions, function));
		}
		TRY(vec_push(&expansions->functions, 0));
	}
	return NULL;
}

static struct perch_error *find_sites(struct placer *placer, struct profile *profile,
				      bool with_inlines)
{
	stack_id stack;

	TRY(profile_name_frames(profile, with_inlines ? FRAME_SOURCE : FRAME_SYMBOL));
	for (frame_id frame = 0; frame < profile_frame_count(profile); frame++)
		TRY(stacks_intern(&placer->lone_frames, &frame, 1, &stack));
	return sites_build(&placer->sites, &(struct sites_options){ .with_inlines = with_inlines },
			   profile, &placer->lone_frames);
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
				struct profile *profile, bool with_inlines)
{
	AUTO(placer_release) struct placer placer = { graph };

	TRY(find_sites(&placer, profile, with_inlines));
	TRY(expand_frames(&placer));
	TRY(vec_resize(&placer.nodes, backlog->stacks.all.count));
	TRY(flame_grow(graph, &backlog->stacks, &placer.expansions, placer.nodes.items));
	return move_samples(&placer, &backlog->samples);
}
