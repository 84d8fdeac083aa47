/*
 * stream/stages/define_stacks.h: puts the definitions of a live machine's runtime stacks before the
 * samples that have them, and renumbers those, so that each part of a recording stands on its own.
 */
#pragma once

#include "stream/stream.h"

extern const struct stage_type define_stacks_stage;
