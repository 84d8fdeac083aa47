#include "machine/runtime_stacks.h"

#include "base/text.h"

enum {
	LONGEST_TEXT = 4096,
	MOST_FRAMES = 16384 /* of a stack; only a damaged recording has more */
};

static uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strnlen(text, LONGEST_TEXT));
}

struct perch_error *runtime_stacks_function(struct runtime_stacks *stacks,
					    struct runtime_function function, uint32_t *number)
{
	const char *file = function.file ?: "";
	uint64_t hash = hash_mix(hash_text(function.name), hash_text(file));
	struct hash_search search = hash_search_start(&stacks->function_index, hash);

	while (hash_search_next(&search, number)) {
		const struct runtime_function *known = &stacks->functions.items[*number];

		if (known->language == function.language && known->is_gap == function.is_gap &&
		    !strncmp(known->name, function.name, LONGEST_TEXT) &&
		    !strncmp(known->file, file, LONGEST_TEXT))
			return NULL;
	}
	*number = stacks->functions.count;
	function.name = NEED(arena_strndup(&stacks->arena, function.name, LONGEST_TEXT));
	function.file = NEED(arena_strndup(&stacks->arena, file, LONGEST_TEXT));
	TRY(vec_push(&stacks->functions, function));
	return hash_index_add(&stacks->function_index, hash, *number);
}

static uint64_t line_key(const struct runtime_call *call)
{
	return (uint64_t)call->function << 32 | call->line;
}

struct perch_error *runtime_stacks_descend(struct runtime_stacks *stacks, struct runtime_call call,
					   uint32_t *node)
{
	uint64_t hash = hash_mix(hash_mix(call.replaces, line_key(&call)), call.height);
	struct hash_search search = hash_search_start(&stacks->call_index, hash);
	uint32_t label;

	if (!stacks->trie.nodes.count)
		TRY(trie_init(&stacks->trie));
	while (hash_search_next(&search, &label)) {
		const struct runtime_call *known = &stacks->calls.items[label];

		if (line_key(known) == line_key(&call) && known->height == call.height &&
		    known->replaces == call.replaces)
			return trie_descend(&stacks->trie, node, label);
	}
	label = stacks->calls.count;
	TRY(vec_push(&stacks->calls, call));
	TRY(vec_push(&stacks->frame_of_call, 0));
	TRY(hash_index_add(&stacks->call_index, hash, label));
	return trie_descend(&stacks->trie, node, label);
}

struct perch_error *runtime_stacks_intern(struct runtime_stacks *stacks,
					  const struct mixed_stack *stack, uint32_t *node)
{
	const char *interpreter = NULL;

	*node = 0;
	for (size_t i = stack->frames.count; i--;) {
		const struct runtime_frame *frame = &stack->frames.items[i];
		struct runtime_function function = { .name = frame->function,
						     .file = frame->file,
						     .language = frame->language,
						     .is_gap = frame->is_gap };
		struct runtime_call call = {
			.line = frame->line,
			.height = stack->native.count - frame->position - frame->replaces,
			/* The innermost of those at one native frame takes its place. */
			.replaces = frame->replaces && !(i && frame[-1].replaces &&
							 frame[-1].position == frame->position),
		};

		if (frame->interpreter != interpreter)
			NEED(string_pool_intern(&stacks->interpreters,
						interpreter = frame->interpreter, LONGEST_TEXT));
		TRY(runtime_stacks_function(stacks, function, &call.function));
		TRY(runtime_stacks_descend(stacks, call, node));
	}
	return NULL;
}

static struct perch_error *add_frame(struct runtime_stacks *stacks, struct resolver *resolver,
				     const struct runtime_call *call, frame_id *id)
{
	struct runtime_function *function = &stacks->functions.items[call->function];
	struct source_location where = { .function = function->name,
					 .file = *function->file ? function->file : NULL,
					 .line = call->line };
	struct frame frame = {
		.offset = call->function,
		.source = { NEED(arena_copy(&stacks->arena, &where, sizeof(where))), 1 },
		.cpumode = PERF_RECORD_MISC_USER,
		.language = function->language,
		.is_named = true,
		.is_located = true,
	};
	struct symbol symbol = { .name = function->name, .start = frame.offset, .size = 1 };

	if (!function->symbol)
		function->symbol = NEED(arena_copy(&stacks->arena, &symbol, sizeof(symbol)));
	frame.symbol = function->symbol;
	TRY(symbols_dso(resolver->symbols,
			&(struct dso_key){ .kind = DSO_NAMELESS,
					   .path = language_dso_name(function->language) },
			&frame.dso));
	return frames_add(&resolver->frames, &frame, id);
}

