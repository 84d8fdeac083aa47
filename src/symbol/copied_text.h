/*
 * symbol/copied_text.h: tells a copy of a file's code from generated code.
 *
 * Huge-page loaders replace a file's code with anonymous memory that has the same bytes. But the
 * kernel reports no munmap(), so a JIT that reuses an unloaded library's addresses looks the same
 * in a recording.
 */
#pragma once

#include "elf/file.h"
#include "symbol/symbols.h"

/* Memory of a process that may hold a file's bytes from @offset on. */
struct text_copy {
	int32_t pid;
	uint64_t address, size, offset;
};

/* Recordings store these numbers. */
enum copy_match {
	COPY_UNKNOWN, /* the process has gone, may not be read, or has yet to fill the memory */
	COPY_SAME,
	COPY_DIFFERENT
};

/* Compares the start of a live process's memory with the file. */
enum copy_match text_copy_compare(const struct text_copy *copy, const struct elf_file *file);

/* Says that a process was started from the dso. Unlike a library, a program is not unloaded. */
void dso_mark_program(struct dso *dso);
/*
 * Whether memory that replaced the dso's code is a copy of it. A recorder compares the bytes and
 * stores the result. With no result, it is a copy only if the dso is a program.
 */
MUST_USE struct perch_error *dso_is_copied(struct dso *dso, const struct text_copy *copy,
					   bool *is_copied);
