#include "runtime/python/outside.h"

#include "base/search.h"
#include "capture/proc.h"
#include "runtime/python/walk.h"

enum {
	WORD = sizeof(uint64_t),
	SEARCHED_BYTES = 16 << 10, /* before an instruction, for the head of its code object */
	SEEKS_IN_A_ROUND = 16, /* each can take 100 us, and a reader that falls behind sees less */
	EVALUATOR_SLOTS = 64,
	/* A caller is believed after this many reads, if it changed in under one of so many. */
	LEAST_READS = 8,
	READS_PER_CHANGE = 200,
	MOST_LINKS = 1 << 16,
	MOST_THREADS = 1 << 14
};

/*
 * A code object, and the addresses that point to it. From 3.11 those are its bytecode's. Before,
 * functions with equal bytecode share it, so only the object's own address will do.
 */
struct code_range {
	uint64_t start, end;
	uint64_t code, id, bytecode, size;
	uint64_t since; /* the time from which it holds, if it replaced another; or 0 */
};

/* What the reads have shown of one frame's caller. */
struct python_link {
	struct python_frame caller; /* a mark if it is the evaluator's first frame */
	uint64_t since;
	uint32_t reads, changes;
	bool has_one_offset;
};

struct python_thread {
	uint32_t own_tid; /* in its namespace */
	uint64_t state, round;
};

struct python_outside {
	struct python_walk walk; /* first */
	struct runtime *runtime;
	struct python_codes *codes;
	struct perch_error *error; /* from within the walk */
	bool reads_now;
	uint64_t code_type; /* the address of PyCode_Type, once a walk has shown it */
	uint64_t seek_round, seek_count, study_round;
	VEC(struct code_range) ranges; /* in order, and apart */
	struct map links, threads;
	struct map stale_slots; /* by return address: those that are not the instruction pointer */
	struct arena link_arena, thread_arena;
	struct python_code_text text;
};

static bool python_read(struct python_walk *walk, uint64_t address, void *to, uint32_t size)
{
	struct python_outside *outside = (struct python_outside *)walk;

	return (outside->reads_now ? memory_read_now : memory_read)(&outside->runtime->memory,
								    address, to, size);
}

static bool python_knows_code(struct python_walk *walk, uint64_t id)
{
	return map_find(&((struct python_outside *)walk)->codes->by_id, id);
}

static bool python_learn_code(struct python_walk *walk)
{
	struct python_outside *outside = (struct python_outside *)walk;

	if (outside->error || !python_copy_code(walk, &outside->text))
		return false;
	outside->error = python_codes_add(outside->codes, &outside->text);
	return !outside->error;
}

struct perch_error *python_outside_new(const struct python_target *target, struct runtime *runtime,
				       struct python_codes *codes, struct python_outside **made)
{
	struct python_outside *outside = *made = NEED(calloc(1, sizeof(*outside)));

	outside->walk.target = *target;
	outside->runtime = runtime;
	outside->codes = codes;
	return NULL;
}

void python_outside_free(struct python_outside *outside)
{
	if (!outside)
		return;
	vec_release(&outside->ranges);
	map_release(&outside->stale_slots);
	map_release(&outside->links);
	map_release(&outside->threads);
	arena_release(&outside->link_arena);
	arena_release(&outside->thread_arena);
	free(outside);
}

/* Notes where the bytecode of the walk's last code object is. */
static struct perch_error *add_range(struct python_outside *outside)
{
	struct python_walk *walk = &outside->walk;
	const struct python_layout *layout = &walk->target.layout;
	uint64_t size = layout->minor < 11
				? python_word(walk, walk->bytecode - layout->bytes_head +
							    layout->object_size)
				: 2 * PYTHON_FIELD(uint64_t, walk->code_head, layout->object_size);
	uint64_t start = layout->minor < 11 ? walk->code : walk->bytecode;
	struct code_range range = { .start = start,
				    .end = start + (layout->minor < 11 ? 1 : (uint32_t)size),
				    .code = walk->code,
				    .id = walk->code_id,
				    .bytecode = walk->bytecode,
				    .size = (uint32_t)size };
	__auto_type ranges = &outside->ranges;
	size_t first = vec_count_leading(at, ranges, at->end <= range.start);
	size_t end = vec_count_leading(at, ranges, at->start < range.end);

