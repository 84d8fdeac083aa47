/* analysis/annotate/source_check.h: whether a source file is still the one that was compiled. */
#pragma once

#include "analysis/annotate/source_files.h"
#include "elf/file.h"
#include "symbol/source_proof.h"

enum source_match {
	SOURCE_SAME,	 /* as far as anything shows */
	SOURCE_TOUCHED,	 /* only its ctime is newer, as after chmod, or `mv` of another file */
	SOURCE_REBUILT,	 /* it is newer than the run, but the same binary was made after it */
	SOURCE_PUT_BACK, /* it arrived after the build with an old mtime, as by `cp -p` */
	SOURCE_NEWER,	 /* than the binary, so it may differ */
	SOURCE_SHIFTED,	 /* a function is not on the line where it was */
	SOURCE_DIFFERS,	 /* by its checksum */
};

/* @binary and @debug may be NULL. */
enum source_match source_check(const struct source_file *file, const struct source_proof *proof,
			       const struct elf_file *binary, const struct elf_file *debug);
/* Whether code could have come from that column of that line, which must exist. Both are from 1. */
bool source_has_token_at(const struct source_file *file, uint32_t line, uint32_t column);
