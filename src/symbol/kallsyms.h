/* symbol/kallsyms.h: the kernel's own list of its symbols and its modules'. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "symbol/table.h"

/* A zeroed one is empty. */
struct kallsyms {
	struct arena names;
	struct table table;
	bool is_hidden; /* it has symbols, but all at address 0 */
};

/* Gives up early, with what it has, once *@stop is set. */
MUST_USE struct perch_error *kallsyms_read(struct kallsyms *kallsyms, const char *path,
					   bool may_be_pipe, const atomic_bool *stop);
/* "[ext4]", or "" for the kernel proper. */
const char *kallsyms_module_of(const struct table_entry *entry);
void kallsyms_release(struct kallsyms *kallsyms);
