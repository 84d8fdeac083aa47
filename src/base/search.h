/* base/search.h: binary search. */
#pragma once

#include <stddef.h>

/*
 * How many leading items of a VEC meet @condition, an expression of the pointer @item. The VEC must
 * be partitioned: every item that meets it comes before those that do not.
 */
#define vec_count_leading(item, vec, condition) \
	({ \
		size_t low_ = 0; \
		for (size_t high_ = (vec)->count; low_ < high_;) { \
			size_t middle_ = (low_ + high_) / 2; \
			__auto_type item = &(vec)->items[middle_]; \
			if (condition) \
				low_ = middle_ + 1; \
			else \
				high_ = middle_; \
		} \
		low_; \
	})
