/* annotate/source_check.h: whether a source file is still the one that was compiled. */
#pragma once

#include "annotate/source_files.h"
#include "symbol/elf_file.h"
#include "symbol/source_proof.h"

enum source_verdict {
	SOURCE_SAME,	/* as far as anything shows */
	SOURCE_NEWER,	/* so it may differ */
	SOURCE_SHIFTED, /* a function is not on the line where it was */
	SOURCE_DIFFERS, /* by its checksum */
};

/* @binary and @debug may be NULL. */
enum source_verdict source_check(const struct source_file *file, const struct source_proof *proof,
				 const struct elf_file *binary, const struct elf_file *debug);
