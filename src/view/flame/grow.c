/* A radix sort from the root outwards: one stack at a time would miss the cache at most steps. */
#include "view/flame/grow.h"

/* A stack on its way out from the root. */
struct climber {
	const frame_id *frames;
	uint32_t frames_left, step; /* in the expansions */
	uint32_t function;	    /* the next; 0 at the stack's end */
	stack_id stack;
};

/* The climbers that go on from one node to the same function. */
struct party {
	uint32_t node, function;
	struct climber *members, *spare; /* as much room again, to sort into */
	size_t count;
};

struct grower {
	struct flame_tree *tree;
	const struct flame_expansions *expansions;
	uint32_t *ends;
	bool is_first; /* so no node can be there yet */
	struct climber *climbers;
	VEC(struct party) parties;
	VEC(uint32_t) places; /* by function; all 0 between splits */
};

static void grower_release(struct grower *grower)
{
	free(grower->climbers);
	vec_release(&grower->parties);
	vec_release(&grower->places);
}

static inline void advance(const struct flame_expansions *expansions, struct climber *climber)
{
	if (!expansions->functions.items[climber->step] && climber->frames_left)
		climber->step = expansions->starts.items[climber->frames[--climber->frames_left]];
	climber->function = expansions->functions.items[climber->step++];
}

static inline struct perch_error *descend(struct grower *grower, uint32_t *node, uint32_t function)
{
	struct flame_node child = { *node, function };

	if (!grower->is_first)
		return flame_tree_descend(grower->tree, node, function);
	*node = grower->tree->nodes.count;
	return vec_push(&grower->tree->nodes, child);
}

/* Makes a party for each function that the members of @party, who are at @node, go on to. */
static struct perch_error *split(struct grower *grower, const struct party *party, uint32_t node)
{
	size_t first = grower->parties.count, taken = 0;
	uint32_t *places = grower->places.items;

	for (size_t i = 0; i < party->count; i++)
		if (!places[party->members[i].function]++)
			TRY(vec_push(&grower->parties,
				     (struct party){ node, party->members[i].function }));

	struct party *start = &grower->parties.items[first];
	struct party *end = grower->parties.items + grower->parties.count;

	for (struct party *part = start; part < end; taken += part++->count) {
		part->members = party->spare + taken;
		part->spare = party->members + taken;
		part->count = places[part->function];
		places[part->function] = taken;
	}
	for (size_t i = 0; i < party->count; i++)
		party->spare[places[party->members[i].function]++] = party->members[i];
	for (struct party *part = start; part < end; part++)
		places[part->function] = 0;
	return NULL;
}

/* For as long as it keeps together. */
static struct perch_error *climb(struct grower *grower, struct party party)
{
	const size_t ahead = 16;

	for (uint32_t parting = 0; party.function; party.function = party.members->function) {
		TRY(descend(grower, &party.node, party.function));
		for (size_t i = 0; i < party.count; i++) {
			if (i + ahead < party.count)
				__builtin_prefetch(party.members[i + ahead].frames +
						   party.members[i + ahead].frames_left);
			advance(grower->expansions, &party.members[i]);
			parting |= party.members[i].function ^ party.members->function;
		}
		if (parting)
			return split(grower, &party, party.node);
	}
	for (size_t i = 0; i < party.count; i++)
		grower->ends[party.members[i].stack] = party.node;
	return NULL;
}

struct perch_error *flame_grow(struct flame_graph *graph, const struct stacks *stacks,
			       const struct flame_expansions *expansions, uint32_t *ends)
{
	AUTO(grower_release)
	struct grower grower = { &graph->tree, expansions,
				 .is_first = graph->tree.nodes.count == 1 };
	size_t count = stacks->all.count;

	if (!count)
		return NULL;
	grower.ends = ends;
	grower.climbers = NEED(calloc(2 * count, sizeof(*grower.climbers)));
	for (stack_id id = 0; id < count; id++) {
		const struct stack *stack = &stacks->all.items[id];

		grower.climbers[id] = (struct climber){ stack->frames, stack->depth - 1, 0,
							stack->frames[stack->depth - 1], id };
	}
	TRY(vec_resize(&grower.places, graph->functions.count));
	TRY(split(&grower, &(struct party){ 0, 0, grower.climbers, grower.climbers + count, count },
		  0));
	while (grower.parties.count)
		TRY(climb(&grower, grower.parties.items[--grower.parties.count]));
	return NULL;
}
