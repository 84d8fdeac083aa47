/* base/vec.h: growable arrays. A zeroed one is empty. Growth moves the items. */
#pragma once

#include "base/error.h"

#define VEC(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

MUST_USE struct perch_error *vec_grow(void *items_variable, size_t *capacity, size_t wanted,
				      size_t item_size);

/* Makes room for @wanted items in all. Gives an error. */
#define vec_reserve(vec, wanted) \
	(likely((wanted) <= (vec)->capacity) \
		 ? NULL \
		 : vec_grow(&(vec)->items, &(vec)->capacity, (wanted), sizeof(*(vec)->items)))

/* Appends one item, which may be a compound literal. Gives an error. */
#define vec_push(vec, ...) \
	({ \
		__auto_type vec_ = (vec); \
		struct perch_error *failure_ = vec_reserve(vec_, vec_->count + 1); \
		if (likely(!failure_)) { \
			vec_->items[vec_->count] = (__VA_ARGS__); \
			vec_->count++; \
		} \
		failure_; \
	})

/* Sets the count, zeroing any new items. Gives an error. */
#define vec_resize(vec, wanted) \
	({ \
		__auto_type vec_ = (vec); \
		size_t wanted_ = (wanted); \
		struct perch_error *failure_ = vec_reserve(vec_, wanted_); \
		if (!failure_ && wanted_ > vec_->count) \
			__builtin_memset(vec_->items + vec_->count, 0, \
					 (wanted_ - vec_->count) * sizeof(*vec_->items)); \
		if (!failure_) \
			vec_->count = wanted_; \
		failure_; \
	})

/* Makes items[@index] exist, zeroing any new items. Gives an error. */
#define vec_cover(vec, index) \
	(likely((index) < (vec)->count) ? NULL : vec_resize(vec, (size_t)(index) + 1))

/* @item points at each item in turn. */
#define vec_for_each(item, vec) \
	for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare) \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) \
			  : (void)0)

/* Frees the array of any VEC and leaves it empty. Also for AUTO. */
static inline void vec_release(void *vec)
{
	VEC(void) any;

	__builtin_memcpy(&any, vec, sizeof(any));
	free(any.items);
	__builtin_memset(vec, 0, sizeof(any));
}
