/* abi/attr.c: perf_event_attr to and from its bytes. */
#include "abi/attr.h"

#include "abi/bit_fields.h"

#define PLUS_SIZE(name, bits) +(bits) / 8
enum {
	FLAGS_END = ATTR_FIELDS_BEFORE_FLAGS(PLUS_SIZE) + sizeof(uint64_t),
	KNOWN_SIZE = FLAGS_END ATTR_FIELDS_AFTER_FLAGS(PLUS_SIZE),
};

#define GET_FIELD(name, bits) attr->name = cursor_u##bits(c);
#define GET_FLAG(name, width) attr->name = bit_fields_get(&flags, width);
#define PUT_FIELD(name, bits) bytes_put_u##bits(out, attr->name);
#define PUT_FLAG(name, width) bit_fields_put(&flags, width, attr->name);

static void get_fields(struct cursor *c, struct attr *attr)
{
	struct bit_fields flags = { .from_top = HOST_IS_BIG_ENDIAN != c->swap };

	ATTR_FIELDS_BEFORE_FLAGS(GET_FIELD)
	flags.word = cursor_u64(c);
	ATTR_FLAGS(GET_FLAG)
	ATTR_FIELDS_AFTER_FLAGS(GET_FIELD)
}

static void put_fields(struct bytes *out, const struct attr *attr)
{
	struct bit_fields flags = { .from_top = HOST_IS_BIG_ENDIAN != out->swap };

	ATTR_FIELDS_BEFORE_FLAGS(PUT_FIELD)
	ATTR_FLAGS(PUT_FLAG)
	bytes_put_u64(out, flags.word);
	ATTR_FIELDS_AFTER_FLAGS(PUT_FIELD)
}

/* The first kernels left the size zero. */
static uint32_t stated_size(struct cursor c)
{
	uint32_t size;

	cursor_u32(&c);
	size = cursor_u32(&c);
	return size ? size : PERF_ATTR_SIZE_VER0;
}

void attr_parse(struct cursor *c, struct attr *attr)
{
	uint32_t size = stated_size(*c);
	const uint8_t *bytes = cursor_take(c, size, 1);
	uint8_t known[KNOWN_SIZE] = {};
	struct cursor fields = cursor_over(known, sizeof(known), c->swap);

	*attr = (struct attr){};
	if (!bytes || size < PERF_ATTR_SIZE_VER0 || size > ATTR_MAX_SIZE) {
		cursor_fail(c);
		return;
	}
	memcpy(known, bytes, MIN(size, sizeof(known)));
	get_fields(&fields, attr);
	attr->size = size;
	if (size > KNOWN_SIZE)
		attr->tail = (struct span){ bytes + KNOWN_SIZE, size - KNOWN_SIZE };
}

void attr_emit(struct bytes *out, const struct attr *attr)
{
	struct attr sized = *attr;
	size_t start = out->size;

	if (!sized.size)
		sized.size = attr_needed_size(attr);
	put_fields(out, &sized);
	bytes_put(out, attr->tail.data, attr->tail.size);
	if (out->size - start < sized.size)
		bytes_put_zeros(out, sized.size - (out->size - start));
	else
		out->size = start + sized.size;
}

uint32_t attr_needed_size(const struct attr *attr)
{
	uint32_t end = FLAGS_END, needed = ATTR_SIZE_PORTABLE;

	for (size_t i = 0; i < attr->tail.size; i++)
		if (attr->tail.data[i])
			return KNOWN_SIZE + attr->tail.size;
#define COVER_FIELD(name, bits) \
	end += (bits) / 8; \
	if (attr->name) \
		needed = MAX(needed, end);
	ATTR_FIELDS_AFTER_FLAGS(COVER_FIELD)
	return needed;
}
