/* unwind/calls.c: decodes backwards, by trying each size that a call can have. */
#include "unwind/calls.h"

bool call_before(const struct arch *arch, const struct machine_code *code, uint64_t offset,
		 struct shape *call)
{
	bool has_call = false;

	/* The bytes of any call may be the end of a longer one, so a direct call is preferred. */
	for (const uint8_t *size = arch->call_sizes; *size; size++) {
		struct shape found = shape_at(arch, code, offset - *size);

		if (found.flow != FLOW_CALL || found.size != *size ||
		    (!shape_is_indirect(found) &&
		     offset - found.size + found.distance >= code->bytes.size))
			continue;
		if (!has_call || !shape_is_indirect(found))
			*call = found;
		has_call = true;
	}
	return has_call;
}

bool call_starts_thread(const struct arch *arch, const struct machine_code *code, uint64_t offset)
{
	const struct span *exits = arch->unwind.thread_exits;
	const size_t reach = 16;
	struct span after = code_at(code, offset, reach);
	struct shape call;

	if (!after.size || !call_before(arch, code, offset, &call) || !shape_is_indirect(call))
		return false;
	for (size_t i = 0; i < COUNT_OF(arch->unwind.thread_exits); i++)
		if (exits[i].size && memmem(after.data, after.size, exits[i].data, exits[i].size))
			return true;
	return shape_at(arch, code, offset).flow == FLOW_TRAP;
}
