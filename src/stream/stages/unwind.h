/*
 * stream/stages/unwind.h: feeds the stream's machine, and turns each sample's copy of the stack
 * into a call chain, which is far smaller and needs no binaries to be read. Live, it also gives
 * samples their runtime stacks.
 */
#pragma once

#include "stream/stream.h"

/* The stage's context. */
struct unwind_options {
	bool keeps_copies;    /* those samples stay as they are */
	bool drops_heap_maps; /* anonymous data was reported only because stacks are copied */
	bool keeps_registers; /* the user asked for them, and not only the unwinder */
};

extern const struct stage_type unwind_stage;

/* Whether any of its events copies the stack. */
bool unwind_has_work(const struct recording *recording);
