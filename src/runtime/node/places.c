#include "runtime/node/places.h"

#include "runtime/node/positions.h"

struct place_draft {
	bool hides_callees;
	uint32_t count;
	struct v8_call calls[V8_DEEPEST_INLINING + 1];
};

static void add_call(struct place_draft *draft, const struct v8_function *function,
		     int32_t character)
{
	draft->calls[draft->count++] = (struct v8_call){
		function, function ? v8_line_at(function->script, character) ?: function->line : 0
	};
}

static void add_bytecode(struct place_draft *draft, const struct v8_layout *layout,
			 const struct v8_function *function, int64_t offset)
{
	add_call(draft, function,
		 function ? v8_position_at(layout, function->positions, offset).character : -1);
}

static void add_by_positions(struct place_draft *draft, const struct v8_code *code,
			     struct v8_position position)
{
	while ((uint32_t)position.inlining < code->inlining_count &&
	       draft->count < V8_DEEPEST_INLINING) {
		const struct v8_inlining *inlining = &code->inlinings[position.inlining];

		add_call(draft, inlining->callee, position.character);
		position = v8_position_from_bits(inlining->position);
	}
	add_call(draft, code->function, position.inlining < 0 ? position.character : -1);
}

/* A recursive call is inlined without a literal of its own, but the outermost frame shows it. */
static const struct v8_function *function_of(const struct v8_code *code, int32_t literal,
					     int32_t outermost)
{
	for (size_t i = 0; i < code->inlining_count; i++)
		if (code->inlinings[i].literal == literal)
			return code->inlinings[i].callee;
	return literal == outermost ? code->function : NULL;
}

static void add_by_maglev(struct place_draft *draft, const struct v8_layout *layout,
			  const struct v8_code *code, uint64_t offset, bool is_return)
{
	struct v8_maglev_frame frames[V8_DEEPEST_INLINING];
	size_t count = v8_maglev_frames(&code->maglev, code->text, offset, is_return, frames);

	if (!count)
		add_call(draft, code->function, -1);
	while (count--)
		add_bytecode(draft, layout,
			     function_of(code, frames[count].literal, frames[0].literal),
			     frames[count].bytecode_offset);
}

static void add_optimized(struct place_draft *draft, const struct v8_layout *layout,
			  const struct v8_code *code, uint64_t offset, bool is_return)
{
	if (code->maglev.exits.data) {
		add_by_maglev(draft, layout, code, offset, is_return);
	} else if (code->exits && offset >= code->exits) {
		/* If code is discarded during a call, that call is made to return to an exit. */
		draft->hides_callees = code->inlining_count;
		add_call(draft, code->function, -1);
	} else {
		draft->hides_callees = code->inlining_count && !code->positions.size;
		add_by_positions(
			draft, code,
			v8_position_at(layout, code->positions, (int64_t)offset - is_return));
	}
}

static struct perch_error *keep(struct v8_codes *codes, uint64_t key,
				const struct place_draft *draft, const struct v8_place **kept)
{
	size_t size = draft->count * sizeof(struct v8_call);
	struct v8_place *place = NEED(arena_alloc(&codes->heap.arena, sizeof(*place) + size, 1));

	place->hides_callees = draft->hides_callees;
	place->count = draft->count;
	memcpy(place->calls, draft->calls, size);
	*kept = NEED(map_entry(&codes->places, key))->pointer = place;
	return NULL;
}

static uint64_t key_of(const void *owner, uint64_t offset)
{
	return hash_mix(hash_mix(0, (uintptr_t)owner), offset);
}

struct perch_error *v8_interpreted_place(struct v8_codes *codes, const struct v8_bytecode *bytecode,
					 uint64_t offset, const struct v8_place **place)
{
	int64_t at = offset < bytecode->bytes.size ? (int64_t)offset : -1;

	*place = map_pointer(&codes->places, key_of(bytecode, at));
	if (*place)
		return NULL;

	struct place_draft draft = {};

	add_bytecode(&draft, codes->heap.layout, bytecode->function, at);
	return keep(codes, key_of(bytecode, at), &draft, place);
}

struct perch_error *v8_compiled_place(struct v8_codes *codes, const struct v8_code *code,
				      const struct v8_bytecode *bytecode, uint64_t pc,
				      bool is_return, const struct v8_place **place)
{
	const struct v8_layout *layout = codes->heap.layout;
	uint64_t offset = pc - code->start, key = key_of(code, 2 * offset + is_return);

	/* Two functions in turn may have the same baseline code at the same address. */
	key = key_of(bytecode, key);

	*place = map_pointer(&codes->places, key);
	if (*place)
		return NULL;

	struct place_draft draft = {};

	if (bytecode)
		add_bytecode(&draft, layout, bytecode->function,
			     v8_baseline_bytecode_at(layout, code->positions, bytecode->bytes,
						     offset - is_return));
	else
		add_optimized(&draft, layout, code, offset, is_return);
	return keep(codes, key, &draft, place);
}