	outside->code_type = PYTHON_FIELD(uint64_t, walk->code_head, layout->object_type);
	if (range.end <= range.start || (first < end && ranges->items[first].id == range.id))
		return NULL;
	range.since = first < end ? runtime_now(outside->runtime) : 0;
	TRY(vec_reserve(ranges, ranges->count + 1));
	memmove(ranges->items + first + 1, ranges->items + end,
		(ranges->count - end) * sizeof(range));
	ranges->items[first] = range;
	ranges->count += 1 - (end - first);
	return NULL;
}

/* Finds or adds an entry of @size bytes. A map that has grown to @most starts again. */
static struct perch_error *entry_of(struct map *map, struct arena *arena, size_t most, uint64_t key,
				    size_t size, void *pointer)
{
	if (map->entries.count == most) {
		map_release(map);
		arena_release(arena);
	}

	struct map_entry *entry = NEED(map_entry(map, key));

	*(void **)pointer = entry->pointer = entry->pointer ?: NEED(arena_alloc(arena, 1, size));
	return NULL;
}

static struct perch_error *walk_thread(struct python_outside *outside, int32_t tid,
				       struct python_thread *thread)
{
	struct python_walk *walk = &outside->walk;
	struct proc_thread status;
	bool goes_on = true;

	if (!thread->state) {
		TRY(proc_read_thread(tid, &status));
		thread->own_tid = status.own_tid;
	}
	walk->tid = thread->own_tid ?: UINT32_MAX;
	python_begin(walk, thread->state);
	for (size_t i = 0; goes_on && i < PYTHON_MOST_STEPS; i++) {
		uint64_t last_code = walk->code;

		goes_on = python_step(walk);
		TRY(TAKE(outside->error));
		if (walk->code != last_code && walk->stack.end != PYTHON_BROKEN)
			TRY(add_range(outside));
	}
	thread->state = walk->thread;
	return NULL;
}

static struct perch_error *thread_of(struct python_outside *outside, int32_t tid,
				     struct python_thread **thread)
{
	return entry_of(&outside->threads, &outside->thread_arena, MOST_THREADS, (uint32_t)tid,
			sizeof(**thread), thread);
}

struct perch_error *python_outside_read(struct python_outside *outside, int32_t tid,
					const struct python_stack **stack)
{
	struct python_thread *thread;

	*stack = &outside->walk.stack;
	TRY(thread_of(outside, tid, &thread));
	outside->reads_now = true;

	struct perch_error *error = walk_thread(outside, tid, thread);

	outside->reads_now = false;
	return error;
}

/* A frame's address tells its depth, and so the levels of a recursion apart. It may be 0. */
static uint64_t link_key(uint64_t code, uint64_t address)
{
	return hash_mix(code, address);
}

static struct perch_error *add_link(struct python_outside *outside, uint64_t key,
				    struct python_frame caller)
{
	struct python_link *link;

	TRY(entry_of(&outside->links, &outside->link_arena, MOST_LINKS, key, sizeof(*link), &link));
	if (!link->reads || link->caller.code != caller.code) {
		link->changes += link->reads != 0;
		link->since = runtime_now(outside->runtime);
		link->has_one_offset = true;
		link->caller = caller;
	}
	link->has_one_offset &= link->caller.offset == caller.offset;
	link->caller.address = caller.address;
	link->reads++;
	return NULL;
}

/* Once in a round, as reads that are closer together say nothing new. */
static struct perch_error *watch_thread(struct python_outside *outside, int32_t tid)
{
	const struct python_stack *stack = &outside->walk.stack;
	struct python_thread *thread;

	TRY(thread_of(outside, tid, &thread));
	if (thread->round == outside->runtime->memory.cache->round)
		return NULL;
	thread->round = outside->runtime->memory.cache->round;
	TRY(walk_thread(outside, tid, thread));
	for (size_t i = 0; stack->end != PYTHON_BROKEN && i + 1 < stack->count; i++) {
		const struct python_frame *frame = &stack->frames[i];

		if (!frame->code || outside->walk.target.layout.minor < 11)
			continue;
		TRY(add_link(outside, link_key(frame->code, frame->address), frame[1]));
		TRY(add_link(outside, link_key(frame->code, 0), frame[1]));
	}
	return NULL;
}

