#include "machine/sites.h"

#include "base/pool.h"

enum {
	STACKS_PER_CALL = 4096
};

/* NULL unless it differs from site_function(). */
static const char *exact_spelling(const struct site *site)
{
	if (site->is_inlined)
		return site->location->exact_function;
	return site->frame->symbol ? site->frame->symbol->exact_name : NULL;
}

bool site_matches(const struct site *site, const regex_t *pattern)
{
	const char *name = site_function(site), *exact = exact_spelling(site);

	return (name && regexec(pattern, name, 0, NULL, 0) == 0) ||
	       (exact && regexec(pattern, exact, 0, NULL, 0) == 0);
}

bool site_name_has(const struct site *site, const char *part)
{
	return strstr(site_function(site) ?: "", part) || strstr(exact_spelling(site) ?: "", part);
}

static struct perch_error *expand_frame(struct sites *sites, const struct sites_options *options,
					frame_id id)
{
	const struct frame *frame = sites->all.items[id].frame;
	struct site_range range = { id,
				    symbol_is_named(frame->symbol) || !options->without_nameless };

	if (options->with_inlines && frame->source.count > 1 && range.count) {
		range.first = sites->all.count;
		for (size_t i = 0; i < frame->source.count; i++) {
			struct site site = { .frame = frame,
					     .location = &frame->source.items[i],
					     .is_inlined = i + 1 < frame->source.count };

			if (!site.is_inlined || site.location->function)
				TRY(vec_push(&sites->all, site));
		}
		range.count = sites->all.count - range.first;
	}
	sites->changes_frames |= range.first != id || !range.count;
	return vec_push(&sites->of_frame, range);
}

struct perch_error *sites_build(struct sites *sites, const struct sites_options *options,
				const struct machine *machine)
{
	size_t frame_count = machine_frame_count(machine);

	TRY(vec_reserve(&sites->all, frame_count));
	for (frame_id id = 0; id < frame_count; id++) {
		const struct frame *frame = machine_frame(machine, id);
		struct site whole = { .frame = frame,
				      .location =
					      frame->source.count ? frame->source.items : NULL };

		TRY(vec_push(&sites->all, whole));
	}
	for (frame_id id = 0; id < frame_count; id++)
		TRY(expand_frame(sites, options, id));
	return NULL;
}

/* Leaves @path as it is if all of the stack's frames are. */
static struct perch_error *expand_stack(const struct site_range *ranges, const struct stack *stack,
					struct arena *arena, struct site_path *path)
{
	bool is_changed = false;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++) {
		depth += ranges[stack->frames[i]].count;
		is_changed |= ranges[stack->frames[i]].first != stack->frames[i];
	}
	if (!is_changed && depth == stack->depth)
		return NULL;
	site_id *next = NEED(arena_new(arena, site_id, depth));

	*path = (struct site_path){ .sites = next, .depth = depth };
	for (size_t i = 0; i < stack->depth; i++)
		for (size_t k = 0; k < ranges[stack->frames[i]].count; k++)
			*next++ = ranges[stack->frames[i]].first + k;
	return NULL;
}

/* Cuts @path at its outermost site that is one of @matches. */
static void trim_callees(struct site_path *path, const bool *matches)
{
	for (uint32_t i = path->depth; !path->is_trimmed && i--;)
		if (matches[path->sites[i]])
			*path = (struct site_path){ .sites = path->sites + i,
						    .depth = path->depth - i,
						    .is_trimmed = true };
}

struct path_layout {
	struct sites *sites;
	const struct stacks *stacks;
	const bool *matches; /* by site; or NULL */
};

static struct perch_error *add_some_paths(void *context, size_t call, size_t worker)
{
	const struct path_layout *layout = context;
	struct sites *sites = layout->sites;
	/* A copy, as those of other workers share its cache line. */
	struct arena arena = sites->path_arenas.items[worker];
	size_t end = MIN((call + 1) * STACKS_PER_CALL, sites->paths.count);
	struct perch_error *error = NULL;

	for (size_t i = call * STACKS_PER_CALL; !error && i < end; i++) {
		const struct stack *stack = &layout->stacks->all.items[i];
		struct site_path *path = &sites->paths.items[i];

		*path = site_path_of_frames(stack);
		if (sites->changes_frames)
			error = expand_stack(sites->of_frame.items, stack, &arena, path);
		if (layout->matches)
			trim_callees(path, layout->matches);
	}
	sites->path_arenas.items[worker] = arena;
	return error;
}

struct perch_error *sites_add_paths(struct sites *sites, const struct stacks *stacks,
				    const regex_t *ignore_callees)
{
	AUTO(vec_release) VEC(bool) matches = {};

	for (size_t i = 0; ignore_callees && i < sites->all.count; i++)
		TRY(vec_push(&matches, !sites->all.items[i].frame->marks_cut &&
					       site_matches(&sites->all.items[i], ignore_callees)));
	TRY(vec_resize(&sites->path_arenas, POOL_MOST_WORKERS));
	TRY(vec_reserve(&sites->paths, stacks->all.count));
	sites->paths.count = stacks->all.count;
	sites->has_trimmed_paths = matches.count;
	return pool_for_each((stacks->all.count + STACKS_PER_CALL - 1) / STACKS_PER_CALL,
			     add_some_paths, &(struct path_layout){ sites, stacks, matches.items });
}

struct perch_error *sites_pin(struct sites *sites)
{
	vec_for_each(site, &sites->all)
		site->frame = NEED(arena_copy(&sites->arena, site->frame, sizeof(*site->frame)));
	return NULL;
}

void sites_release(struct sites *sites)
{
	vec_release(&sites->all);
	vec_release(&sites->of_frame);
	vec_release(&sites->paths);
	arena_release(&sites->arena);
	vec_for_each(arena, &sites->path_arenas)
		arena_release(arena);
	vec_release(&sites->path_arenas);
	*sites = (struct sites){};
}
