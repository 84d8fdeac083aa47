/* dwarf/line_table.c: the header and the state machine of line programs, DWARF 2 to 5. */
#include "dwarf/line_table.h"

#include <limits.h>

#include "base/search.h"

struct line_program {
	struct line_table *table;
	struct dwarf_encoding encoding;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts; /* of each standard opcode, from 1 */
	size_t sequence_start;
};

/* What a special opcode adds. */
struct line_step {
	uint16_t address;
	int16_t line;
};

/* The state machine's, as plain numbers that stay in the CPU's own. */
struct line_registers {
	uint64_t address;
	uint32_t line, file, column;
};

/* DWARF 5 describes the columns of its folders and files first. */
static struct perch_error *read_described_paths(struct line_program *p, struct cursor *c,
						bool folders)
{
	uint8_t column_count = cursor_u8(c);
	struct cursor all_columns = *c;

	for (int i = 0; i < 2 * column_count; i++)
		cursor_uleb(c);
	for (uint64_t left = cursor_uleb(c); left && column_count && !c->overrun; left--) {
		struct cursor columns = all_columns;
		struct line_file file = { .name = "" };
		const uint8_t *start = c->pos;

		for (int i = 0; i < column_count; i++) {
			uint64_t meaning = cursor_uleb(&columns);
			struct dwarf_value value = form_read(c, cursor_uleb(&columns), p->encoding);

			if (meaning == DW_LNCT_MD5 && value.form == DW_FORM_data16)
				file.md5 = value.bytes;
			else if (meaning == DW_LNCT_path)
				file.name = dwarf_file_string(p->table->home, value) ?: "";
			else if (meaning == DW_LNCT_directory_index)
				file.folder = value.number;
		}
		/* Columns that take no room would let a damaged count fill the memory. */
		if (c->pos == start)
			cursor_fail(c);
		TRY(vec_push(folders ? &p->table->folders : &p->table->files, file));
	}
	return NULL;
}

static struct perch_error *read_old_file(struct line_table *table, const char *name,
					 struct cursor *c)
{
	uint64_t folder = cursor_uleb(c);

	cursor_uleb(c); /* its time */
	cursor_uleb(c); /* its size */
	return vec_push(&table->files, (struct line_file){ .name = name, .folder = folder });
}

/* Before DWARF 5, folders and files are numbered from 1. */
static struct perch_error *read_old_paths(struct line_table *table, struct cursor *c)
{
	TRY(vec_push(&table->folders, (struct line_file){ .name = "" }));
	TRY(vec_push(&table->files, (struct line_file){ .name = "" }));
	for (const char *name; *(name = cursor_string(c));)
		TRY(vec_push(&table->folders, (struct line_file){ .name = name }));
	for (const char *name; *(name = cursor_string(c));)
		TRY(read_old_file(table, name, c));
	return NULL;
}

/* Afterwards @c covers the opcodes, or nothing if the header is damaged. */
static struct perch_error *read_header(struct line_program *p, struct cursor *c)
{
	struct image *image = p->table->home->file->image;

	image_fetch(image, (struct span){ c->pos, sizeof(uint32_t) + sizeof(uint64_t) });
	*c = cursor_split(c, cursor_initial_length(c, &p->encoding));
	if (!image_fetch(image, cursor_rest(c)).size)
		cursor_fail(c);
	p->encoding.version = cursor_u16(c);
	if (p->encoding.version >= 5)
		cursor_u16(c); /* the sizes of addresses and segments */

	struct cursor header = cursor_split(c, cursor_word(c, p->encoding.offset_size));
	p->instruction_size = cursor_u8(&header);
	if (p->encoding.version >= 4)
		cursor_u8(&header); /* operations in an instruction: 1 but for VLIW */
	cursor_u8(&header);	    /* whether rows start as statements */
	p->line_base = (int8_t)cursor_u8(&header);
	p->line_range = cursor_u8(&header);
	p->first_special = cursor_u8(&header);
	p->operand_counts = cursor_take(&header, p->first_special - 1ULL, 1);
	if (p->encoding.version >= 5) {
		TRY(read_described_paths(p, &header, true));
		TRY(read_described_paths(p, &header, false));
	} else {
		TRY(read_old_paths(p->table, &header));
	}
	if (header.overrun || !p->line_range || p->encoding.version < 2 || p->encoding.version > 5)
		cursor_fail(c);
	return NULL;
}

/* Of rows at one address, only the last covers any code. */
static inline struct perch_error *add_row(struct line_program *p, struct line_registers now)
{
	struct line_table *table = p->table;
	size_t count = table->rows.count;

	TRY(vec_reserve(&table->rows, count + 1));
	if (likely(count > p->sequence_start))
		count -= table->rows.items[count - 1].address == now.address;
	table->rows.items[count] = (struct line_row){ now.address, now.line, now.file, now.column };
	table->rows.count = count + 1;
	return NULL;
}

static struct perch_error *end_sequence(struct line_program *p, uint64_t end)
{
	struct line_table *table = p->table;
	struct line_sequence sequence = { p->sequence_start, table->rows.count };

