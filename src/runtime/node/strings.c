#include "runtime/node/strings.h"

#include "base/text.h"

enum {
	/* The bits of a string's instance type. */
	FORM_MASK = 7,
	SEQUENTIAL = 0,
	CONCATENATED = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
	IS_ONE_BYTE = 8,
	IS_UNCACHED = 16, /* only a C++ method knows where its characters are */

	MOST_STEPS = 256,
	MOST_PIECES = 64,
	LONGEST_SOURCE = 64 << 20,
	MOST_LINES = 4 << 20,
	CHUNK_SIZE = 32 << 10,
};

struct string_pieces {
	struct string_piece {
		uint64_t address;
		uint32_t length, width;
	} items[MOST_PIECES];
	unsigned count, steps;
};

/* Lists the runs of characters of @string from index @from up to @to, or to its end. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_STEPS bounds it */
static bool list_pieces(const struct v8_heap *heap, uint64_t string, uint64_t from, uint64_t to,
			struct string_pieces *pieces)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t map = v8_field(heap, string, 0);

	/* The collector has just moved it, and left its untagged address in place of the map. */
	if (v8_is_object(map + 1))
		string = map + 1;

	int32_t type = v8_type(heap, string);

	if (type < 0 || type >= layout->first_nonstring_type || ++pieces->steps > MOST_STEPS)
		return false;
	to = MIN(to, memory_u32(heap->memory, string - 1 + layout->string_length));
	if (from >= to)
		return true;

	uint64_t first = v8_field(heap, string, layout->string_chars);
	uint64_t second = v8_field(heap, string, layout->string_chars + V8_WORD);
	uint64_t address = string - 1 + layout->string_chars;
	uint32_t width = type & IS_ONE_BYTE ? 1 : 2, split;

	switch (type & FORM_MASK) {
	case THIN:
		return list_pieces(heap, first, from, to, pieces);
	case SLICED:
		return list_pieces(heap, first, from + v8_smi(second), to + v8_smi(second), pieces);
	case CONCATENATED:
		split = memory_u32(heap->memory, first - 1 + layout->string_length);
		return list_pieces(heap, first, from, to, pieces) &&
		       (to <= split ||
			list_pieces(heap, second, MAX(from, split) - split, to - split, pieces));
	case EXTERNAL:
		address = type & IS_UNCACHED ? 0 : second;
		break;
	case SEQUENTIAL:
		break;
	default:
		return false;
	}
	if (!address || pieces->count == MOST_PIECES)
		return false;
	pieces->items[pieces->count++] =
		(struct string_piece){ address + from * width, to - from, width };
	return true;
}

bool v8_read_text(const struct v8_heap *heap, uint64_t string, char *text, size_t size)
{
	enum {
		LONGEST_CHARACTER = 4
	};
	struct string_pieces pieces = {};
	bool is_read = list_pieces(heap, string, 0, size, &pieces);
	char *next = text, *end = text + size - LONGEST_CHARACTER;
	uint32_t high = 0; /* the first of a surrogate pair */

	for (struct string_piece *piece = pieces.items; piece < pieces.items + pieces.count;
	     piece++) {
		for (uint64_t i = 0; i < piece->length && next < end && is_read; i++) {
			uint32_t unit = 0;

			is_read = memory_read(heap->memory, piece->address + i * piece->width,
					      &unit, piece->width);
			if (high && unit >> 10 == 0xdc00 >> 10)
				unit = 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
			high = unit >> 10 == 0xd800 >> 10 ? unit : 0;
			if (!high)
				next = text_put_utf8(next, unit ?: '?');
		}
	}
	*(is_read ? next : text) = '\0';
	return is_read;
}

struct line_scan {
	VEC(uint32_t) ends;
	uint32_t position;
	bool follows_return;
};

static void line_scan_release(struct line_scan *scan)
{
	vec_release(&scan->ends);
}

/* In JavaScript, a line ends with CR, LF, both, or Unicode's line or paragraph separator. */
static struct perch_error *scan_chunk(struct line_scan *scan, const uint8_t *chunk, size_t length,
				      size_t width)
{
	for (size_t i = 0; i < length; i++) {
		uint32_t unit = width == 1 ? chunk[i] : chunk[2 * i] | chunk[2 * i + 1] << 8;

		if (likely(unit > '\r' && unit >> 1 != 0x2028 >> 1)) {
			scan->follows_return = false;
			continue;
		}
		if (unit == '\n' && scan->follows_return)
			scan->ends.count--;
		if (unit == '\n' || unit >= '\r')
			TRY(vec_push(&scan->ends, scan->position + i));
		scan->follows_return = unit == '\r';
	}
	scan->position += length;
	return NULL;
}

struct perch_error *v8_read_lines(struct v8_heap *heap, uint64_t source, uint32_t **ends,
				  uint32_t *count)
{
	AUTO(line_scan_release) struct line_scan scan = {};
	struct string_pieces pieces = {};
	uint8_t chunk[CHUNK_SIZE];

	if (!list_pieces(heap, source, 0, LONGEST_SOURCE, &pieces))
		return NULL;
	for (struct string_piece *piece = pieces.items; piece < pieces.items + pieces.count;
	     piece++) {
		for (size_t done = 0, part; done < piece->length && scan.ends.count < MOST_LINES;
		     done += part) {
			part = MIN(piece->length - done, CHUNK_SIZE / piece->width);
			if (!memory_read_now(heap->memory, piece->address + done * piece->width,
					     chunk, part * piece->width))
				return NULL;
			TRY(scan_chunk(&scan, chunk, part, piece->width));
		}
	}
	TRY(vec_push(&scan.ends, scan.position));
	*count = scan.ends.count;
	*ends = NEED(arena_copy(&heap->arena, scan.ends.items, scan.ends.count * sizeof(uint32_t)));
	return NULL;
}
