/* symbol/jit/jitdump.c: parses and writes a jitdump's header and records. */
#include "symbol/jit/jitdump.h"

#include "base/text.h"

#define MAGIC 0x4a695444U
#define PADDING_OF_V8 0xdeadbeefU

enum {
	HEADER_SIZE = 40,
	RECORD_HEADER_SIZE = 16,
	FLAG_CPU_TIMESTAMPS = 1,
	ELF_HEADER_SIZE = 0x40
};

bool jitdump_is_path(const char *path)
{
	const char *pid = text_after(basename(path), "jit-");

	return pid && strspn(pid, "0123456789") && text_ends_with(pid, ".dump");
}

bool jitdump_parse_header(struct cursor *c, struct jitdump_header *header)
{
	uint32_t magic = cursor_u32(c);

	header->swap = c->swap = magic == bswap_32(MAGIC);
	cursor_u32(c); /* the version */
	uint32_t size = cursor_u32(c);
	header->machine = cursor_u32(c);
	header->is_from_v8 = cursor_u32(c) == PADDING_OF_V8;
	cursor_u32(c); /* the pid */
	header->time = cursor_u64(c);
	header->has_cpu_timestamps = cursor_u64(c) & FLAG_CPU_TIMESTAMPS;
	cursor_take(c, (uint64_t)size - HEADER_SIZE, 1);
	return !c->overrun && (magic == MAGIC || header->swap);
}

static void parse_code(struct cursor *c, struct jitdump_record *record)
{
	/* The pid and tid, the address again, and where it has moved from. */
	cursor_take(c, record->type == JITDUMP_MOVE ? 3 : 2, sizeof(uint64_t));
	record->address = cursor_u64(c);
	record->size = cursor_u64(c);
	record->index = cursor_u64(c);
	if (record->type == JITDUMP_MOVE)
		return;
	record->name = cursor_string(c);
	/* The code comes last, and some JITs leave it out. */
	if (record->size <= cursor_left(c))
		record->bytes = (struct span){ c->end - record->size, record->size };
	c->overrun |= record->size > UINT32_MAX;
}

static void parse_body(struct cursor *c, struct jitdump_record *record)
{
	uint64_t size;

	switch (record->type) {
	case JITDUMP_LOAD:
	case JITDUMP_MOVE:
		parse_code(c, record);
		break;
	case JITDUMP_LINES:
		record->address = cursor_u64(c);
		record->line_count = cursor_u64(c);
		record->bytes = cursor_span(c, cursor_left(c));
		break;
	case JITDUMP_UNWINDING:
		size = cursor_u64(c);
		record->eh_frame_header_size = cursor_u64(c);
		cursor_u64(c); /* how much of it is mapped */
		record->bytes = cursor_span(c, size);
		c->overrun |= record->eh_frame_header_size > size;
		break;
	default:
		break;
	}
}

bool jitdump_parse_record(struct cursor *c, struct jitdump_record *record)
{
	struct cursor rest = *c;

	*record = (struct jitdump_record){ .type = (int32_t)cursor_u32(&rest) };
	record->length = cursor_u32(&rest);
	record->time = cursor_u64(&rest);
	if (!rest.overrun && record->length < RECORD_HEADER_SIZE)
		record->type = JITDUMP_DAMAGED;
	struct cursor body = cursor_split(&rest, (uint64_t)record->length - RECORD_HEADER_SIZE);
	if (rest.overrun)
		return false;
	parse_body(&body, record);
	if (body.overrun)
		record->type = JITDUMP_DAMAGED;
	*c = rest;
	return true;
}

bool jitdump_parse_line(struct cursor *c, struct jitdump_line *line)
{
	line->address = cursor_u64(c);
	line->line = cursor_u32(c);
	cursor_u32(c); /* a discriminator or a column */

	const char *file = cursor_string(c);
	if (!text_equals(file, "\xff")) /* "as before" */
		line->file = file;
	return !c->overrun;
}

/*
 * V8 and LLVM count the ELF header that `perf inject` will put before the code. Only V8 signs its
 * files, but LLVM always has a line for the first instruction.
 */
uint64_t jitdump_line_bias(const struct jitdump_header *header, struct cursor lines,
			   uint64_t code_address)
{
	bool is_biased = header->is_from_v8 || cursor_u64(&lines) == code_address + ELF_HEADER_SIZE;

	return is_biased ? ELF_HEADER_SIZE : 0;
}

void jitdump_put_header(struct bytes *b, const struct jitdump_header *header)
{
	bytes_put_u32(b, MAGIC);
	bytes_put_u32(b, 1);
	bytes_put_u32(b, HEADER_SIZE);
	bytes_put_u32(b, header->machine);
	bytes_put_u32(b, header->is_from_v8 ? PADDING_OF_V8 : 0);
	bytes_put_u32(b, 0);
	bytes_put_u64(b, header->time);
	bytes_put_u64(b, header->has_cpu_timestamps ? FLAG_CPU_TIMESTAMPS : 0);
}

static void put_code(struct bytes *b, const struct jitdump_record *record)
{
	bytes_put_u64(b, 0); /* the pid and tid */
	bytes_put_u64(b, record->address);
	if (record->type == JITDUMP_MOVE)
		bytes_put_u64(b, 0); /* where it was */
	bytes_put_u64(b, record->address);
	bytes_put_u64(b, record->size);
	bytes_put_u64(b, record->index);
	if (record->type == JITDUMP_LOAD)
		bytes_put(b, record->name, strlen(record->name) + 1);
}

void jitdump_put_record(struct bytes *b, const struct jitdump_record *record)
{
	size_t start = b->size;

	bytes_put_u32(b, record->type);
	bytes_put_u32(b, 0);
	bytes_put_u64(b, record->time);
	if (record->type == JITDUMP_LOAD || record->type == JITDUMP_MOVE)
		put_code(b, record);
	if (record->type == JITDUMP_LINES) {
		bytes_put_u64(b, record->address);
		bytes_put_u64(b, record->line_count);
		bytes_put(b, record->bytes.data, record->bytes.size);
	}
	bytes_set_u32(b, start + sizeof(uint32_t), b->size - start);
}
