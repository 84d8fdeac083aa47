/* base/search.h: binary search. */
#pragma once

#include <stddef.h>

/*
 * How many of the indexes from 0 to @count meet @condition, an expression of @index. Every index
 * that meets it must come before those that do not.
 */
#define count_leading(index, count, condition) \
	({ \
		size_t low_ = 0; \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t index = (low_ + high_) / 2; \
			if (condition) \
				low_ = (index) + 1; \
			else \
				high_ = (index); \
		} \
		low_; \
	})

/* The same for the items of a VEC, with an expression of the pointer @item. */
#define vec_count_leading(item, vec, condition) \
	count_leading(middle_, (vec)->count, ({ \
			      __auto_type item = &(vec)->items[middle_]; \
			      condition; \
		      }))
