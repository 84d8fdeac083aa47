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

/* Reads nothing yet. @path must outlive *@live. */
MUST_USE struct perch_error *live_kallsyms_open(const char *path, struct live_kallsyms **live);
/* Reads on until *@stop is set, or it has all of the kernel's own code or, with @wants_all, all. */
MUST_USE struct perch_error *live_kallsyms_read_ahead(struct live_kallsyms *live, bool wants_all,
						      const atomic_bool *stop);
/*
 * Call it once, before the rest. It fills the empty @kallsyms, which must outlive @live, until that
 * has _stext and the symbol @anchor, which may be NULL, or is known to be hidden.
 */
MUST_USE struct perch_error *live_kallsyms_start(struct live_kallsyms *live, const char *anchor,
						 struct kallsyms *kallsyms);
/* Gives what table_find() would after kallsyms_read(). */
MUST_USE struct perch_error *live_kallsyms_find(struct live_kallsyms *live, uint64_t address,
						const struct table_entry **entry);
/* Reads the rest. The table of @kallsyms then has all modules, and changes no more. */
MUST_USE struct perch_error *live_kallsyms_finish(struct live_kallsyms *live);
void live_kallsyms_free(struct live_kallsyms *live);
DEFINE_RELEASE(live_kallsyms_release, struct live_kallsyms *, live_kallsyms_free)
