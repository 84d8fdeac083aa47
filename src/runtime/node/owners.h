/*
 * runtime/node/owners.h: finds the function that a BytecodeArray belongs to, when the frame's
 * closure has moved. Bytecode does not point back, so this takes a walk over every script.
 * The same list of scripts shows whether any has been collected.
 */
#pragma once

#include "runtime/node/heap.h"

struct v8_owners {
	struct map isolates;  /* by tid: its root register; 0 if it runs JavaScript, but that is
				 unknown */
	uint64_t list_offset; /* from that register to the list of scripts; 0 until it is found */
	struct map by_bytecode;
	uint64_t walked_at, next_walk;
	int32_t first_own,
		first_own_id; /* the index and id of the first script that is not Node's */
	int32_t oldest_dead;  /* the id of a collected script; 0 while there is none */
	uint64_t last_check;  /* for one: a hash of the round's time and the thread */
};

/* Whether v8_note_isolate() still needs a state with all registers, for this thread. */
bool v8_lacks_isolate(const struct v8_owners *owners, const struct sample *sample);
/* @state is of a frame of V8's code. */
MUST_USE struct perch_error *v8_note_isolate(struct v8_owners *owners, const struct v8_heap *heap,
					     int32_t tid, const struct unwind_state *state);
/* Sets *@shared to the SharedFunctionInfo that has @bytecode now, or to 0. */
MUST_USE struct perch_error *v8_find_owner(struct v8_owners *owners, const struct v8_heap *heap,
					   uint64_t bytecode, uint64_t *shared);
/* Whether a script of the program, with this @id or a lower one, is known to have been collected.
 */
bool v8_has_lost_script(struct v8_owners *owners, const struct v8_heap *heap, int32_t id);
void v8_owners_release(struct v8_owners *owners);
