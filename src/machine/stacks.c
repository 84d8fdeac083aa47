#include "machine/stacks.h"

/*
 * Each half is the sum of the frames times random factors. That is a universal hash, and the
 * caller's follows from it by a subtraction.
 */
struct stack_hash {
	uint64_t key, check;
};

/* A search for the outer @depth frames of a list. */
struct stack_search {
	const frame_id *end; /* of the list, one past the root */
	size_t depth;
	struct stack_hash hash;
};

static uint64_t scramble(uint64_t number)
{
	return hash_mix(hash_mix(hash_mix(UINT64_MAX, number), 1), 2);
}

static struct perch_error *add_factors(struct stacks *stacks, size_t depth)
{
	for (size_t i = stacks->factors.count; i < depth; i++)
		TRY(vec_push(&stacks->factors,
			     (struct stack_hash){ scramble(2 * i), scramble(2 * i + 1) }));
	return NULL;
}

static inline void add_term(const struct stacks *stacks, struct stack_hash *hash, size_t level,
			    frame_id frame, int64_t sign)
{
	uint64_t value = (frame + 1ULL) * sign;

	hash->key += value * stacks->factors.items[level].key;
	hash->check += value * stacks->factors.items[level].check;
}

static inline void go_to_callee(const struct stacks *stacks, struct stack_search *search)
{
	add_term(stacks, &search->hash, search->depth, *(search->end - 1 - search->depth), 1);
	search->depth++;
}

static inline void go_to_caller(const struct stacks *stacks, struct stack_search *search)
{
	search->depth--;
	add_term(stacks, &search->hash, search->depth, *(search->end - 1 - search->depth), -1);
}

/* The high bits of a product are the well mixed ones. */
static uint64_t index_hash(const struct stack_search *search)
{
	return search->hash.key >> 32;
}

/* 0 if it is new. */
static inline stack_id find(const struct stacks *stacks, const struct stack_search *search)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(search));

	for (stack_id id; hash_search_next(&slots, &id);)
		if (stacks->all.items[id].check == search->hash.check)
			return id;
	return 0;
}

/* What find() will most likely give, from the index alone. Starts to fetch it. */
static inline stack_id guess(const struct stacks *stacks, const struct stack_search *search)
{
	struct hash_search slots = hash_search_start(&stacks->index, index_hash(search));
	stack_id id = 0;

	if (hash_search_next(&slots, &id))
		__builtin_prefetch(&stacks->all.items[id]);
	return id;
}

/* Adds the stack that @search has found to be new. *@id is its caller's, and becomes its own. */
static inline struct perch_error *add_callee(struct stacks *stacks,
					     const struct stack_search *search, frame_id frame,
					     stack_id *id)
{
	TRY(vec_push(&stacks->all,
		     (struct stack){ .caller = *id, .frame = frame, .check = search->hash.check }));
	*id = stacks->all.count - 1;
	return hash_index_add(&stacks->index, index_hash(search), *id);
}

/* Goes out to the first caller that is known, and adds the stacks on the way back in. */
static struct perch_error *intern(struct stacks *stacks, struct stack_search search, stack_id *id)
{
	size_t depth = search.depth;

	while (!(*id = find(stacks, &search)) && search.depth)
		go_to_caller(stacks, &search);
	while (search.depth < depth) {
		go_to_callee(stacks, &search);
		TRY(add_callee(stacks, &search, *(search.end - search.depth), id));
	}
	return NULL;
}

/*
 * Goes where intern() will, for all the searches in step, so that their cache misses overlap. Sets
 * @guesses to the stack that the index has for each whole list, or to 0.
 */
static void look_ahead(const struct stacks *stacks, const struct stack_search *searches,
		       size_t count, stack_id *guesses)
{
	struct stack_search misses[BATCH_LIMIT];
	size_t miss_count = 0;

	for (size_t i = 0; i < count; i++)
		if (!(guesses[i] = guess(stacks, &searches[i])))
			misses[miss_count++] = searches[i];
	while (miss_count) {
		size_t kept = 0;

		for (size_t i = 0; i < miss_count; i++) {
			if (misses[i].depth < 2)
				continue;
			go_to_caller(stacks, &misses[i]);
			hash_index_prefetch(&stacks->index, index_hash(&misses[i]));
		}
		for (size_t i = 0; i < miss_count; i++)
			if (misses[i].depth >= 2 && !guess(stacks, &misses[i]))
				misses[kept++] = misses[i];
		miss_count = kept;
	}
}

static inline struct stack_hash hash_of(const struct stacks *stacks, struct frame_list list)
{
	struct stack_hash hash = {};

	for (size_t level = 0; level < list.depth; level++)
		add_term(stacks, &hash, level, list.frames[list.depth - 1 - level], 1);
	return hash;
}

struct perch_error *stacks_intern(struct stacks *stacks, const struct frame_list *lists,
				  size_t count, stack_id *ids)
{
	struct stack_search searches[BATCH_LIMIT];

	if (!stacks->all.count)
		TRY(vec_resize(&stacks->all, 1));
	for (size_t i = 0; i < count; i++) {
		if (unlikely(lists[i].depth > stacks->factors.count))
			TRY(add_factors(stacks, lists[i].depth));
		searches[i].end = lists[i].depth ? lists[i].frames + lists[i].depth : NULL;
		searches[i].depth = lists[i].depth;
		searches[i].hash = hash_of(stacks, lists[i]);
		hash_index_prefetch(&stacks->index, index_hash(&searches[i]));
	}
	look_ahead(stacks, searches, count, ids);
	for (size_t i = 0; i < count; i++)
		if (stacks->all.items[ids[i]].check != searches[i].hash.check)
			TRY(intern(stacks, searches[i], &ids[i]));
	return NULL;
}

struct perch_error *stacks_import(struct stacks *stacks, const struct stacks *from, stack_id *ids)
{
	AUTO(vec_release) VEC(struct stack_search) searches = {};

	if (!from->all.count)
		return NULL;
	TRY(vec_resize(&stacks->all, MAX(stacks->all.count, 1)));
	TRY(add_factors(stacks, from->factors.count));
	TRY(vec_resize(&searches, from->all.count));
	for (stack_id id = from->all.count; --id;)
		ids[from->all.items[id].caller] |= ids[id];
	ids[0] = 0;
	for (stack_id id = 1; id < from->all.count; id++) {
		const struct stack *stack = &from->all.items[id];
		struct stack_search *search = &searches.items[id];

		if (!ids[id])
			continue;
		*search = searches.items[stack->caller];
		add_term(stacks, &search->hash, search->depth++, stack->frame, 1);
		if ((ids[id] = find(stacks, search)))
			continue;
		ids[id] = ids[stack->caller];
		TRY(add_callee(stacks, search, stack->frame, &ids[id]));
	}
	return NULL;
}

struct perch_error *stacks_import_all(struct stacks *stacks, const struct stacks *from,
				      stack_id **ids)
{
	*ids = NEED(calloc(from->all.count + 1, sizeof(**ids)));
	for (stack_id id = 0; id < from->all.count; id++)
		(*ids)[id] = id;
	return stacks_import(stacks, from, *ids);
}

void stacks_seal(struct stacks *stacks)
{
	hash_index_release(&stacks->index);
}

void stacks_release(struct stacks *stacks)
{
	vec_release(&stacks->all);
	hash_index_release(&stacks->index);
	vec_release(&stacks->factors);
}
