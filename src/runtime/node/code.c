#include "runtime/node/code.h"

#include "runtime/node/leaf.h"

/*
 * Code gives way to other code only once a full collection has found it dead. A sighting never
 * speaks for longer than this before or after it, unless the frame bears it out.
 */
#define SIGHTING_REACH_NS (200 * NS_PER_MS)
/* A file's code is replaced far less often than what eval() makes. */
#define FILE_REACH_NS (5 * NS_PER_SEC)

enum {
	CODE_ALIGNMENT = 32,
	LARGEST_CODE = 1 << 20,
	MOST_INLININGS = 4096,
	INLINING_SIZE = 16,
};

static struct v8_sighting sighting_now(const struct v8_codes *codes, uint64_t identity)
{
	return (struct v8_sighting){ .identity = identity,
				     .first = runtime_now(codes->heap.runtime),
				     .last = codes->heap.now,
				     .round = codes->heap.memory->cache->round,
				     .is_there = true };
}

/* Not if it has been seen since the sample. */
static bool needs_check(const struct v8_codes *codes, const struct v8_sighting *seen)
{
	return seen->round != codes->heap.memory->cache->round && seen->is_there &&
	       codes->heap.sample_time >= seen->last;
}

static void note_check(const struct v8_codes *codes, struct v8_sighting *seen, bool is_there)
{
	seen->round = codes->heap.memory->cache->round;
	seen->is_there = is_there;
	if (is_there)
		seen->last = codes->heap.now;
}

static bool is_proved(const struct v8_codes *codes, const struct v8_sighting *seen)
{
	return seen->first <= codes->heap.sample_time && codes->heap.sample_time <= seen->last;
}

/*
 * Whether @function may have come after one that the sample ran. A frame cannot tell: a program
 * that makes and drops scripts puts their closures at the same addresses too. Only a module is
 * given the benefit of the doubt, as it is loaded once and kept.
 */
static bool may_be_successor(struct v8_codes *codes, const struct v8_function *function)
{
	return function && codes->heap.sample_time < function->script->read_at &&
	       (!function->script->is_module || codes->reuses_addresses ||
		v8_has_lost_script(&codes->owners, &codes->heap, function->script->id));
}

/* For what has gone by now, perhaps with its process. @function may be NULL. */
static bool was_there(struct v8_codes *codes, const struct v8_sighting *seen,
		      const struct v8_function *function, const struct v8_slots *slots)
{
	bool is_same = slots->closure && slots->closure == seen->closure;

	if (codes->heap.sample_time <= seen->last)
		return is_proved(codes, seen) ||
		       (!may_be_successor(codes, function) &&
			(is_same || (!codes->reuses_addresses &&
				     codes->heap.sample_time + FILE_REACH_NS > seen->first)));
	if (function && (!function->script->is_module ||
			 v8_has_lost_script(&codes->owners, &codes->heap, function->script->id)))
		return false;
	if (codes->heap.sample_time >= seen->last + SIGHTING_REACH_NS)
		return is_same && codes->heap.memory->is_gone;
	return is_same || !codes->reuses_addresses;
}

static void note_successor(struct v8_codes *codes, const struct v8_function *past,
			   const struct v8_function *present)
{
	codes->reuses_addresses |= past && present && past->script->id != present->script->id;
}

/* A young closure may have moved, but its feedback vector is old. It has none in its first calls.
 */
static uint64_t owner_in_frame(const struct v8_heap *heap, const struct v8_slots *slots)
{
	uint64_t candidates[] = {
		v8_field(heap, slots->closure, heap->layout->closure_shared),
		v8_field(heap, slots->feedback, V8_FEEDBACK_SHARED),
		v8_field(heap, slots->bytecode_offset, V8_FEEDBACK_SHARED), /* Node 20's baseline */
	};

	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (v8_bytecode_of(heap, candidates[i]) == slots->bytecode)
			return candidates[i];
	return 0;
}

/* *@made stays as it is if this fails. */
static struct perch_error *read_bytecode(struct v8_codes *codes, const struct v8_slots *slots,
					 struct v8_bytecode **made)
{
	struct v8_heap *heap = &codes->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t address = slots->bytecode;
	struct v8_bytecode read = { .shared = owner_in_frame(heap, slots) };

