/* dwarf/scopes.c: walks as little of a unit's tree as an address needs. */
#include "dwarf/scopes.h"

#include <dwarf.h>

#include "elf/limits.h"

static bool goes_forward(struct scopes *scopes, const Dwarf_Die *die, unsigned depth)
{
	if ((uintptr_t)die->addr <= (uintptr_t)scopes->last_entry)
		return false;
	scopes->last_entry = die->addr;
	scopes->met_limit |= depth >= DEEPEST_TREE;
	return depth < DEEPEST_TREE;
}

#define for_each_child(child, parent) \
	for (int end_ = dwarf_child(parent, &child); !end_ && goes_forward(scopes, &child, depth); \
	     end_ = dwarf_siblingof(&child, &child))

struct perch_error *scopes_add_ranges(struct scopes *scopes, Dwarf_Die *die, struct ranges *ranges,
				      size_t item)
{
	struct range_list list = range_list_of(&scopes->lists, die);

	for (uint64_t start, end; range_list_next(&list, &start, &end);) {
		if (++scopes->range_count > MOST_RANGES) {
			scopes->met_limit = true;
			break;
		}
		if (start >= scopes->code_start)
			TRY(ranges_add(ranges, start, end, item));
	}
	return NULL;
}

static struct perch_error *add_function(struct scopes *scopes, Dwarf_Die *die)
{
	size_t before = scopes->ranges.all.count;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return NULL;
	TRY(scopes_add_ranges(scopes, die, &scopes->ranges, scopes->functions.count));
	if (scopes->ranges.all.count == before)
		return NULL;
	return vec_push(&scopes->functions, (struct function){ .die = *die });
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

static struct perch_error *find_calls(struct scopes *scopes, struct function *function,
				      Dwarf_Die *parent, size_t caller, unsigned depth)
{
	Dwarf_Die die;

	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		size_t index = function->scopes.count;

		if (tag == DW_TAG_inlined_subroutine) {
			TRY(vec_push(
				&function->scopes,
				(struct dwarf_scope){ .die = die, .distance = index - caller }));
			TRY(scopes_add_ranges(scopes, &die, &function->ranges, index));
			TRY(find_calls(scopes, function, &die, index, depth + 1));
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			TRY(find_calls(scopes, function, &die, caller, depth + 1));
		}
	}
	return NULL;
}

struct perch_error *scopes_find(struct scopes *scopes, uint64_t address, struct dwarf_scope **scope)
{
	const struct range *range;

	*scope = NULL;
	while (!(range = ranges_find(&scopes->ranges, address))) {
		if (scopes->sought == SOUGHT_NESTED)
			return NULL;
		scopes->sought++;
		scopes->last_entry = NULL;
		TRY(find_functions(scopes, &scopes->unit, false, 0));
		ranges_sort(&scopes->ranges);
	}

	struct function *function = &scopes->functions.items[range->item];
	if (!function->scopes.count) {
		TRY(vec_push(&function->scopes, (struct dwarf_scope){ .die = function->die }));
		scopes->last_entry = NULL;
		TRY(find_calls(scopes, function, &function->die, 0, 0));
		ranges_sort(&function->ranges);
	}

	size_t innermost = 0;
	for (range = ranges_find(&function->ranges, address); range;
	     range = ranges_find_next(&function->ranges, range, address))
		innermost = MAX(innermost, range->item);
	*scope = &function->scopes.items[innermost];
	return NULL;
}

static bool find_call(struct scopes *scopes, Dwarf_Die *parent, uint64_t return_address,
		      Dwarf_Die *callee, unsigned depth)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address;
	Dwarf_Die die;

	for_each_child(die, parent) {
		int tag = dwarf_tag(&die);
		bool is_gnu = tag == DW_TAG_GNU_call_site;

		if (!is_gnu && tag != DW_TAG_call_site) {
			if (find_call(scopes, &die, return_address, callee, depth + 1))
				return true;
		} else if (dwarf_formaddr(dwarf_attr(&die,
						     is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc,
						     &attribute),
					  &address) == 0 &&
			   address == return_address) {
			return dwarf_formref_die(
				dwarf_attr(&die, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin,
					   &attribute),
				callee);
		}
	}
	return false;
}

bool scopes_find_callee(struct scopes *scopes, struct dwarf_scope *scope, uint64_t return_address,
			Dwarf_Die *callee)
{
	while (scope->distance)
		scope -= scope->distance;
	scopes->last_entry = NULL;
	return find_call(scopes, &scope->die, return_address, callee, 0);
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