	if (sequence.first == sequence.end)
		return NULL;
	uint64_t start = table->rows.items[sequence.first].address;
	if (start < table->code_start) {
		table->rows.count = sequence.first;
		return NULL;
	}
	p->sequence_start = sequence.end;
	TRY(vec_push(&table->sequences, sequence));
	return ranges_add(&table->ranges, start, end, table->sequences.count - 1);
}

static const struct line_registers at_start = { .file = 1, .line = 1 };

static inline struct perch_error *run_extended(struct line_program *p, struct line_registers *now,
					       struct cursor c)
{
	switch (cursor_u8(&c)) {
	case DW_LNE_end_sequence:
		TRY(end_sequence(p, now->address));
		*now = at_start;
		return NULL;
	case DW_LNE_set_address:
		now->address = cursor_left(&c) == 8 ? cursor_u64(&c) : cursor_u32(&c);
		return NULL;
	case DW_LNE_define_file:
		return read_old_file(p->table, cursor_string(&c), &c);
	default:
		return NULL;
	}
}

static inline struct perch_error *run_standard(struct line_program *p, struct line_registers *now,
					       unsigned opcode, struct cursor *c)
{
	uint64_t number;

	switch (opcode) {
	case 0:
		return run_extended(p, now, cursor_split(c, cursor_uleb(c)));
	case DW_LNS_copy:
		return add_row(p, *now);
	case DW_LNS_advance_pc:
		now->address += cursor_uleb(c) * p->instruction_size;
		break;
	case DW_LNS_advance_line:
		now->line += cursor_sleb(c);
		break;
	case DW_LNS_set_file:
		number = cursor_uleb(c);
		now->file = MIN(number, (1U << LINE_FILE_BITS) - 1);
		break;
	case DW_LNS_set_column:
		number = cursor_uleb(c);
		now->column = number >> LINE_COLUMN_BITS ? 0 : number;
		break;
	case DW_LNS_const_add_pc:
		now->address +=
			(UINT8_MAX - p->first_special) / p->line_range * p->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		now->address += cursor_u16(c);
		break;
	default:
		for (int i = 0; i < p->operand_counts[opcode - 1]; i++)
			cursor_uleb(c);
	}
	return NULL;
}

/* Large programs have millions of opcodes, most of them special. */
static struct perch_error *run(struct line_program *p, struct cursor c)
{
	struct line_registers now = at_start;
	struct line_step steps[UINT8_MAX + 1];
	unsigned first_special = p->first_special;

	for (unsigned i = 0; first_special + i < COUNT_OF(steps); i++)
		steps[first_special + i] =
			(struct line_step){ i / p->line_range * p->instruction_size,
					    p->line_base + i % p->line_range };
	while (cursor_left(&c)) {
		unsigned opcode = cursor_u8(&c);

		if (opcode < first_special) {
			TRY(run_standard(p, &now, opcode, &c));
			continue;
		}
		now.address += steps[opcode].address;
		now.line += steps[opcode].line;
		TRY(add_row(p, now));
	}
	return NULL;
}

struct perch_error *line_table_read(struct line_table *table, uint64_t offset)
{
	struct cursor c = dwarf_file_cursor(table->home, DEBUG_LINE, offset);
	struct line_program program = { .table = table };

	TRY(read_header(&program, &c));
	if (cursor_left(&c))
		TRY(run(&program, c));
	ranges_sort(&table->ranges);
	return NULL;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const struct range *range = ranges_find(&table->ranges, address);

	if (!range)
		return NULL;
	struct line_sequence rows = table->sequences.items[range->item];
	const struct line_row *first = &table->rows.items[rows.first];

	return first + count_leading(i, rows.end - rows.first - 1, first[i + 1].address <= address);
}

static const char *join(struct arena *arena, const char *folder, const char *path)
{
	if (!folder || !*folder || *path == '/')
		return arena_strndup(arena, path, PATH_MAX);
	return arena_printf(arena, "%.*s/%.*s", PATH_MAX, folder, PATH_MAX, path);
}

struct perch_error *line_table_path(struct line_table *table, uint64_t file, struct arena *arena,
				    const char **path)
{
	*path = NULL;
	if (file >= table->files.count)
		return NULL;

	struct line_file *entry = &table->files.items[file];
	if (!entry->path) {
		const char *name = dwarf_file_fetch_text(table->home, entry->name);
		const char *folder = entry->folder < table->folders.count
					     ? table->folders.items[entry->folder].name
					     : "";

		folder = dwarf_file_fetch_text(table->home, folder);
		if (!name || !*name || !folder)
			return NULL;
		entry->path = NEED(join(arena, folder, name));
		/* DWARF 5 repeats the unit's folder as number 0. */
		if (entry->folder || !*folder)
			entry->path = NEED(join(arena, table->unit_folder, entry->path));
	}
	*path = entry->path;
	return NULL;
}

void line_table_release(struct line_table *table)
{
	vec_release(&table->folders);
	vec_release(&table->files);
	vec_release(&table->rows);
	vec_release(&table->sequences);
	vec_release(&table->ranges.all);
}
