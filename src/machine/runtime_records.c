#include "machine/runtime_records.h"

#include "base/leb128.h"
#include "data/framing.h"

enum {
	FULL_VALUE = 48 << 10, /* with room for one more definition in a record */
	GAP_BIT = 0x80	       /* beside the language */
};

/* The first number of a definition. From DEFINES_STACK on, it also says how far back its parent is.
 */
enum {
	DEFINES_NOTHING, /* padding */
	DEFINES_FUNCTION,
	DEFINES_INTERPRETER,
	DEFINES_STACK
};

static void put_number(struct bytes *out, uint64_t number)
{
	uint8_t *room = bytes_extend(out, leb128_size(number));

	if (room)
		leb128_put(room, number);
}

static void put_text(struct bytes *out, const char *text)
{
	bytes_put(out, text, strlen(text) + 1);
}

struct perch_error *runtime_writer_flush(struct runtime_writer *writer, struct bytes *records)
{
	TRY(bytes_check(&writer->value));
	if (writer->value.size)
		framing_runtime_record(records, bytes_span(&writer->value));
	writer->value.size = 0;
	return bytes_check(records);
}

/* A record opens with the counts so far, so that a lost one cannot shift the later numbers. */
static struct perch_error *begin_definition(struct runtime_writer *writer, struct bytes *records,
					    uint64_t what)
{
	if (writer->value.size > FULL_VALUE)
		TRY(runtime_writer_flush(writer, records));
	if (!writer->value.size) {
		put_number(&writer->value, writer->function_count);
		put_number(&writer->value, writer->node_count);
	}
	put_number(&writer->value, what);
	return NULL;
}

static struct perch_error *define_node(struct runtime_writer *writer,
				       const struct runtime_stacks *stacks, uint32_t node,
				       struct bytes *records)
{
	const struct trie_node *last = &stacks->trie.nodes.items[node];
	const struct runtime_call *call = &stacks->calls.items[last->label];
	const struct runtime_function *function = &stacks->functions.items[call->function];
	uint32_t *function_number = &writer->function_numbers.items[call->function];
	struct bytes *out = &writer->value;

	if (!*function_number) {
		TRY(begin_definition(writer, records, DEFINES_FUNCTION));
		bytes_put_u8(out, function->language | (function->is_gap ? GAP_BIT : 0));
		put_text(out, function->name);
		put_text(out, function->file);
		*function_number = ++writer->function_count;
	}
	TRY(begin_definition(writer, records,
			     DEFINES_STACK + writer->node_count -
				     writer->node_numbers.items[last->parent]));
	put_number(out, *function_number);
	put_number(out, call->line);
	put_number(out, 2ULL * call->height + call->replaces);
	writer->node_numbers.items[node] = ++writer->node_count;
	return NULL;
}

struct perch_error *runtime_writer_define(struct runtime_writer *writer,
					  const struct runtime_stacks *stacks, uint32_t node,
					  struct bytes *records, uint32_t *number)
{
	TRY(vec_resize(&writer->function_numbers, stacks->functions.count));
	TRY(vec_resize(&writer->node_numbers, stacks->trie.nodes.count));
	while (writer->interpreter_count < stacks->interpreters.strings.count) {
		TRY(begin_definition(writer, records, DEFINES_INTERPRETER));
		put_text(&writer->value,
			 stacks->interpreters.strings.items[writer->interpreter_count++]);
	}
	for (uint32_t at = node; at && !writer->node_numbers.items[at];
	     at = stacks->trie.nodes.items[at].parent)
		TRY(vec_push(&writer->path, at));
	while (writer->path.count)
		TRY(define_node(writer, stacks, writer->path.items[--writer->path.count], records));
	*number = writer->node_numbers.items[node];
	return bytes_check(&writer->value);
}

void runtime_writer_release(struct runtime_writer *writer)
{
	vec_release(&writer->function_numbers);
	vec_release(&writer->node_numbers);
	vec_release(&writer->path);
	bytes_release(&writer->value);
	*writer = (struct runtime_writer){};
}

struct perch_error *runtime_definitions_take(struct runtime_definitions *definitions,
					     struct span value)
{
	put_number(&definitions->unread, value.size);
	bytes_put(&definitions->unread, value.data, value.size);
	return bytes_check(&definitions->unread);
}

static struct perch_error *read_function(struct runtime_definitions *definitions,
					 struct runtime_stacks *stacks, struct cursor *c)
{
	uint8_t kind = cursor_u8(c);
	struct runtime_function function = { .language = MIN(kind & ~GAP_BIT, LANGUAGE_OTHER),
					     .is_gap = kind & GAP_BIT };
	uint32_t number;

	function.name = cursor_string(c);
	function.file = cursor_string(c);
	if (c->overrun)
		return NULL;
	TRY(runtime_stacks_function(stacks, function, &number));
	return vec_push(&definitions->functions, number);
}

static struct perch_error *read_node(struct runtime_definitions *definitions,
				     struct runtime_stacks *stacks, struct cursor *c, uint64_t back)
{
	uint64_t function = cursor_uleb(c) - 1, line = cursor_uleb(c), place = cursor_uleb(c);
	size_t count = definitions->nodes.count;

	if (c->overrun || back > count || function >= definitions->functions.count) {
		cursor_fail(c);
		return NULL;
	}

	uint32_t node = back < count ? definitions->nodes.items[count - back - 1] : 0;
	struct runtime_call call = { .function = definitions->functions.items[function],
				     .line = line,
				     .height = place / 2,
				     .replaces = place % 2 };

	TRY(runtime_stacks_descend(stacks, call, &node));
	return vec_push(&definitions->nodes, node);
}

static struct perch_error *read_record(struct runtime_definitions *definitions,
				       struct runtime_stacks *stacks, struct cursor c)
{
	if (cursor_uleb(&c) != definitions->functions.count ||
	    cursor_uleb(&c) != definitions->nodes.count)
		return NULL;
	for (uint64_t what; (what = cursor_uleb(&c));) {
		if (what == DEFINES_FUNCTION)
			TRY(read_function(definitions, stacks, &c));
		else if (what == DEFINES_INTERPRETER)
			NEED(string_pool_intern(&stacks->interpreters, cursor_string(&c),
						SIZE_MAX));
		else
			TRY(read_node(definitions, stacks, &c, what - DEFINES_STACK));
	}
	return NULL;
}

struct perch_error *runtime_definitions_find(struct runtime_definitions *definitions,
					     struct runtime_stacks *stacks,
					     const struct frames *frames, uint32_t number,
					     uint32_t *node)
{
	static const struct runtime_function undefined = {
		.name = "runtime frames missing",
		.file = "the records that name their frames of Python, Java or JavaScript are "
			"missing or damaged; read the recording as it was made",
		.is_gap = true,
	};
	struct runtime_call call = {};

	if (unlikely(number > definitions->nodes.count)) {
		TRY(frames_check_thawed(frames));

		struct cursor c = cursor_at(bytes_span(&definitions->unread), 0, false);

		definitions->unread.size = 0;
		while (cursor_left(&c))
			TRY(read_record(definitions, stacks, cursor_split(&c, cursor_uleb(&c))));
	}
	*node = number <= definitions->nodes.count ? definitions->nodes.items[number - 1] : 0;
	if (likely(*node))
		return NULL;
	TRY(runtime_stacks_function(stacks, undefined, &call.function));
	return runtime_stacks_descend(stacks, call, node);
}

void runtime_definitions_release(struct runtime_definitions *definitions)
{
	bytes_release(&definitions->unread);
	vec_release(&definitions->functions);
	vec_release(&definitions->nodes);
}
