#include "base/vec.h"

#include <string.h>

struct perch_error *vec_grow(void *items_variable, size_t *capacity, size_t wanted,
			     size_t item_size)
{
	size_t grown = MAX(wanted, MAX(*capacity * 2, 8));
	void *items;

	memcpy(&items, items_variable, sizeof(items));
	items = NEED(reallocarray(items, grown, item_size));
	memcpy(items_variable, &items, sizeof(items));
	*capacity = grown;
	return NULL;
}