static struct perch_error *try_code(struct python_outside *outside, uint64_t code)
{
	struct python_walk *walk = &outside->walk;

	if (python_word(walk, code + walk->target.layout.object_type) != outside->code_type ||
	    !python_identify_code(walk, code))
		return NULL;
	if (!python_knows_code(walk, walk->code_id) && !python_learn_code(walk))
		return TAKE(outside->error);
	return add_range(outside);
}

/* What one call of the evaluator held at the sample. */
struct evaluator_words {
	uint64_t all[CFI_COLUMNS + EVALUATOR_SLOTS]; /* its registers, and then its stack frame */
	size_t register_count, count;
	size_t pointer_count; /* of those that may be its instruction pointer */
};

static void gather_words(const struct mixed_stack *mixed, uint32_t position, bool with_slots,
			 struct evaluator_words *words)
{
	struct unwind_state state = *mixed->native.items[position].state;
	const struct arch_unwinding *arch = &state.arch->unwind;
	uint64_t at = state.registers[arch->sp];
	uint64_t end = position + 1 < mixed->native.count
			       ? mixed->native.items[position + 1].state->registers[arch->sp]
			       : at;

	words->count = 0;
	for (unsigned column = 0; column < CFI_COLUMNS; column++)
		if (arch->preserved >> column & 1)
			words->count += unwind_get(&state, column, &words->all[words->count]);
	words->pointer_count = words->register_count = words->count;
	for (; with_slots && at < end && words->count < COUNT_OF(words->all); at += WORD)
		words->count += unwind_read(&state, at, WORD, &words->all[words->count]);
}

/* From 3.11, a code object's head comes before its bytecode. */
static struct perch_error *seek_code(struct python_outside *outside,
				     const struct evaluator_words *words)
{
	const struct python_layout *layout = &outside->walk.target.layout;
	uint64_t round = outside->runtime->memory.cache->round;

	outside->seek_count = outside->seek_round == round ? outside->seek_count + 1 : 0;
	outside->seek_round = round;
	if (!outside->code_type || outside->seek_count >= SEEKS_IN_A_ROUND)
		return NULL;
	for (size_t i = 0; i < words->count; i++) {
		uint64_t at = words->all[i] / WORD * WORD, type;

		while (layout->minor >= 11 && words->all[i] - at < SEARCHED_BYTES &&
		       memory_read(&outside->runtime->memory, at + layout->object_type, &type,
				   WORD) &&
		       type != outside->code_type)
			at -= WORD;
		TRY(try_code(outside, at));
	}
	return NULL;
}

/* A register points to the next instruction, which may be past the last. 0 if none is in @range. */
static uint64_t next_instruction(const struct evaluator_words *words,
				 const struct code_range *range)
{
	uint64_t next = 0;

	for (size_t i = 0; i < words->pointer_count; i++)
		if (words->all[i] - range->bytecode <= range->size)
			next = MAX(next, words->all[i]);
	return next;
}

static const struct code_range *range_of(const struct python_outside *outside, uint64_t address)
{
	size_t index = vec_count_leading(at, &outside->ranges, at->end < address);

	return index < outside->ranges.count && outside->ranges.items[index].start <= address
		       ? &outside->ranges.items[index]
		       : NULL;
}

static bool is_still_there(struct python_outside *outside, const struct code_range *range)
{
	return python_identify_code(&outside->walk, range->code)
		       ? outside->walk.code_id == range->id
		       : outside->runtime->memory.is_gone;
}

/* The one code object that the evaluator was running; otherwise a frame with no code. */
static struct python_frame find_running(struct python_outside *outside,
					const struct evaluator_words *words, uint64_t time)
{
	const struct code_range *found = NULL;

	for (size_t i = 0; i < words->count; i++) {
		const struct code_range *range = range_of(outside, words->all[i]);

		if (!range || !next_instruction(words, range) || !is_still_there(outside, range))
			continue;
		if (found && found->id != range->id)
			return (struct python_frame){};
		found = range;
	}
	if (!found || found->since > time)
		return (struct python_frame){};

	uint32_t offset = next_instruction(words, found) - found->bytecode;

	return (struct python_frame){ .code = found->id,
				      .offset = offset ? offset - 2 : PYTHON_NO_OFFSET };
}

