#include "machine/sites.h"

/* The sites that stand for one frame in a path. */
struct expansion {
	site_id first;
	uint32_t count;
};

struct sites_builder {
	struct sites *sites;
	const struct sites_options *options;
	VEC(struct expansion) expansions; /* by frame */
	VEC(bool) hides_callees;	  /* by site */
	bool changes_frames;
};

static void builder_release(struct sites_builder *builder)
{
	vec_release(&builder->expansions);
	vec_release(&builder->hides_callees);
}

bool site_matches(const struct site *site, const regex_t *pattern)
{
	const char *name = site_function(site);

	return name && regexec(pattern, name, 0, NULL, 0) == 0;
}

static struct perch_error *expand_frame(struct sites_builder *builder, frame_id id)
{
	struct sites *sites = builder->sites;
	const struct frame *frame = sites->all.items[id].frame;
	struct expansion expansion = { id, frame->symbol || !builder->options->without_nameless };

	if (builder->options->with_inlines && frame->source.count > 1 && expansion.count) {
		expansion.first = sites->all.count;
		for (size_t i = 0; i < frame->source.count; i++) {
			struct site site = { .frame = frame,
					     .place = &frame->source.items[i],
					     .is_inlined = i + 1 < frame->source.count };

			if (!site.is_inlined || site.place->function)
				TRY(vec_push(&sites->all, site));
		}
		expansion.count = sites->all.count - expansion.first;
	}
	builder->changes_frames |= expansion.first != id || !expansion.count;
	return vec_push(&builder->expansions, expansion);
}

static struct perch_error *expand_stack(struct sites_builder *builder, const struct stack *stack,
					struct site_path *path)
{
	const struct expansion *expansions = builder->expansions.items;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		depth += expansions[stack->frames[i]].count;
	site_id *next = NEED(arena_new(&builder->sites->arena, site_id, depth));

	*path = (struct site_path){ .sites = next, .depth = depth };
	for (size_t i = 0; i < stack->depth; i++)
		for (size_t k = 0; k < expansions[stack->frames[i]].count; k++)
			*next++ = expansions[stack->frames[i]].first + k;
	return NULL;
}

static void trim_callees(const struct sites_builder *builder, struct site_path *path)
{
	for (uint32_t i = path->depth; i--;) {
		if (builder->hides_callees.items[path->sites[i]]) {
			*path = (struct site_path){ .sites = path->sites + i,
						    .depth = path->depth - i,
						    .is_trimmed = true };
			return;
		}
	}
}

struct perch_error *sites_build(struct sites *sites, const struct sites_options *options,
				const struct machine *machine, const struct stacks *stacks)
{
	AUTO(builder_release) struct sites_builder builder = { .sites = sites, .options = options };
	size_t frame_count = machine_frame_count(machine);

	TRY(vec_reserve(&sites->all, frame_count));
	for (frame_id id = 0; id < frame_count; id++) {
		const struct frame *frame = machine_frame(machine, id);

		TRY(vec_push(&sites->all,
			     (struct site){ .frame = frame,
					    .place = frame->source.count ? frame->source.items
									 : NULL }));
	}
	if (!stacks->all.count)
		return NULL;
	for (frame_id id = 0; id < frame_count; id++)
		TRY(expand_frame(&builder, id));
	for (size_t i = 0; options->ignore_callees && i < sites->all.count; i++)
		TRY(vec_push(&builder.hides_callees,
			     site_matches(&sites->all.items[i], options->ignore_callees)));
	TRY(vec_reserve(&sites->paths, stacks->all.count));
	vec_for_each(stack, &stacks->all) {
		struct site_path path = { .sites = stack->frames, .depth = stack->depth };

		if (builder.changes_frames)
			TRY(expand_stack(&builder, stack, &path));
		if (builder.hides_callees.count)
			trim_callees(&builder, &path);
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
	vec_release(&sites->paths);
	arena_release(&sites->arena);
}
