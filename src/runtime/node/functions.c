#include "runtime/node/functions.h"

#include <ctype.h>

#include "base/text.h"
#include "runtime/node/strings.h"

enum {
	LONGEST_NAME = 512,
	LONGEST_FILE = 2048,

	/* Of a ScopeInfo. */
	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_NAME = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	MOST_LISTED_LOCALS = 74, /* the names of more are in one hash table */
};

static uint64_t script_of(const struct v8_heap *heap, uint64_t shared)
{
	uint64_t script = v8_field(heap, shared, heap->layout->shared_script);

	if (v8_type(heap, script) == heap->layout->script_type)
		return script;
	/* Node 20 puts a DebugInfo between them, for a debugger or for coverage. */
	script = v8_field(heap, script, V8_DEBUG_INFO_SCRIPT);
	return v8_type(heap, script) == heap->layout->script_type ? script : 0;
}

/* Its number in its script follows its flags. */
uint64_t v8_identity_of(const struct v8_heap *heap, uint64_t shared)
{
	return v8_field(heap, script_of(heap, shared), V8_SCRIPT_ID) |
	       v8_field(heap, shared, heap->layout->shared_flags) >> 32;
}

uint32_t v8_line_at(const struct v8_script *script, int32_t position)
{
	uint32_t low = 0, high = script->line_count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (script->line_ends[middle] < (uint32_t)position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < script->line_count ? MAX((int64_t)script->first_line + low, 0) : 0;
}

/* An ES module is named by a URL. Decodes it in place. */
static const char *path_of(char *name)
{
	const char *from = text_after(name, "file://");
	char *to = name;

	if (!from)
		return name;
	while (*from) {
		bool is_escape =
			*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);

		*to++ = is_escape ? strtol((char[]){ from[1], from[2], 0 }, NULL, 16) : *from;
		from += is_escape ? 3 : 1;
	}
	*to = '\0';
	return name;
}

static struct perch_error *read_script(struct v8_heap *heap, uint64_t address,
				       const struct v8_script **found)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t key = hash_mix(address, v8_script_id(heap, address));
	uint64_t name = v8_field(heap, address, layout->script_name);
	char file[LONGEST_FILE];

	*found = map_pointer(&heap->scripts, key);
	if (*found || (!v8_read_text(heap, name, file, sizeof(file)) &&
		       v8_type(heap, name) < layout->first_nonstring_type))
		return NULL;

	struct v8_script *script = NEED(arena_new(&heap->arena, struct v8_script, 1));

	script->is_module =
		text_after(file, "file:") ||
		v8_type(heap, v8_field(heap, address, V8_SCRIPT_PARAMETERS)) == layout->array_type;
	script->file = *file ? NEED(arena_strdup(&heap->arena, path_of(file))) : "(eval)";
	script->is_eval = !*file;
	script->id = v8_script_id(heap, address);
	script->read_at = runtime_now(heap->runtime);
	script->first_line = 1LL + v8_smi(v8_field(heap, address, V8_SCRIPT_FIRST_LINE));
	TRY(v8_read_lines(heap, v8_field(heap, address, layout->script_source), &script->line_ends,
			  &script->line_count));
	*found = NEED(map_entry(&heap->scripts, key))->pointer = script;
	return NULL;
}

static uint64_t scope_slot(const struct v8_heap *heap, uint64_t scope, uint64_t index)
{
	return v8_field(heap, scope, (index + 1) * V8_WORD);
}

/*
 * A ScopeInfo has its locals, and then only the slots that its flags announce. An unnamed function
 * may have a name that V8 inferred from an assignment. Gives its position in the source.
 */
static int32_t read_scope(const struct v8_heap *heap, uint64_t scope, char *name)
{
	const struct v8_layout *layout = heap->layout;
	/* Then the start and end come before the locals, and the flags are no Smi. */
	bool has_fixed_position = layout->scope_locals > layout->scope_local_count + 1;
	uint32_t flags = scope_slot(heap, scope, 0) >> (has_fixed_position ? 0 : 32);
	uint32_t locals = v8_smi(scope_slot(heap, scope, layout->scope_local_count));
	uint64_t next = (uint64_t)layout->scope_locals + locals +
			(locals > MOST_LISTED_LOCALS ? 1 : locals) + !!(flags & HAS_CLASS_VARIABLE);

	if (flags & HAS_NAME) {
		v8_read_text(heap, scope_slot(heap, scope, next), name, LONGEST_NAME);
		next += 2;
	}
	if (flags & HAS_INFERRED_NAME) {
		if (!*name)
			v8_read_text(heap, scope_slot(heap, scope, next), name, LONGEST_NAME);
		next++;
	}
	return v8_smi(scope_slot(heap, scope,
				 has_fixed_position ? layout->scope_local_count + 1U : next));
}

struct perch_error *v8_read_function(struct v8_heap *heap, uint64_t shared,
				     const struct v8_function **function)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t scope = v8_field(heap, shared, layout->shared_name);
	const struct v8_script *script = NULL;
	char name[LONGEST_NAME] = "";
	int32_t position = -1;

	*function = NULL;
	if (v8_type(heap, shared) != layout->shared_type || !script_of(heap, shared))
		return NULL;
	TRY(read_script(heap, script_of(heap, shared), &script));
	if (v8_type(heap, scope) == layout->scope_type)
		position = read_scope(heap, scope, name);
	else if (!v8_read_text(heap, scope, name, sizeof(name)))
		return NULL;
	if (!script || heap->memory->is_gone)
		return NULL;

	struct v8_function *made = NEED(arena_new(&heap->arena, struct v8_function, 1));

	made->script = script;
	made->line = v8_line_at(script, position);
	made->name = NEED(*name ? arena_printf(&heap->arena, "js::%s:%s", name, script->file)
				: arena_printf(&heap->arena, "js::(anonymous):%s:%u", script->file,
					       made->line));
	*function = made;
	return v8_copy_array(
		heap,
		v8_field(heap, v8_bytecode_of(heap, shared), layout->release.bytecode_positions),
		&made->positions);
}
