/* unwind/calls.c: reads calls forwards and backwards. */
#include "unwind/calls.h"

#include "unwind/arm64_scan.h"
#include "unwind/x86_decode.h"

struct control_transfer control_at(const struct unwind_arch *arch, const struct machine_code *code,
				   uint64_t offset)
{
	return arch == &unwind_arm64 ? arm64_control(arm64_instruction_at(code, offset))
				     : x86_decode(code_at(code, offset, X86_LONGEST)).control;
}

bool call_before(const struct unwind_arch *arch, const struct machine_code *code, uint64_t offset,
		 struct control_transfer *call)
{
	/* An x86 call of each size, less its prefixes. Any may be the end of a longer one. */
	static const uint8_t sizes[] = { 5, 6, 7, 4, 3, 2 };
	bool has_call = false;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		struct control_transfer found = control_at(arch, code, offset - sizes[i]);

		if (found.flow != FLOW_CALL || found.size != sizes[i] ||
		    (!found.is_indirect &&
		     offset - found.size + found.distance >= code->bytes.size))
			continue;
		if (!has_call || !found.is_indirect)
			*call = found;
		has_call = true;
	}
	return has_call;
}

bool call_starts_thread(const struct unwind_arch *arch, const struct machine_code *code,
			uint64_t offset)
{
	/* mov $60, %al or %eax; syscall, and mov x8, #93; svc #0 */
	static const struct span exits[] = {
		{ (const uint8_t *)"\xb0\x3c\x0f\x05", 4 },
		{ (const uint8_t *)"\xb8\x3c\0\0\0\x0f\x05", 7 },
		{ (const uint8_t *)"\xa8\x0b\x80\xd2\x01\0\0\xd4", 8 },
	};
	const size_t reach = 16;
	struct span after = code_at(code, offset, reach);
	struct control_transfer call;

	if (!after.size || !call_before(arch, code, offset, &call) || !call.is_indirect)
		return false;
	for (size_t i = 0; i < COUNT_OF(exits); i++)
		if (memmem(after.data, after.size, exits[i].data, exits[i].size))
			return true;
	return control_at(arch, code, offset).flow == FLOW_TRAP;
}