static struct perch_error *frame_of_call(struct runtime_stacks *stacks, struct resolver *resolver,
					 uint32_t label, frame_id *id)
{
	const struct runtime_call *call = &stacks->calls.items[label];

	*id = stacks->frame_of_call.items[label] - 1;
	if (likely(stacks->frame_of_call.items[label]))
		return NULL;

	const struct map_entry *known = map_find(&stacks->frame_of_line, line_key(call));

	if (known) {
		*id = known->number;
	} else {
		TRY(frames_check_thawed(&resolver->frames));
		TRY(add_frame(stacks, resolver, call, id));
		NEED(map_entry(&stacks->frame_of_line, line_key(call)))->number = *id;
	}
	if (!resolver->frames.is_frozen)
		stacks->frame_of_call.items[label] = *id + 1;
	return NULL;
}

/* The native frames stay at the start of the vectors, and the mixed chain is built after them. */
struct mixer {
	struct callchain *callchain;
	size_t next, end; /* of the native frames */
	size_t link;	  /* the index of the one from the link register, or @end */
};

static struct perch_error *push(struct callchain *callchain, frame_id id, uint64_t address)
{
	TRY(vec_push(&callchain->frames, id));
	return vec_push(&callchain->addresses, address);
}

/* A reader may lack the binary by which the link register is used, so that frame does not count. */
static struct perch_error *copy_inner(struct mixer *mixer, size_t kept, bool takes_link)
{
	struct callchain *callchain = mixer->callchain;

	for (size_t i; (i = mixer->next) < mixer->end; mixer->next++) {
		if (mixer->end - i - (i <= mixer->link && mixer->link < mixer->end) <= kept &&
		    !(takes_link && i == mixer->link))
			break;
		TRY(push(callchain, callchain->frames.items[i], callchain->addresses.items[i]));
	}
	return NULL;
}

struct perch_error *runtime_stacks_apply(struct runtime_stacks *stacks, uint32_t node,
					 struct resolver *resolver, struct cuts *cuts,
					 struct callchain *callchain, struct cut **gap)
{
	size_t count = callchain->frames.count;
	uint64_t address = 0;
	struct mixer mixer = { .callchain = callchain,
			       .end = count,
			       .link = callchain->link_index ?: count };

	for (size_t depth = 0; node && depth < MOST_FRAMES; depth++) {
		const struct trie_node *last = &stacks->trie.nodes.items[node];
		const struct runtime_call *call = &stacks->calls.items[last->label];
		const struct runtime_function *function = &stacks->functions.items[call->function];
		size_t before = mixer.next;
		frame_id id;

		TRY(copy_inner(&mixer, (size_t)call->height + call->replaces, call->replaces));
		if (function->is_gap) {
			TRY(cuts_find_told(cuts, &resolver->frames, function->name, function->file,
					   gap));
			id = (*gap)->frame;
		} else {
			TRY(frame_of_call(stacks, resolver, last->label, &id));
		}
		/* That of the native frame which it replaces or, if it is an outer one, calls. */
		if (call->replaces && mixer.next < count)
			address = callchain->addresses.items[mixer.next];
		else if (mixer.next != before)
			address = callchain->addresses.items[mixer.next - 1];
		mixer.next += call->replaces && mixer.next < count;
		TRY(push(callchain, id, function->is_gap ? 0 : address));
		node = last->parent;
	}
	TRY(copy_inner(&mixer, 0, true));
	callchain->addresses.count = callchain->frames.count -= count;
	memmove(callchain->frames.items, callchain->frames.items + count,
		callchain->frames.count * sizeof(frame_id));
	memmove(callchain->addresses.items, callchain->addresses.items + count,
		callchain->frames.count * sizeof(uint64_t));
	return NULL;
}

bool runtime_stacks_is_interpreter(const struct runtime_stacks *stacks, const struct frame *frame)
{
	vec_for_each(path, &stacks->interpreters.strings)
		if (frame->dso && text_equals(*path, frame->dso->key.path))
			return true;
	return false;
}

void runtime_stacks_release(struct runtime_stacks *stacks)
{
	trie_release(&stacks->trie);
	vec_release(&stacks->calls);
	vec_release(&stacks->functions);
	hash_index_release(&stacks->call_index);
	hash_index_release(&stacks->function_index);
	vec_release(&stacks->frame_of_call);
	map_release(&stacks->frame_of_line);
	string_pool_release(&stacks->interpreters);
	arena_release(&stacks->arena);
}
