/*
 * symbol/embedded.h: stores the names of sampled functions in a recording, so that it can be read
 * without the binaries.
 *
 * A reader passes the section back in symbols_options.embedded. docs/file-format.md has the layout.
 */
#pragma once

#include "base/bytes.h"
#include "symbol/symbols.h"

/*
 * "Adopts" a dso that process @pid has just mapped: takes hold of its file before that can change.
 * @fd is the file, or -1, and stays the caller's. If it is the recorded file, it is used whatever
 * becomes of its path. Debug files and a JIT's files are then sought in that process's root too.
 * One thread at a time, as for symbols_dso().
 */
MUST_USE struct perch_error *dso_adopt(struct dso *dso, int fd, int32_t pid);
/*
 * Appends every symbol handed out so far, and with @with_lines every answer of dso_source().
 * No lookup may be under way.
 */
MUST_USE struct perch_error *symbols_store(struct symbols *symbols, bool with_lines,
					   struct bytes *section);
