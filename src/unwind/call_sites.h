/* unwind/call_sites.h: reads a binary's calls, to check that one frame can be another's caller. */
#pragma once

#include "unwind/tables.h"

struct call_site {
	enum call_kind kind;
	uint64_t target; /* of a direct call, as a file offset */
};

/* The call that would return to @offset. With no @tables, it is CALL_UNSEEN. */
struct call_site call_site_before(const struct dso_tables *tables, const struct arch *arch,
				  uint64_t offset);
/*
 * Whether a call to @target can arrive at @callee with no frame between them, that is by jumps and
 * tail calls alone. True if in doubt. @callee is an offset, or UINT64_MAX for code in another dso.
 */
bool call_can_lead_to(const struct dso_tables *tables, const struct arch *arch, uint64_t target,
		      uint64_t callee);
/* Whether the function at @target has call frame information that covers @offset. */
bool call_enters(const struct dso_tables *tables, uint64_t target, uint64_t offset);
/* Whether @caller has a direct call of @callee. Both are functions of the binary. */
bool call_is_in(const struct dso_tables *tables, const struct arch *arch,
		const struct symbol *caller, const struct symbol *callee);
