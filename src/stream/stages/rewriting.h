/* stream/stages/rewriting.h: the stages of stream/rewrite.h. Their context is its options. */
#pragma once

#include "stream/rewrite_options.h"
#include "stream/stream.h"

extern const struct stage_type sched_stat_stage, cut_stage, build_ids_stage, compat_stage,
	join_stage, edit_stage, write_copy_stage;

static inline const struct rewrite_options *rewrite_options_of(const struct stage *stage)
{
	return stage->context;
}
