/* analysis/annotate/referents.h: names for the addresses that instructions refer to. */
#pragma once

#include "analysis/annotate/code.h"
#include "base/output.h"

/* What has been read of each file. A zeroed one is empty. */
struct referents {
	struct map files;
};

struct referent {
	const struct symbol *symbol; /* NULL unless it is in the code's own dso */
	uint64_t offset;	     /* from that symbol's start */
	bool is_through_got;	     /* the address is that of a GOT slot that points to it */
};

/* Prints "ADDRESS <NAME+0xOFFSET>", or the address alone. */
MUST_USE struct perch_error *referents_print(struct referents *referents,
					     const struct function_code *code, uint64_t address,
					     struct output *out, struct referent *referent);
void referents_release(struct referents *referents);