	if (!read.shared)
		TRY(v8_find_owner(&codes->owners, heap, address, &read.shared));
	TRY(v8_read_function(heap, read.shared, &read.function));
	if (!read.function)
		return NULL;
	read.seen = sighting_now(codes, v8_identity_of(heap, read.shared));
	TRY(v8_copy(heap, address - 1 + layout->bytecode_data,
		    v8_smi(v8_field(heap, address, layout->array_length)), &read.bytes));
	*made = NEED(arena_copy(&heap->arena, &read, sizeof(read)));
	NEED(map_entry(&codes->bytecodes, address))->pointer = *made;
	return NULL;
}

/* A dead function points at its bytecode's address until it is swept, so the frame has a say. */
static bool has_bytecode(const struct v8_heap *heap, const struct v8_bytecode *known,
			 const struct v8_slots *slots)
{
	return v8_bytecode_of(heap, known->shared) == slots->bytecode &&
	       v8_identity_of(heap, known->shared) == known->seen.identity &&
	       (owner_in_frame(heap, slots) ?: known->shared) == known->shared;
}

/* For a sample from before @bytecode was first read. */
static bool was_there_already(struct v8_codes *codes, struct v8_bytecode *bytecode,
			      const struct v8_slots *slots)
{
	struct v8_sighting *seen = &bytecode->seen;
	uint64_t reach = bytecode->function->script->is_eval ? SIGHTING_REACH_NS : FILE_REACH_NS;

	if (may_be_successor(codes, bytecode->function))
		return false;
	seen->is_borne_out =
		seen->is_borne_out || owner_in_frame(&codes->heap, slots) == bytecode->shared;
	return seen->is_borne_out || (!codes->reuses_addresses && !bytecode->past &&
				      codes->heap.sample_time + reach > seen->first);
}

struct perch_error *v8_find_bytecode(struct v8_codes *codes, const struct v8_slots *slots,
				     const struct v8_bytecode **found)
{
	struct v8_bytecode *present = map_pointer(&codes->bytecodes, slots->bytecode);
	struct v8_bytecode *past = present ? present->past : NULL;

	*found = NULL;
	if (!v8_is_object(slots->bytecode))
		return NULL;
	if (present && needs_check(codes, &present->seen))
		note_check(codes, &present->seen, has_bytecode(&codes->heap, present, slots));
	if (!present || !present->seen.is_there) {
		past = TAKE(present);
		TRY(read_bytecode(codes, slots, &present));
		if (present && past) {
			present->past = past;
			note_successor(codes, past->function, present->function);
		}
	}
	if (present && codes->heap.sample_time < present->seen.first &&
	    !was_there_already(codes, present, slots))
		present = NULL;
	if (!present && past && was_there(codes, &past->seen, past->function, slots))
		present = past;
	if (present)
		present->seen.closure = slots->closure;
	*found = present;
	return NULL;
}

/* The Code whose instructions begin at @start, or 0. They follow a header that points at it. */
static uint64_t code_at(const struct v8_heap *heap, uint64_t start)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t stream = start - layout->stream_header + 1;
	uint64_t code = v8_field(heap, stream, V8_STREAM_CODE);

	return v8_is_object(code) && v8_type(heap, stream) == layout->stream_type &&
			       v8_field(heap, code, V8_CODE_START) == start &&
			       v8_type(heap, code) == layout->code_type
		       ? code
		       : 0;
}

static uint32_t size_of(const struct v8_heap *heap, uint64_t code)
{
	return memory_u32(heap->memory, code - 1 + heap->layout->release.code_size);
}

/* Maglev's follows that of baseline code, and TurboFan's is the last. */
static int32_t kind_of(const struct v8_heap *heap, uint64_t code)
{
	return memory_u8(heap->memory, code - 1 + heap->layout->release.code_flags) &
	       heap->layout->kind_mask;
}

static enum v8_tier tier_of(const struct v8_heap *heap, uint64_t code)
{
	const struct v8_layout *layout = heap->layout;
	int32_t kind = kind_of(heap, code);

	return kind > layout->baseline_kind	     ? V8_OPTIMIZED
	       : kind == layout->baseline_kind	     ? V8_BASELINE
	       : kind == layout->release.regexp_kind ? V8_REGEXP
						     : V8_STUB;
}

