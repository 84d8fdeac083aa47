/* unwind/calls.h: examines the machine code around a return address. */
#pragma once

#include "unwind/code.h"

/* Whether a call ends just before @offset. *@call is that call. */
bool call_before(const struct arch *arch, const struct machine_code *code, uint64_t offset,
		 struct shape *call);
/*
 * Whether the code at the return address @offset is how a thread or coroutine starts: it calls a
 * function by pointer, and then exits or traps.
 */
bool call_starts_thread(const struct arch *arch, const struct machine_code *code, uint64_t offset);
