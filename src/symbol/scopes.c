/* symbol/scopes.c: walks as little of a unit's tree as an address needs. */
#include "symbol/scopes.h"

#include <dwarf.h>

enum {
	DEEPEST_TREE = 512
};

#define for_each_child(child, parent) \
	for (int more_ = dwarf_child(parent, &child); !more_; \
	     more_ = dwarf_siblingof(&child, &child))

struct perch_error *scopes_add_ranges(struct ranges *ranges, Dwarf_Die *die, uint64_t code_start,
				      size_t item)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start >= code_start)
			TRY(ranges_add(ranges, start, end, item));
	return NULL;
}

static struct perch_error *add_function(struct scopes *scopes, Dwarf_Die *die)
{
	size_t before = scopes->ranges.all.count;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return NULL;
	TRY(scopes_add_ranges(&scopes->ranges, die, scopes->code_start, scopes->functions.count));
	if (scopes->ranges.all.count == before)
		return NULL;
	return vec_push(&scopes->functions, (struct function){ *die });
}

/*
 * Nearly all functions lie directly in the unit or a namespace. Those inside a type or another
 * function, such as lambdas, are sought in a second, slower walk.
 */
static struct perch_error *find_functions(struct scopes *scopes, Dwarf_Die *parent, bool is_nested,
					  unsigned depth)
{
	bool seeks_nested = scopes->sought == SOUGHT_NESTED;
	Dwarf_Die die;

	if (depth > DEEPEST_TREE)
		return NULL;
	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && is_nested == seeks_nested)
			TRY(add_function(scopes, &die));
		if (tag == DW_TAG_namespace || tag == DW_TAG_module)
			TRY(find_functions(scopes, &die, is_nested, depth + 1));
		else if (seeks_nested)
			TRY(find_functions(scopes, &die, true, depth + 1));
	}
	return NULL;
}

static struct perch_error *find_calls(struct function *function, Dwarf_Die *parent, size_t caller,
				      unsigned depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_TREE)
		return NULL;
	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		size_t place = function->scopes.count;

		if (tag == DW_TAG_inlined_subroutine) {
			TRY(vec_push(&function->scopes, (struct scope){ die, place - caller }));
			TRY(scopes_add_ranges(&function->ranges, &die, 0, place));
			TRY(find_calls(function, &die, place, depth + 1));
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			TRY(find_calls(function, &die, caller, depth + 1));
		}
	}
	return NULL;
}

struct perch_error *scopes_find(struct scopes *scopes, uint64_t address, struct scope **scope)
{
	const struct range *range;

	*scope = NULL;
	while (!(range = ranges_find(&scopes->ranges, address))) {
		if (scopes->sought == SOUGHT_NESTED)
			return NULL;
		scopes->sought++;
		TRY(find_functions(scopes, &scopes->unit, false, 0));
		ranges_sort(&scopes->ranges);
	}

	struct function *function = &scopes->functions.items[range->item];
	if (!function->scopes.count) {
		TRY(vec_push(&function->scopes, (struct scope){ function->die }));
		TRY(find_calls(function, &function->die, 0, 0));
		ranges_sort(&function->ranges);
	}

	size_t innermost = 0;
	for (range = ranges_find(&function->ranges, address); range;
	     range = ranges_find_next(&function->ranges, range, address))
		innermost = MAX(innermost, range->item);
	*scope = &function->scopes.items[innermost];
	return NULL;
}

void scopes_release(struct scopes *scopes)
{
	vec_for_each(function, &scopes->functions) {
		vec_release(&function->scopes);
		vec_release(&function->ranges.all);
	}
	vec_release(&scopes->functions);
	vec_release(&scopes->ranges.all);
}