/* Each optimization has a number of its own. */
static uint64_t identity_of(const struct v8_heap *heap, uint64_t code)
{
	uint64_t data = v8_field(heap, code, heap->layout->release.code_data);
	enum v8_tier tier = tier_of(heap, code);

	return hash_mix(hash_mix(tier, size_of(heap, code)),
			tier == V8_OPTIMIZED ? v8_element(heap, data, heap->layout->deopt_id)
					     : data);
}

static struct perch_error *read_inlinings(struct v8_heap *heap, uint64_t data, struct v8_code *code)
{
	uint64_t literals = v8_element(heap, data, heap->layout->deopt_literals);
	struct span table;

	TRY(v8_copy_array(heap, v8_element(heap, data, heap->layout->deopt_inlinings), &table));
	if (!table.data)
		return NULL;
	code->inlining_count = MIN(table.size / INLINING_SIZE, MOST_INLININGS);
	code->inlinings =
		NEED(arena_new(&heap->arena, struct v8_inlining, code->inlining_count + 1));
	for (size_t i = 0; i < code->inlining_count; i++) {
		struct cursor c = cursor_at(table, i * INLINING_SIZE, false);
		struct v8_inlining *inlining = &code->inlinings[i];

		inlining->position = cursor_u64(&c);

		int32_t literal = inlining->literal = (int32_t)cursor_u32(&c);

		inlining->callee = code->function;
		if (literal >= 0)
			TRY(v8_read_function(heap, v8_strong(v8_element(heap, literals, literal)),
					     &inlining->callee));
	}
	return NULL;
}

/* @data is what the deoptimizer would need. */
static struct perch_error *read_optimized(struct v8_heap *heap, uint64_t data, struct v8_code *code)
{
	const struct v8_layout *layout = heap->layout;

	code->shared = v8_element(heap, data, layout->deopt_shared);
	if (v8_type(heap, code->shared) != layout->shared_type)
		code->shared = v8_field(heap, code->shared, V8_WRAPPER_SHARED);
	code->exits = v8_smi(v8_element(heap, data, layout->deopt_inlinings + 1));
	TRY(v8_read_function(heap, code->shared, &code->function));
	return code->function ? read_inlinings(heap, data, code) : NULL;
}

static struct perch_error *read_code(struct v8_codes *codes, uint64_t start, uint64_t address,
				     struct v8_code **made)
{
	struct v8_heap *heap = &codes->heap;
	const struct v8_release *release = &heap->layout->release;
	uint64_t data = v8_field(heap, address, release->code_data);
	struct v8_code code = { .seen = sighting_now(codes, identity_of(heap, address)),
				.tier = tier_of(heap, address),
				.start = start };

	if (code.tier == V8_OPTIMIZED) {
		TRY(read_optimized(heap, data, &code));
		if (!code.function)
			return NULL;
	} else if (code.tier == V8_BASELINE) {
		code.bytecode = v8_type(heap, data) == heap->layout->interpreter_data_type
					? v8_field(heap, data, V8_INTERPRETER_DATA_BYTECODE)
					: data;
	}
	TRY(v8_copy(heap, start, size_of(heap, address), &code.text));
	TRY(v8_copy_array(heap, v8_field(heap, address, release->code_positions), &code.positions));

	bool is_read = code.tier != V8_OPTIMIZED || (code.positions.data && code.inlinings);

	if (is_read && release->node == 24 &&
	    kind_of(heap, address) == heap->layout->baseline_kind + 1)
		TRY(v8_maglev_read(heap, start + code.text.size, data, &code.maglev, &is_read));
	if (!is_read || !code.text.data)
		return NULL;
	*made = NEED(arena_copy(&heap->arena, &code, sizeof(code)));
	NEED(map_entry(&codes->by_start, start))->pointer = *made;
	return NULL;
}

static bool is_there(const struct v8_codes *codes, struct v8_code *code)
{
	if (needs_check(codes, &code->seen)) {
		uint64_t address = code_at(&codes->heap, code->start);

		note_check(codes, &code->seen,
			   address && identity_of(&codes->heap, address) == code->seen.identity);
	}
	return code->seen.is_there;
}

/* Goes back from @pc to a header. Finds the code that is there now, and any that was before. */
static struct perch_error *search(struct v8_codes *codes, uint64_t pc, struct v8_code **present,
				  struct v8_code **past)
{
	const struct map_entry *barren = map_find(&codes->barren_pages, pc / CACHED_PAGE_SIZE);

