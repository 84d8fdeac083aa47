/* gotable/table.c: a function's record, and its values that change with the pc. */
#include "gotable/table.h"

#include "base/leb128.h"
#include "base/search.h"

enum {
	ENTRY_SIZE = 8, /* the offsets of a function's code and of its record */
	PCDATA_INLINED_CALL = 2,
	FUNCDATA_INLINED_TREE = 3,
	LONGEST_RUN = 10, /* bytes of its two numbers */
	TREES_CHECKED = 16,
};

#define ABSENT UINT32_MAX

static uint32_t u32_at(const struct go_table *table, struct span bytes, uint64_t offset)
{
	struct cursor c = cursor_at(bytes, offset, table->file->swap);
	uint32_t value = cursor_u32(&c);

	return c.overrun ? ABSENT : value;
}

uint32_t go_entry_offset(const struct go_table *table, uint32_t index)
{
	return u32_at(table, table->functions, (uint64_t)index * ENTRY_SIZE);
}

/* A value that holds up to @end bytes into a function. */
struct run {
	int32_t value;
	uint64_t end;
};

/* Runs are coded as a zigzag change of value and a length. Gives the one at @within, or the last.
 */
static struct run find_run(const struct go_table *table, uint32_t offset, uint64_t within)
{
	struct cursor c = cursor_at(table->values, offset, false);
	struct run run = { .value = -1 };

	/* A number may otherwise be padded to any length. */
	c = cursor_split(&c, MIN(cursor_left(&c), (within + 1) * LONGEST_RUN));
	while (offset && run.end <= within) {
		uint32_t change = cursor_uleb(&c);
		uint32_t length = change || !run.end ? cursor_uleb(&c) : 0;

		if (!length)
			break;
		run.value = (uint32_t)run.value + (change >> 1 ^ -(change & 1));
		run.end += (uint64_t)length * table->pc_unit;
	}
	return run;
}

static int32_t value_at(const struct go_table *table, uint32_t offset, uint64_t within)
{
	struct run run = find_run(table, offset, within);

	return within < run.end ? run.value : -1;
}

bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *function)
{
	uint32_t entry = go_entry_offset(table, index);
	uint32_t room = go_entry_offset(table, index + 1) - entry;
	uint32_t record = u32_at(table, table->functions, (uint64_t)index * ENTRY_SIZE + 4);
	struct cursor c = cursor_at(table->functions, record, table->file->swap);
	struct cursor fixed = cursor_split(&c, table->layout->flags_at);
	bool is_its_own = cursor_u32(&fixed) == entry;

	function->start = table->text + entry;
	function->name = elf_text_at(table->names, cursor_u32(&fixed));
	cursor_take(&fixed, 2, sizeof(uint32_t)); /* of its arguments and deferred calls */
	function->frame_sizes = cursor_u32(&fixed);
	function->files = cursor_u32(&fixed);
	function->lines = cursor_u32(&fixed);
	uint32_t pcdata_count = cursor_u32(&fixed);

	function->unit = cursor_u32(&fixed);
	function->flags = cursor_u8(&c);
	cursor_u8(&c);
	uint8_t funcdata_count = cursor_u8(&c);
	struct span pcdata = cursor_span(&c, pcdata_count * 4ULL);
	struct span funcdata = cursor_span(&c, funcdata_count * 4ULL);

	function->inlined_calls = u32_at(table, pcdata, PCDATA_INLINED_CALL * 4ULL);
	function->inlined_tree = u32_at(table, funcdata, FUNCDATA_INLINED_TREE * 4ULL);
	function->size = MIN(find_run(table, function->frame_sizes, room).end, room);
	return !c.overrun && is_its_own && function->name && function->size;
}

bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	size_t after =
		count_leading(i, table->count, table->text + go_entry_offset(table, i) <= address);

	return after && go_function_at(table, after - 1, function) &&
	       address - function->start < function->size;
}

int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address)
{
	return value_at(table, function->frame_sizes, address - function->start);
}

/*
 * The name of the function that node @index of the tree inlines; NULL if the node is unsound.
 * *@within becomes the offset of an instruction that has the call's file and line.
 */
static const char *read_inlined(const struct go_table *table, const struct go_function *function,
				uint32_t index, uint64_t *within)
{
	const struct go_layout *layout = table->layout;
	uint64_t address =
		table->funcdata + function->inlined_tree + (uint64_t)index * layout->inlined_size;
	struct span node = elf_file_bytes_at(table->file, address, layout->inlined_size);
	uint32_t name = u32_at(table, node, layout->inlined_name_at);

	*within = u32_at(table, node, layout->inlined_name_at + 4);
	if (!table->funcdata || *within >= function->size || !name || name >= table->names.size)
		return NULL;
	return *elf_text_at(table->names, name - 1) ? NULL : elf_text_at(table->names, name);
}

bool go_inlining_is_sound(const struct go_table *table)
{
	struct go_function function;
	uint64_t within;

	for (uint32_t i = 0, checked = 0; i < table->count && checked < TREES_CHECKED; i++) {
		if (!go_function_at(table, i, &function) || function.inlined_tree == ABSENT)
			continue;
		/* A parent comes before its children, so the first node has none. */
		if (!read_inlined(table, &function, 0, &within) ||
		    value_at(table, function.inlined_calls, within) >= 0)
			return false;
		checked++;
	}
	return true;
}

size_t go_locations(const struct go_table *table, const struct go_function *function,
		    uint64_t address, struct go_location locations[GO_DEEPEST_INLINING])
{
	uint64_t within = address - function->start;

	for (size_t i = 0; i < GO_DEEPEST_INLINING; i++) {
		int32_t file = value_at(table, function->files, within);
		int32_t line = value_at(table, function->lines, within);
		int32_t call = value_at(table, function->inlined_calls, within);
		uint32_t path = file < 0 ? ABSENT
					 : u32_at(table, table->units,
						  ((uint64_t)function->unit + file) * 4);

		locations[i] = (struct go_location){
			.function = call < 0 ? function->name
					     : read_inlined(table, function, call, &within),
			.file = elf_text_at(table->files, path),
			.line = MAX(line, 0),
		};
		if (call < 0)
			return i + 1;
		if (!locations[i].function)
			break;
	}
	return 0;
}
