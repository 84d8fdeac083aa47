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
	bool has_zeros;
};

/* Gives up early, with what it has, once *@stop is set. */
MUST_USE struct perch_error *kallsyms_read(struct kallsyms *kallsyms, const char *path,
					   bool may_be_pipe, const atomic_bool *stop);
/* kallsyms_read() in steps. Cuts up the @size bytes of whole lines, which a NUL must follow. */
MUST_USE struct perch_error *kallsyms_add_lines(struct kallsyms *kallsyms, char *text, size_t size);
MUST_USE struct perch_error *kallsyms_finish(struct kallsyms *kallsyms);
/* Whether a symbol of that letter and name is one that addresses are named by. */
bool kallsyms_is_wanted(char type, const char *name);
/* "[ext4]", or "" for the kernel proper. */
const char *kallsyms_module_of(const struct table_entry *entry);
/* Its module follows the NUL of @name. */
static inline struct table_entry kallsyms_entry(uint64_t start, const char *name)
{
	return (struct table_entry){ .start = start,
				     .name = name,
				     .size = UINT32_MAX,
				     .rank = RANK_TYPED,
				     .is_open_ended = true };
}

void kallsyms_release(struct kallsyms *kallsyms);
