#include "analysis/flame/paths.h"

#include "analysis/go_code.h"
#include "machine/health.h"
#include "machine/sites.h"

/* A frame seldom has more functions. Copying this many, wanted or not, spares a branch. */
enum {
	COPIED_AT_ONCE = 8
};

struct namer {
	struct flame_names *names;
	struct flame_graph *graph;
	const struct machine *machine;
	const struct map *go_dsos;
};

static enum flame_kind kind_of(const struct namer *namer, const struct site *site)
{
	static const enum flame_kind of_language[] = { [LANGUAGE_PYTHON] = FLAME_PYTHON,
						       [LANGUAGE_JAVA] = FLAME_JAVA,
						       [LANGUAGE_JAVASCRIPT] = FLAME_JAVASCRIPT,
						       [LANGUAGE_OTHER] = FLAME_USER };
	const struct frame *frame = site->frame;

	if (frame->marks_cut)
		return FLAME_CUT;
	if (frame->language)
		return of_language[frame->language];
	if (frame_is_in_kernel(frame))
		return FLAME_KERNEL;
	if (!site_is_named(site))
		return FLAME_UNKNOWN;
	if (site->is_inlined)
		return FLAME_INLINED;
	if (go_code_has(namer->go_dsos, frame))
		return FLAME_GO;
	return frame->dso && frame->dso->key.kind == DSO_JIT ? FLAME_JIT : FLAME_USER;
}

/* For flame_join_unmatched(). */
static struct perch_error *note_build(const struct namer *namer, const struct dso *dso)
{
	struct flame_graph *graph = namer->graph;
	const char *name = NEED(flame_text(graph, dso->short_name));
	struct map_entry *entry = NEED(map_entry(&graph->builds, (uintptr_t)name));
	struct flame_build own = { .first = dso_build(dso) };

	if (!own.first.id) /* it then agrees with itself alone */
		own.first.id = hash_mix((uintptr_t)namer->names, dso->number);
	if (!entry->pointer)
		entry->pointer = NEED(arena_copy(&graph->names.arena, &own, sizeof(own)));
	struct flame_build *known = entry->pointer;

	known->has_others |= !dso_builds_agree(known->first, own.first);
	return NULL;
}

static struct perch_error *identify(const struct namer *namer, const struct site *site,
				    frame_id frame, uint32_t *id)
{
	struct flame_graph *graph = namer->graph;
	const struct dso *dso = site->frame->dso;
	struct flame_function function = { .name = site_function(site),
					   .dso = dso ? dso->short_name : NULL,
					   .detail = site->location ? site->location->file : NULL,
					   .kind = kind_of(namer, site),
					   .is_interpreter = machine_is_interpreter(namer->machine,
										    site->frame) };

	if (function.kind == FLAME_CUT)
		function.detail = health_explain_mark(namer->machine, frame);
	if (graph->is_comparison && function.kind == FLAME_UNKNOWN && dso)
		TRY(note_build(namer, dso));
	return flame_function_of(graph, function, id);
}

static struct perch_error *note_role(const struct namer *namer, frame_id id)
{
	const struct frame *frame = machine_frame(namer->machine, id);

	if (!frame->language && !machine_is_interpreter(namer->machine, frame))
		return NULL;
	TRY(vec_resize(&namer->names->roles, machine_frame_count(namer->machine)));
	namer->names->roles.items[id] = frame->language ? FRAME_OF_RUNTIME : FRAME_OF_INTERPRETER;
	return NULL;
}

static struct perch_error *expand_frames(const struct namer *namer, const struct sites *sites)
{
	struct flame_names *names = namer->names;
	uint32_t function;

	vec_for_each(range, &sites->of_frame) {
		frame_id frame = range - sites->of_frame.items, mark;

		TRY(vec_push(&names->starts, names->functions.count));
		TRY(note_role(namer, frame));
		if (machine_gap_above(namer->machine, frame, &mark)) {
			TRY(identify(namer, &sites->all.items[mark], mark, &function));
			TRY(vec_push(&names->functions, function));
		}
		for (uint32_t i = range->count; i--;) {
			TRY(identify(namer, &sites->all.items[range->first + i], frame, &function));
			TRY(vec_push(&names->functions, function));
		}
		names->most_functions = MAX(names->most_functions, range->count + 1);
	}
	TRY(vec_push(&names->starts, names->functions.count));
	return vec_resize(&names->functions, names->functions.count + COPIED_AT_ONCE);
}

