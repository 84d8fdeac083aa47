/* abi/tool_record.c: swaps the numbers in tool records, by the layouts in abi/kernel.h. */
#include "abi/tool_record.h"

enum {
	AUXTRACE_SIZE = 48
};

#define LAYOUT(name, layout) [PERF_RECORD_##name] = (layout),
static const char *const layouts[] = { TOOL_RECORDS(LAYOUT) };

static void convert(struct cursor *c, const char *layout, struct bytes *out)
{
	const char *repeated = strchr(layout, '*');

	for (const char *next = layout; *next || repeated; next++) {
		size_t width;
		const uint8_t *from;
		uint8_t *to;

		if (!*next || *next == '*')
			next = repeated + 1;
		width = *next == 't' ? 16 : *next - '0';
		if (width > cursor_left(c))
			return;
		from = cursor_take(c, width, 1);
		to = bytes_extend(out, width);
		for (size_t i = 0; to && i < width; i++)
			to[i] = from[*next != 't' && c->swap != out->swap ? width - 1 - i : i];
	}
}

static void convert_cpu_map(struct cursor *c, struct bytes *out)
{
	enum {
		LIST,
		MASK
	};
	struct cursor ahead = *c;
	uint16_t kind = cursor_u16(&ahead);

	cursor_u16(&ahead);
	if (kind == MASK)
		convert(c, cursor_u16(&ahead) == sizeof(uint64_t) ? "2224*8" : "222*4", out);
	else
		convert(c, kind == LIST ? "*2" : "21122", out);
}

static void convert_attr(struct cursor *c, struct bytes *out)
{
	struct cursor ahead = *c;
	struct attr attr;

	attr_parse(&ahead, &attr);
	if (ahead.overrun)
		return;
	attr_emit(out, &attr);
	*c = ahead;
}

static void copy_rest(struct cursor *c, struct bytes *out)
{
	bytes_put(out, c->pos, cursor_left(c));
}

void record_convert_header(struct span record, bool swap, struct bytes *out)
{
	struct cursor c = cursor_over(record.data, record.size, swap);

	convert(&c, "422", out);
	copy_rest(&c, out);
}

bool tool_record_convert(struct span record, bool swap, struct bytes *out)
{
	struct cursor c = cursor_over(record.data, record.size, swap), ahead = c;
	uint32_t type = cursor_u32(&ahead);
	uint64_t update;

	if (type >= COUNT_OF(layouts) || !layouts[type]) {
		record_convert_header(record, swap, out);
		return false;
	}
	convert(&c, "422", out);
	ahead = c;
	update = type == PERF_RECORD_EVENT_UPDATE ? cursor_u64(&ahead) : EVENT_UPDATE_NAME;
	if (type == PERF_RECORD_HEADER_ATTR)
		convert_attr(&c, out);
	convert(&c, layouts[type], out);
	if (update == EVENT_UPDATE_SCALE)
		convert(&c, "8", out);
	if (type == PERF_RECORD_CPU_MAP || update == EVENT_UPDATE_CPUS)
		convert_cpu_map(&c, out);
	copy_rest(&c, out);
	return true;
}

uint64_t tool_record_payload_size(struct span record, bool swap)
{
	struct cursor c = cursor_over(record.data, record.size, swap);
	uint32_t type = cursor_u32(&c);

	cursor_u32(&c);
	if (type == PERF_RECORD_HEADER_TRACING_DATA)
		return cursor_u32(&c);
	/* Other tools once used this number for records of their own. */
	if (type == PERF_RECORD_AUXTRACE && record.size == AUXTRACE_SIZE)
		return cursor_u64(&c);
	return 0;
}
