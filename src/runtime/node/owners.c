#include "runtime/node/owners.h"

#include "base/text.h"
#include "runtime/node/strings.h"

enum {
	ROOTS_SIZE =
		16 << 10, /* the table of an isolate's roots ends within this of its register */
	LIST_LENGTH = 16,
	LIST_DATA = 24,
	SCRIPT_FUNCTIONS = 88,
	MOST_STEPS = 200000,
	MOST_NODE_SCRIPTS = 1000,
	REST_FACTOR = 20, /* walks take at most one part in this many of the time */
};

static uint64_t script_in(const struct v8_heap *heap, uint64_t list, uint64_t index)
{
	uint64_t script = v8_strong(v8_field(heap, list, LIST_DATA + index * V8_WORD));

	return v8_type(heap, script) == heap->layout->script_type ? script : 0;
}

/* 0 unless @slot holds the list of scripts, the first few of which V8 and Node keep for good. */
static uint64_t list_at(const struct v8_heap *heap, uint64_t slot)
{
	uint64_t list = memory_u64(heap->memory, slot);

	if (v8_type(heap, list) != heap->layout->weak_list_type)
		return 0;
	for (int32_t i = 0; i < MIN(v8_smi(v8_field(heap, list, LIST_LENGTH)), 16); i++)
		if (script_in(heap, list, i))
			return list;
	return 0;
}

bool v8_lacks_isolate(const struct v8_owners *owners, const struct sample *sample)
{
	const struct map_entry *entry = map_find(&owners->isolates, (uint32_t)sample->tid);

	return entry ? !entry->number : sample->tid == sample->pid;
}

struct perch_error *v8_note_isolate(struct v8_owners *owners, const struct v8_heap *heap,
				    int32_t tid, const struct unwind_state *state)
{
	struct map_entry *entry = NEED(map_entry(&owners->isolates, (uint32_t)tid));
	uint64_t root;

	if (!unwind_get(state, heap->layout->registers.root, &root) || root == entry->number)
		return NULL;
	for (uint64_t at = V8_WORD; at < ROOTS_SIZE && !owners->list_offset; at += V8_WORD)
		if (list_at(heap, root + at))
			owners->list_offset = at;
	if (list_at(heap, root + owners->list_offset)) {
		entry->number = root;
		owners->walked_at = owners->next_walk = 0;
	}
	return NULL;
}

/* The newest scripts come first, as the steps may run out. */
static struct perch_error *walk_list(struct v8_owners *owners, const struct v8_heap *heap,
				     uint64_t list, size_t *steps)
{
	for (int32_t i = v8_smi(v8_field(heap, list, LIST_LENGTH)); i > 0 && *steps < MOST_STEPS;
	     i--, ++*steps) {
		uint64_t functions = v8_field(heap, script_in(heap, list, i - 1), SCRIPT_FUNCTIONS);
		int32_t count = v8_smi(v8_field(heap, functions, heap->layout->array_length));

		for (int32_t j = 0; j < count && *steps < MOST_STEPS; j++, ++*steps) {
			uint64_t shared = v8_strong(v8_element(heap, functions, j));
			uint64_t bytecode = v8_bytecode_of(heap, shared);

			if (bytecode)
				NEED(map_entry(&owners->by_bytecode, bytecode))->number = shared;
		}
	}
	return NULL;
}

static struct perch_error *walk(struct v8_owners *owners, const struct v8_heap *heap)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	size_t steps = 0;

	map_release(&owners->by_bytecode);
	for (size_t i = owners->isolates.entries.count; i--;) {
		struct map_entry *isolate = &owners->isolates.entries.items[i];
		uint64_t list = list_at(heap, isolate->number + owners->list_offset);

		if (list)
			TRY(walk_list(owners, heap, list, &steps));
		else if (isolate->number) /* a worker has ended */
			map_remove(&owners->isolates, isolate);
	}
	owners->walked_at = heap->now;
	owners->next_walk = heap->now + REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
	return NULL;
}

static uint64_t look_up(const struct v8_owners *owners, const struct v8_heap *heap,
			uint64_t bytecode)
{
	const struct map_entry *entry = map_find(&owners->by_bytecode, bytecode);

	return entry && v8_bytecode_of(heap, entry->number) == bytecode ? entry->number : 0;
}

struct perch_error *v8_find_owner(struct v8_owners *owners, const struct v8_heap *heap,
				  uint64_t bytecode, uint64_t *shared)
{
	*shared = look_up(owners, heap, bytecode);
	if (*shared || heap->sample_time < owners->walked_at || heap->now < owners->next_walk ||
	    !owners->list_offset || v8_type(heap, bytecode) != heap->layout->bytecode_type)
		return NULL;
	TRY(walk(owners, heap));
	*shared = look_up(owners, heap, bytecode);
	return NULL;
}

/* Node's start leaves holes among the ids of its own scripts, so only later ones count. */
static bool find_first_own(struct v8_owners *owners, const struct v8_heap *heap, uint64_t list,
			   int32_t count)
{
	if (owners->first_own_id && owners->first_own < count &&
	    v8_script_id(heap, script_in(heap, list, owners->first_own)) == owners->first_own_id)
		return true;
	for (int32_t i = 0; i < MIN(count, MOST_NODE_SCRIPTS); i++) {
		uint64_t script = script_in(heap, list, i);
		char name[16] = "";

		v8_read_text(heap, v8_field(heap, script, heap->layout->script_name), name,
			     sizeof(name));
		/* A path, a URL, or a name such as [eval]. */
		if (*name == '/' || text_after(name, "file:") || *name == '[') {
			owners->first_own = i;
			owners->first_own_id = v8_script_id(heap, script);
			return true;
		}
	}
	return false;
}

/* The list is in order of ids. A dead script's entry is cleared at once, and removed later. */
static void find_dead(struct v8_owners *owners, const struct v8_heap *heap, uint64_t list)
{
	int32_t count = MIN(v8_smi(v8_field(heap, list, LIST_LENGTH)), MOST_STEPS);

	if (!find_first_own(owners, heap, list, count))
		return;

	int32_t low = owners->first_own, high = low;
	int64_t first_id = (int64_t)owners->first_own_id - low;

	while (high < count &&
	       v8_is_object(v8_strong(v8_field(heap, list, LIST_DATA + (uint64_t)high * V8_WORD))))
		high++;
	while (low < high) {
		int32_t middle = (low + high) / 2;

		if (v8_script_id(heap, script_in(heap, list, middle)) == first_id + middle)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count && !heap->memory->is_gone &&
	    (!owners->oldest_dead || first_id + low < owners->oldest_dead))
		owners->oldest_dead = (int32_t)(first_id + low);
}

bool v8_has_lost_script(struct v8_owners *owners, const struct v8_heap *heap, int32_t id)
{
	const struct map_entry *isolate = map_find(&owners->isolates, (uint32_t)heap->memory->tid);
	uint64_t check = hash_mix(heap->now, heap->memory->tid);

	if (owners->oldest_dead && owners->oldest_dead <= id)
		return true;
	if (isolate && isolate->number && owners->last_check != check) {
		owners->last_check = check;
		find_dead(owners, heap, list_at(heap, isolate->number + owners->list_offset));
	}
	return owners->oldest_dead && owners->oldest_dead <= id;
}

void v8_owners_release(struct v8_owners *owners)
{
	map_release(&owners->isolates);
	map_release(&owners->by_bytecode);
}