	if (barren && codes->heap.now < barren->number)
		return NULL;
	for (uint64_t start = pc - pc % CODE_ALIGNMENT; pc - start < LARGEST_CODE;
	     start -= CODE_ALIGNMENT) {
		struct v8_code *known = map_pointer(&codes->by_start, start);

		if (known && pc - start < known->text.size) {
			if (is_there(codes, known)) {
				*present = known;
				return NULL;
			}
			if (!*past || (*past)->seen.last < known->seen.last)
				*past = known;
		}

		uint64_t address = code_at(&codes->heap, start);

		if (address)
			return pc - start < size_of(&codes->heap, address)
				       ? read_code(codes, start, address, present)
				       : NULL;
		if (*past && codes->heap.memory->is_gone)
			break;
	}
	if (!*past)
		NEED(map_entry(&codes->barren_pages, pc / CACHED_PAGE_SIZE))->number =
			codes->heap.now + SIGHTING_REACH_NS;
	return NULL;
}

static bool bears_out(const struct v8_codes *codes, const struct v8_code *code,
		      const struct v8_slots *slots)
{
	const struct v8_heap *heap = &codes->heap;

	if (code->tier == V8_BASELINE)
		return slots->bytecode == code->bytecode;
	if (code->tier == V8_REGEXP)
		return slots->marker == 2ULL * heap->layout->regexp_frame;
	return code->tier == V8_OPTIMIZED &&
	       v8_field(heap, slots->closure, heap->layout->closure_shared) == code->shared;
}

/* How long before its first sighting @code is taken to have been at @pc, with no other proof. */
static uint64_t reach_of(const struct v8_codes *codes, const struct v8_code *code, uint64_t pc,
			 bool is_return)
{
	if (is_return && !v8_ends_with_call(codes->heap.layout->arch, code->text, pc - code->start))
		return 0;
	if (code->tier >= V8_BASELINE && codes->reuses_addresses)
		return 0;
	if (!code->function || code->function->script->is_eval)
		return SIGHTING_REACH_NS;
	return is_return ? FILE_REACH_NS : FILE_REACH_NS / 5;
}

struct perch_error *v8_find_code(struct v8_codes *codes, uint64_t pc, bool is_return,
				 const struct v8_slots *slots, const struct v8_code **found)
{
	struct v8_code *known = map_pointer(&codes->by_pc, pc - is_return), *present = NULL,
		       *past = NULL;

	if (known && is_there(codes, known)) {
		present = known;
	} else {
		past = known;
		TRY(search(codes, pc - is_return, &present, &past));
	}
	if (past && present)
		note_successor(codes, past->function, present->function);
	if (past && !was_there(codes, &past->seen, past->function, slots))
		past = NULL;
	if (present && codes->heap.sample_time < present->seen.first) {
		struct v8_sighting *seen = &present->seen;
		bool is_doubtful = may_be_successor(codes, present->function);

		if (!is_doubtful && (seen->is_borne_out || bears_out(codes, present, slots)))
			seen->is_borne_out = true;
		else if (is_doubtful || past ||
			 codes->heap.sample_time + reach_of(codes, present, pc, is_return) <
				 seen->first)
			present = NULL;
		if (!present && past && codes->heap.sample_time > past->seen.last &&
		    !bears_out(codes, past, slots))
			past = NULL;
	}

	struct v8_code *code = present ?: past;

	*found = code;
	if (code && slots->closure)
		code->seen.closure = slots->closure;
	if (code && code != known)
		NEED(map_entry(&codes->by_pc, pc - is_return))->pointer = code;
	return NULL;
}

size_t v8_codes_size(const struct v8_codes *codes)
{
	return codes->heap.arena.total_size +
	       (codes->by_pc.entries.count + codes->places.entries.count +
		codes->barren_pages.entries.count) *
		       2 * sizeof(struct map_entry);
}

void v8_codes_release(struct v8_codes *codes)
{
	map_release(&codes->bytecodes);
	map_release(&codes->by_start);
	map_release(&codes->by_pc);
	map_release(&codes->places);
	v8_owners_release(&codes->owners);
	map_release(&codes->barren_pages);
	v8_heap_release(&codes->heap);
}
