/*
 * stream/stages/embed_symbols.h: stores the names of sampled functions in the recording, so that it
 * can be read without the binaries. It goes after the stage that feeds the machine.
 */
#pragma once

#include "stream/stream.h"

/* The stage's context. */
struct embed_options {
	enum frame_detail detail;
};

extern const struct stage_type embed_symbols_stage;
