/* dwarf/scopes.c: walks as little of a unit's tree as an address needs. */
#include "dwarf/scopes.h"

#include "elf/limits.h"

/* dwarf_walk_next(), but a list of children at too great a @depth counts as empty. */
static bool next_child(struct scopes *scopes, struct dwarf_walk *walk, struct dwarf_entry *entry,
		       unsigned depth)
{
	while (dwarf_walk_next(walk, entry)) {
		if (depth < DEEPEST_TREE)
			return true;
		scopes->met_limit = true;
		dwarf_walk_skip(walk, entry);
	}
	scopes->met_damage |= walk->met_damage;
	return false;
}

struct perch_error *scopes_add_ranges(struct scopes *scopes, const struct dwarf_entry *entry,
				      struct ranges *ranges, size_t item)
{
	struct range_list list = range_list_of(entry);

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

static struct perch_error *add_function(struct scopes *scopes, const struct dwarf_entry *entry)
{
	size_t before = scopes->ranges.all.count;

	TRY(scopes_add_ranges(scopes, entry, &scopes->ranges, scopes->functions.count));
	if (scopes->ranges.all.count == before)
		return NULL;
	return vec_push(&scopes->functions, (struct function){ .entry = *entry });
}

/*
 * Nearly all functions lie directly in the unit or a namespace. Those inside a type or another
 * function, such as lambdas, are sought in a second, slower walk.
 */
static struct perch_error *find_functions(struct scopes *scopes, struct dwarf_walk *walk,
					  bool is_nested, unsigned depth)
{
	bool seeks_nested = scopes->sought == SOUGHT_NESTED;

	for (struct dwarf_entry entry; next_child(scopes, walk, &entry, depth);) {
		unsigned tag = entry.layout->tag;
		bool is_namespace = tag == DW_TAG_namespace || tag == DW_TAG_module;

		if (tag == DW_TAG_subprogram && entry.layout->has_code && is_nested == seeks_nested)
			TRY(add_function(scopes, &entry));
		if (!entry.layout->has_children)
			continue;
		if (is_namespace || seeks_nested)
			TRY(find_functions(scopes, walk, is_nested || !is_namespace, depth + 1));
		else
			dwarf_walk_skip(walk, &entry);
	}
	return NULL;
}

static struct perch_error *find_calls(struct scopes *scopes, struct function *function,
				      struct dwarf_walk *walk, size_t caller, unsigned depth)
{
	for (struct dwarf_entry entry; next_child(scopes, walk, &entry, depth);) {
		unsigned tag = entry.layout->tag;
		size_t inner = caller;

		if (tag == DW_TAG_inlined_subroutine) {
			inner = function->scopes.count;
			TRY(vec_push(&function->scopes,
				     (struct dwarf_scope){ .entry = entry,
							   .distance = inner - caller }));
			TRY(scopes_add_ranges(scopes, &entry, &function->ranges, inner));
		} else if (tag != DW_TAG_lexical_block && tag != DW_TAG_try_block &&
			   tag != DW_TAG_catch_block) {
			dwarf_walk_skip(walk, &entry);
			continue;
		}
		if (entry.layout->has_children)
			TRY(find_calls(scopes, function, walk, inner, depth + 1));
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
		TRY(dwarf_unit_fetch(scopes->unit));
		struct dwarf_walk walk = dwarf_walk_into(&scopes->unit->root);

		scopes->sought++;
		TRY(find_functions(scopes, &walk, false, 0));
		ranges_sort(&scopes->ranges);
	}

	struct function *function = &scopes->functions.items[range->item];
	if (!function->scopes.count) {
		struct dwarf_walk walk = dwarf_walk_into(&function->entry);

		TRY(vec_push(&function->scopes, (struct dwarf_scope){ .entry = function->entry }));
		TRY(find_calls(scopes, function, &walk, 0, 0));
		ranges_sort(&function->ranges);
	}

	size_t innermost = 0;
	for (range = ranges_find(&function->ranges, address); range;
	     range = ranges_find_next(&function->ranges, range, address))
		innermost = MAX(innermost, range->item);
	*scope = &function->scopes.items[innermost];
	return NULL;
}

static bool find_call(struct scopes *scopes, struct dwarf_walk *walk, uint64_t return_address,
		      struct dwarf_entry *call, unsigned depth)
{
	while (next_child(scopes, walk, call, depth)) {
		bool is_gnu = call->layout->tag == DW_TAG_GNU_call_site;
		uint64_t address;

		if ((is_gnu || call->layout->tag == DW_TAG_call_site) &&
		    dwarf_entry_address(call, is_gnu ? DW_AT_low_pc : DW_AT_call_return_pc,
					&address) &&
		    address == return_address)
			return true;
		if (call->layout->has_children &&
		    find_call(scopes, walk, return_address, call, depth + 1))
			return true;
	}
	return false;
}

struct perch_error *scopes_find_callee(struct scopes *scopes, const struct dwarf_scope *scope,
				       uint64_t return_address, struct dwarf_entry *callee)
{
	while (scope->distance)
		scope -= scope->distance;
	struct dwarf_walk walk = dwarf_walk_into(&scope->entry);

	if (find_call(scopes, &walk, return_address, callee, 0))
		return dwarf_entry_follow(callee, callee->layout->tag == DW_TAG_call_site
							  ? DW_AT_call_origin
							  : DW_AT_abstract_origin);
	callee->layout = NULL;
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
