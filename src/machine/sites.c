#include "machine/sites.h"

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

static struct perch_error *expand_stack(struct sites *sites, const struct stack *stack,
					struct site_path *path)
{
	const struct site_range *ranges = sites->of_frame.items;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		depth += ranges[stack->frames[i]].count;
	site_id *next = NEED(arena_new(&sites->arena, site_id, depth));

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

struct perch_error *sites_add_paths(struct sites *sites, const struct stacks *stacks,
				    const regex_t *ignore_callees)
{
	AUTO(vec_release) VEC(bool) matches = {};
	bool changes_frames = false;

	for (frame_id id = 0; id < sites->of_frame.count; id++)
		changes_frames |=
			sites->of_frame.items[id].first != id || !sites->of_frame.items[id].count;
	for (size_t i = 0; ignore_callees && i < sites->all.count; i++)
		TRY(vec_push(&matches, !sites->all.items[i].frame->marks_cut &&
					       site_matches(&sites->all.items[i], ignore_callees)));
	TRY(vec_reserve(&sites->paths, stacks->all.count));
	vec_for_each(stack, &stacks->all) {
		struct site_path path = { .sites = stack->frames, .depth = stack->depth };

		if (changes_frames)
			TRY(expand_stack(sites, stack, &path));
		if (matches.count)
			trim_callees(&path, matches.items);
		TRY(vec_push(&sites->paths, path));
	}
	return NULL;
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
