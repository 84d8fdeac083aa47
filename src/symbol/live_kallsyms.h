/*
 * symbol/live_kallsyms.h: the running kernel's kallsyms, read only as far as lookups need.
 *
 * Unlike a copy, it is sure to list the kernel proper first and in order of address. So that part
 * is searched as text, and only the lines around it are parsed: those of modules, for one.
 */
#pragma once

#include "symbol/kallsyms.h"

/* For one thread at a time. */
struct live_kallsyms;

/*
 * Reads until the empty @kallsyms has _stext and the symbol @anchor, which may be NULL, or is known
 * to be hidden. @kallsyms and @path must outlive *@live, which the caller frees even on failure.
 */
MUST_USE struct perch_error *live_kallsyms_open(const char *path, const char *anchor,
						struct kallsyms *kallsyms,
						struct live_kallsyms **live);
/* Whether any of the kernel's own code is still to be read or, with @wants_all, anything is. */
bool live_kallsyms_has_more(const struct live_kallsyms *live, bool wants_all);
MUST_USE struct perch_error *live_kallsyms_read_more(struct live_kallsyms *live);
/* Gives what table_find() would after kallsyms_read(). */
MUST_USE struct perch_error *live_kallsyms_find(struct live_kallsyms *live, uint64_t address,
						const struct table_entry **entry);
/* Reads the rest. The table of @kallsyms then has all modules, and changes no more. */
MUST_USE struct perch_error *live_kallsyms_finish(struct live_kallsyms *live);
void live_kallsyms_free(struct live_kallsyms *live);
