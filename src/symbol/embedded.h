/*
 * symbol/embedded.h: what a recorder does so that its recording outlives the programs in it.
 *
 * A reader passes the section back in symbols_options.embedded. docs/file-format.md has the layout.
 */
#pragma once

#include "base/bytes.h"
#include "symbol/symbols.h"

/*
 * Says that process @pid has just mapped the dso, and that @fd is the file, or -1. The file is
 * used if it is the recorded one, whatever becomes of its path; @fd stays the caller's. Debug files
 * and a JIT's files are then sought in that process's root too. One thread at a time, as for
 * symbols_dso().
 */
MUST_USE struct perch_error *dso_adopt(struct dso *dso, int fd, int32_t pid);
/*
 * Appends every symbol handed out so far, and with @with_lines every answer of dso_source().
 * No lookup may be under way.
 */
MUST_USE struct perch_error *symbols_store(struct symbols *symbols, bool with_lines,
					   struct bytes *section);
