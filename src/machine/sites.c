#include "machine/sites.h"

enum {
	LOOKAHEAD = 24 /* callers' paths lie all over memory, so each is fetched this many stacks
			  early */
};

bool site_matches(const struct site *site, const regex_t *pattern)
{
	const char *name = site_function(site);

	return name && regexec(pattern, name, 0, NULL, 0) == 0;
}

static struct perch_error *expand_frame(struct sites *sites, const struct sites_options *options,
					frame_id id)
{
	const struct frame *frame = sites->all.items[id].frame;
	struct site_range range = { id, frame->symbol || !options->without_nameless };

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

/* Each stack from @first to before @end calls the next, so all their paths fit in one array. */
static struct perch_error *add_nested_paths(struct sites *sites, const struct stack *stacks,
					    stack_id first, stack_id end)
{
	struct site_path path = sites->paths.items[stacks[first].caller];
	size_t added = 0;

	for (stack_id id = first; id < end; id++)
		added += sites->of_frame.items[stacks[id].frame].count;
	site_id *inner = NEED(arena_new(&sites->arena, site_id, added + path.depth)) + added;

	if (path.depth)
		memcpy(inner, path.sites, path.depth * sizeof(*inner));
	for (stack_id id = first; id < end; id++) {
		struct site_range range = sites->of_frame.items[stacks[id].frame];

		for (uint32_t i = range.count; i--;)
			*--inner = range.first + i;
		path.sites = inner;
		path.depth += range.count;
		sites->paths.items[id] = path;
	}
	return NULL;
}

/* Cuts each path at its outermost function that matches. */
static struct perch_error *trim_callees(struct sites *sites, const struct stacks *stacks,
					const regex_t *pattern)
{
	AUTO(vec_release) VEC(bool) matches = {};

	vec_for_each(site, &sites->all)
		TRY(vec_push(&matches, site_matches(site, pattern)));
	for (stack_id id = 1; matches.count && id < stacks->all.count; id++) {
		const struct site_path *caller = &sites->paths.items[stacks->all.items[id].caller];
		struct site_path *path = &sites->paths.items[id];

		if (caller->is_trimmed)
			*path = *caller;
		for (uint32_t i = path->depth - caller->depth; !path->is_trimmed && i--;)
			if (matches.items[path->sites[i]])
				*path = (struct site_path){ .sites = path->sites + i,
							    .depth = path->depth - i,
							    .is_trimmed = true };
	}
	return NULL;
}

struct perch_error *sites_add_paths(struct sites *sites, const struct stacks *stacks,
				    const regex_t *ignore_callees)
{
	const struct stack *all = stacks->all.items;

	TRY(vec_resize(&sites->paths, stacks->all.count));
	for (stack_id first = 1, end; first < stacks->all.count; first = end) {
		end = first + 1;
		while (end < stacks->all.count && all[end].caller == end - 1)
			end++;
		for (stack_id id = first; id < end && id + 2 * LOOKAHEAD < stacks->all.count;
		     id++) {
			__builtin_prefetch(&sites->paths.items[all[id + 2 * LOOKAHEAD].caller]);
			__builtin_prefetch(sites->paths.items[all[id + LOOKAHEAD].caller].sites);
		}
		TRY(add_nested_paths(sites, all, first, end));
	}
	return ignore_callees ? trim_callees(sites, stacks, ignore_callees) : NULL;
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
}
