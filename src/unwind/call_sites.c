/* unwind/call_sites.c: follows a call to its function, and on through any tail calls. */
#include "unwind/call_sites.h"

#include "unwind/calls.h"

enum {
	/* Beyond these, a call is given the benefit of the doubt. */
	MOST_FUNCTIONS = 16,
	LARGEST_FUNCTION = 64 << 10,
};

/* The code that one entry of call frame information, or of Go's table, covers. */
struct fde_extent {
	const struct cfi_table *table; /* NULL for Go's */
	uint64_t address, offset, size;
};

static bool find_extent(const struct dso_tables *tables, uint64_t offset, struct fde_extent *extent)
{
	const struct cfi_table *both[] = { &tables->eh_frame, &tables->debug_frame };
	struct go_function function;
	struct cfi_entry entry;
	uint64_t address;

	if (elf_file_address_of(tables->binary, offset, &address) &&
	    go_function_find(tables->go, address, &function)) {
		*extent = (struct fde_extent){ .address = function.start,
					       .offset = offset - (address - function.start),
					       .size = function.size };
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(both); i++)
		if (elf_file_address_of(tables->binary, offset, &address) &&
		    cfi_find(both[i], address, &entry)) {
			*extent = (struct fde_extent){ .table = both[i],
						       .address = entry.start,
						       .offset = offset - (address - entry.start),
						       .size = entry.size };
			return true;
		}
	return false;
}

struct call_site call_site_before(const struct dso_tables *tables, const struct arch *arch,
				  uint64_t offset)
{
	struct shape call;
	struct fde_extent next;
	uint64_t address, target;

	if (!tables)
		return (struct call_site){ .kind = CALL_UNSEEN };
	if (!call_before(arch, &tables->code, offset, &call)) {
		if (tables->binary->image->is_lost || tables->binary->lacks_code)
			return (struct call_site){ .kind = CALL_UNSEEN };
		return (struct call_site){ .kind = find_extent(tables, offset, &next) &&
								   next.offset == offset
							   ? CALL_PLANTED
							   : CALL_NONE };
	}
	if (shape_is_indirect(call) ||
	    !elf_file_address_of(tables->binary, offset - call.size, &address) ||
	    !elf_file_offset_of(tables->binary, address + call.distance, &target))
		return (struct call_site){ .kind = CALL_INDIRECT };
	return (struct call_site){ CALL_DIRECT, target };
}

bool call_enters(const struct dso_tables *tables, uint64_t target, uint64_t offset)
{
	struct fde_extent extent;

	return find_extent(tables, target, &extent) && offset - extent.offset < extent.size;
}

/* A jump through a register is a switch, unless the function has undone its frame by then. */
static bool may_be_tail_call(const struct arch *arch, const struct fde_extent *extent,
			     uint64_t within)
{
	struct cfi_row row;

	return !extent->table || !cfi_row_find(extent->table, extent->address + within, &row) ||
	       row.cfa.kind != RECOVER_REGISTER ||
	       (row.cfa.column == arch->unwind.sp && row.cfa.offset <= sizeof(uint64_t));
}

/* The functions that a call may come to by jumps alone. */
struct reach {
	struct fde_extent functions[MOST_FUNCTIONS];
	size_t count;
};

/* False if it is not known what lies there. */
static bool reach_add(struct reach *reach, const struct dso_tables *tables, uint64_t offset)
{
	for (size_t i = 0; i < reach->count; i++)
		if (offset - reach->functions[i].offset < reach->functions[i].size)
			return true;
	return reach->count < MOST_FUNCTIONS &&
	       find_extent(tables, offset, &reach->functions[reach->count++]);
}

bool call_can_lead_to(const struct dso_tables *tables, const struct arch *arch, uint64_t target,
		      uint64_t callee)
{
	struct reach reach = {};

	if (!reach_add(&reach, tables, target))
		return true;
	for (size_t i = 0; i < reach.count; i++) {
		const struct fde_extent *function = &reach.functions[i];
		struct shape next = {};

		if (callee - function->offset < function->size || function->size > LARGEST_FUNCTION)
			return true;
		for (uint64_t at = 0; at < function->size; at += next.size) {
			next = shape_at(arch, &tables->code, function->offset + at);
			if (!next.size)
				return true;
			if (!flow_is_jump(next.flow))
				continue;
			if (shape_is_indirect(next)
				    ? may_be_tail_call(arch, function, at)
				    : !reach_add(&reach, tables,
						 function->offset + at + next.distance))
				return true;
		}
	}
	return false;
}

bool call_is_in(const struct dso_tables *tables, const struct arch *arch,
		const struct symbol *caller, const struct symbol *callee)
{
	struct shape next = { .size = 1 };

	for (uint64_t at = 0; next.size && at < MIN(caller->size, LARGEST_FUNCTION);
	     at += next.size) {
		next = shape_at(arch, &tables->code, caller->start + at);
		if (next.flow == FLOW_CALL && !shape_is_indirect(next) &&
		    caller->start + at + next.distance == callee->start)
			return true;
	}
	return false;
}