static const struct python_link *sure_link(const struct python_outside *outside, uint64_t code,
					   uint64_t address, uint64_t time)
{
	const struct python_link *link = map_pointer(&outside->links, link_key(code, address));

	return link && link->reads >= LEAST_READS && link->since <= time &&
			       link->changes <= link->reads / READS_PER_CHANGE
		       ? link
		       : NULL;
}

/* Goes outward while each frame has been seen with one caller only. */
static void add_callers(struct python_outside *outside, struct python_frame frame, uint64_t time)
{
	struct python_walk *walk = &outside->walk;

	while (python_add(walk, frame.code, frame.address, frame.offset)) {
		const struct python_link *link =
			sure_link(outside, frame.code, frame.address, time);
		bool is_placed = link && frame.address;

		link = link ?: sure_link(outside, frame.code, 0, time);
		if (walk->target.layout.minor < 11 || (link && !link->caller.code))
			walk->stack.end = PYTHON_WHOLE;
		if (!link || !link->caller.code || (!is_placed && link->caller.code == frame.code))
			return;
		frame = link->caller;
		frame.address = is_placed ? frame.address : 0;
		frame.offset = link->has_one_offset ? frame.offset : PYTHON_NO_OFFSET;
	}
}

/*
 * Around some calls the instruction pointer is on the stack, among words that are left from earlier
 * functions. When only one function is there, that shows which slots to ignore for this call.
 */
static struct perch_error *find_spilled(struct python_outside *outside,
					const struct mixed_stack *mixed, uint32_t position,
					struct evaluator_words *words, struct python_frame *frame)
{
	struct map_entry *stale =
		NEED(map_entry(&outside->stale_slots, mixed->native.items[position].pc));
	uint64_t round = outside->runtime->memory.cache->round;
	struct evaluator_words kept;

	if (!stale->number && outside->study_round == round)
		return NULL;
	gather_words(mixed, position, true, words);
	words->pointer_count = words->count;
	/* A function that is alone proves nothing until all the others have been sought. */
	if (!stale->number) {
		outside->study_round = round;
		outside->seek_count = 0;
		TRY(seek_code(outside, words));
	}
	kept = *words;
	uint64_t *slots = kept.all + kept.register_count;
	size_t count = MIN(kept.count - kept.register_count, EVALUATOR_SLOTS);

	for (size_t i = 0; i < count; i++)
		slots[i] = stale->number >> i & 1 ? 0 : slots[i];
	*frame = find_running(outside, &kept, mixed->record->sample.time);
	if (!frame->code)
		return stale->number ? seek_code(outside, &kept) : NULL;
	for (size_t i = 0; i < count; i++)
		stale->number |= (uint64_t)!range_of(outside, slots[i]) << i;
	/* With several left, none is known to be of the present instruction. */
	if (__builtin_popcountll(stale->number) + 1U < count)
		frame->offset = PYTHON_NO_OFFSET;
	return NULL;
}

struct perch_error *python_outside_prove(struct python_outside *outside,
					 const struct mixed_stack *mixed, uint32_t position,
					 const struct python_stack **stack)
{
	const struct sample *sample = &mixed->record->sample;
	struct evaluator_words words;

	gather_words(mixed, position, outside->walk.target.layout.minor < 11, &words);
	TRY(watch_thread(outside, sample->tid));

	struct python_frame frame = find_running(outside, &words, sample->time);

	if (!frame.code) {
		TRY(seek_code(outside, &words));
		frame = find_running(outside, &words, sample->time);
	}
	if (!frame.code && position && outside->walk.target.layout.minor >= 11)
		TRY(find_spilled(outside, mixed, position, &words, &frame));
	for (size_t i = 0; i < words.pointer_count; i++)
		if (words.all[i] && map_find(&outside->links, link_key(frame.code, words.all[i])))
			frame.address = words.all[i];
	*stack = &outside->walk.stack;
	outside->walk.stack.count = 0;
	outside->walk.stack.end = PYTHON_BROKEN;
	if (frame.code)
		add_callers(outside, frame, sample->time);
	return NULL;
}
