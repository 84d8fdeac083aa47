/* analysis/annotate/annotator.h: what the steps of annotation_build() share. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/annotate/disassembler.h"
#include "analysis/annotate/referents.h"

struct annotator {
	struct annotator_options options;
	struct disassembler *disassembler;
	struct referents referents;
	struct source_files sources;
};

/*
 * Appends a line for each instruction or, if @code has no bytes, for each sampled address. Each
 * @target_line is left as an offset in the function, for annotation_build() to convert.
 */
MUST_USE struct perch_error *annotation_list_code(struct annotation *annotation,
						  struct annotator *annotator,
						  const struct function_code *code,
						  const struct hit_function *samples);
/* Inserts lines of source among those, and sums the samples of each. */
MUST_USE struct perch_error *annotation_add_source(struct annotation *annotation,
						   struct annotator *annotator,
						   const struct function_code *code);

#define annotation_add_caveat(annotation, ...) \
	vec_push(&(annotation)->caveats, NEED(arena_printf(&(annotation)->arena, __VA_ARGS__)))
