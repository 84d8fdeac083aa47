#include "base/bytes.h"

#include "base/vec.h"

void *bytes_extend(struct bytes *b, size_t size)
{
	size_t wanted;

	b->failed |= __builtin_add_overflow(b->size, size, &wanted);
	if (!b->failed && (wanted > b->capacity || !b->data))
		b->failed = vec_grow(&b->data, &b->capacity, wanted, 1);
	if (b->failed)
		return NULL;
	b->size = wanted;
	return b->data + wanted - size;
}

void bytes_put(struct bytes *b, const void *data, size_t size)
{
	void *room = bytes_extend(b, size);

	if (room && size)
		memcpy(room, data, size);
}

void bytes_put_zeros(struct bytes *b, size_t count)
{
	void *room = bytes_extend(b, count);

	if (room)
		memset(room, 0, count);
}

void bytes_release(struct bytes *b)
{
	free(b->data);
	*b = (struct bytes){ .swap = b->swap };
}