/* Two builds may have different names, so a comparison's stacks all start from the same one. */
static struct perch_error *name_threads(const struct namer *namer, const struct map *namesakes)
{
	vec_for_each(entry, &namesakes->entries) {
		const struct task *task = entry->pointer;
		struct flame_function name = { .name = namer->graph->is_comparison
							       ? "threads of any name"
							       : task->comm,
					       .kind = FLAME_THREAD };

		TRY(vec_cover(&namer->names->threads, entry->key));
		TRY(flame_function_of(namer->graph, name,
				      &namer->names->threads.items[entry->key]));
	}
	return NULL;
}

struct perch_error *flame_name_frames(struct flame_names *names, struct flame_graph *graph,
				      const struct map *namesakes, struct machine *machine,
				      bool with_inlines)
{
	AUTO(sites_release) struct sites sites = {};
	AUTO(map_release) struct map go_dsos = {};
	struct namer namer = {
		.names = names, .graph = graph, .machine = machine, .go_dsos = &go_dsos
	};
	struct flame_function mark = { .name = "[cut: no frame pointers]",
				       .detail = health_explain_callerless(machine),
				       .kind = FLAME_CUT };

	TRY(name_threads(&namer, namesakes));
	if (mark.detail)
		TRY(flame_function_of(graph, mark, &names->callerless_mark));
	TRY(machine_name_frames(machine, with_inlines ? FRAME_SOURCE : FRAME_SYMBOL));
	TRY(sites_build(&sites, &(struct sites_options){ .with_inlines = with_inlines }, machine));
	TRY(go_code_find(&go_dsos, &sites));
	return expand_frames(&namer, &sites);
}

static bool has_frames_to_hide(const struct flame_names *names, struct stack stack)
{
	unsigned roles = 0;

	for (size_t i = 0; names->roles.count && i + 1 < stack.depth; i++)
		roles |= names->roles.items[stack.frames[i]];
	return roles == (FRAME_OF_RUNTIME | FRAME_OF_INTERPRETER);
}

bool flame_has_interpreter(const struct flame_graph *graph)
{
	for (size_t shard = 0; shard < FLAME_SHARDS; shard++) {
		const struct flame_names *names = flame_names_of(graph, shard);

		if (!names->roles.count)
			continue;
		vec_for_each(stack, &graph->shards[shard].stacks.all)
			if (has_frames_to_hide(names, *stack))
				return true;
	}
	return false;
}

struct perch_error *flame_append_path(flame_numbers *path, const struct flame_graph *graph,
				      size_t shard, stack_id id)
{
	const struct flame_names *names = flame_names_of(graph, shard);
	struct stack stack = graph->shards[shard].stacks.all.items[id];
	bool hides = graph->hides_interpreter && has_frames_to_hide(names, stack);
	const uint32_t *starts = names->starts.items, *functions = names->functions.items;
	frame_id thread = stack.frames[--stack.depth];

	TRY(vec_reserve(path,
			path->count + 2 + COPIED_AT_ONCE + stack.depth * names->most_functions));
	uint32_t *next = path->items + path->count;

	*next++ = names->threads.items[thread & ~FLAME_LACKS_CALLERS];
	if (thread & FLAME_LACKS_CALLERS && names->callerless_mark)
		*next++ = names->callerless_mark;
	while (stack.depth--) {
		frame_id frame = stack.frames[stack.depth];
		uint32_t start = starts[frame], count = starts[frame + 1] - start;

		if (hides && names->roles.items[frame] == FRAME_OF_INTERPRETER)
			continue;
		memcpy(next, functions + start, COPIED_AT_ONCE * sizeof(*next));
		if (unlikely(count > COPIED_AT_ONCE))
			memcpy(next, functions + start, count * sizeof(*next));
		next += count;
	}
	path->count = next - path->items;
	return NULL;
}

uint32_t flame_leaf_of(const struct flame_graph *graph, size_t shard, stack_id id)
{
	const struct flame_names *names = flame_names_of(graph, shard);
	struct stack stack = graph->shards[shard].stacks.all.items[id];

	if (graph->hides_interpreter && has_frames_to_hide(names, stack))
		while (names->roles.items[*stack.frames] == FRAME_OF_INTERPRETER)
			stack.frames++;
	frame_id leaf = stack.frames[0];

	if (stack.depth > 1)
		return names->functions.items[names->starts.items[leaf + 1] - 1];
	if (leaf & FLAME_LACKS_CALLERS && names->callerless_mark)
		return names->callerless_mark;
	return names->threads.items[leaf & ~FLAME_LACKS_CALLERS];
}
