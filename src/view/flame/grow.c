/* A radix sort from the root outwards: one stack at a time would miss the cache at most steps. */
#include "view/flame/grow.h"

#include "base/work.h"

enum {
	CROWNS = 8 /* however many CPUs there are, so that the tree is always the same */
};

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

struct arrival {
	stack_id stack;
	uint32_t node;
};

/* Of the trunk, or of one of the crowns that grow from it side by side. */
struct grower {
	const struct flame_expansions *expansions;
	struct flame_tree *old_tree; /* to search and add to; NULL if every node will be new */
	struct flame_tree new_nodes;
	uint32_t first_new; /* their number, as if no other crown had any */
	VEC(struct party) parties;
	uint32_t *places; /* by function; all 0 between splits */
	VEC(struct arrival) arrivals;
	size_t load;
};

struct growers {
	struct grower trunk, crowns[CROWNS];
	struct climber *climbers;
	size_t function_count;
};

static void grower_release(struct grower *grower)
{
	flame_tree_release(&grower->new_nodes);
	vec_release(&grower->parties);
	free(grower->places);
	vec_release(&grower->arrivals);
}

static void growers_release(struct growers *growers)
{
	grower_release(&growers->trunk);
	for (size_t i = 0; i < CROWNS; i++)
		grower_release(&growers->crowns[i]);
	free(growers->climbers);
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

	if (grower->old_tree)
		return flame_tree_descend(grower->old_tree, node, function);
	*node = grower->first_new + grower->new_nodes.nodes.count;
	return vec_push(&grower->new_nodes.nodes, child);
}

/* Makes a party for each function that the members of @party, who are at @node, go on to. */
static struct perch_error *split(struct grower *grower, const struct party *party, uint32_t node)
{
	size_t first = grower->parties.count, taken = 0;
	uint32_t *places = grower->places;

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

	for (uint32_t parting = 0; party.function;) {
		TRY(descend(grower, &party.node, party.function));
		for (size_t i = 0; i < party.count; i++) {
			if (i + ahead < party.count)
				__builtin_prefetch(party.members[i + ahead].frames +
						   party.members[i + ahead].frames_left);
			advance(grower->expansions, &party.members[i]);
			party.function = party.members->function;
			parting |= party.members[i].function ^ party.function;
		}
		if (parting)
			return split(grower, &party, party.node);
	}
	for (size_t i = 0; i < party.count; i++)
		TRY(vec_push(&grower->arrivals,
			     (struct arrival){ party.members[i].stack, party.node }));
	return NULL;
}

/* Hands each party of under @small climbers to the crown with the least to do. */
static struct perch_error *grow_trunk(struct growers *growers, size_t small)
{
	struct grower *trunk = &growers->trunk;

	while (trunk->parties.count) {
		struct party party = trunk->parties.items[--trunk->parties.count];
		struct grower *crown = growers->crowns;

		if (party.count >= small) {
			TRY(climb(trunk, party));
			continue;
		}
		for (size_t i = 1; i < CROWNS; i++)
			if (growers->crowns[i].load < crown->load)
				crown = &growers->crowns[i];
		crown->load += party.count;
		TRY(vec_push(&crown->parties, party));
	}
	return NULL;
}

static struct perch_error *grow_crown(void *context, size_t i)
{
	struct growers *growers = context;
	const struct grower *trunk = &growers->trunk;
	struct grower *crown = &growers->crowns[i];

	crown->expansions = trunk->expansions;
	crown->first_new = trunk->first_new + trunk->new_nodes.nodes.count;
	crown->places = NEED(calloc(growers->function_count, sizeof(*crown->places)));
	while (crown->parties.count)
		TRY(climb(crown, crown->parties.items[--crown->parties.count]));
	return NULL;
}

static struct perch_error *graft(struct flame_tree *tree, const struct grower *grower,
				 uint32_t *ends)
{
	uint32_t first = grower->first_new, shift = tree->nodes.count - first;

	vec_for_each(node, &grower->new_nodes.nodes)
		TRY(vec_push(&tree->nodes,
			     (struct flame_node){ node->parent + (node->parent < first ? 0 : shift),
						  node->function }));
	vec_for_each(arrival, &grower->arrivals)
		ends[arrival->stack] =
			arrival->node + (grower->old_tree || arrival->node < first ? 0 : shift);
	return NULL;
}

struct perch_error *flame_grow(struct flame_graph *graph, const struct stacks *stacks,
			       const struct flame_expansions *expansions, uint32_t *ends)
{
	struct flame_tree *tree = &graph->tree;
	AUTO(growers_release)
	struct growers growers = { { expansions, tree->nodes.count > 1 ? tree : NULL,
				     .first_new = 1 } };
	struct grower *trunk = &growers.trunk;
	size_t count = stacks->all.count;

	if (!count)
		return NULL;
	growers.climbers = NEED(calloc(2 * count, sizeof(*growers.climbers)));
	for (stack_id id = 0; id < count; id++) {
		const struct stack *stack = &stacks->all.items[id];

		growers.climbers[id] = (struct climber){ stack->frames, stack->depth - 1, 0,
							 stack->frames[stack->depth - 1], id };
	}
	growers.function_count = graph->functions.count;
	trunk->places = NEED(calloc(growers.function_count, sizeof(*trunk->places)));
	TRY(split(trunk, &(struct party){ 0, 0, growers.climbers, growers.climbers + count, count },
		  0));
	TRY(grow_trunk(&growers, trunk->old_tree ? 0 : count / 4));
	TRY(work_for_each(CROWNS, grow_crown, &growers));
	TRY(graft(tree, trunk, ends));
	for (size_t i = 0; i < CROWNS; i++)
		TRY(graft(tree, &growers.crowns[i], ends));
	return NULL;
}
