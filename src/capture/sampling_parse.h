/*
 * capture/sampling_parse.h: parses the arguments that name call graphs, branch filters, registers
 * and clocks.
 */
#pragma once

#include "base/error.h"

enum {
	CALL_GRAPH_DEFAULT_STACK_SIZE = 32 << 10
};

struct call_graph {
	enum {
		CALL_GRAPH_NONE,
		CALL_GRAPH_FRAME_POINTERS,
		CALL_GRAPH_DWARF,
		CALL_GRAPH_LBR
	} method;
	uint32_t stack_size; /* bytes to copy for DWARF; 0 for the default */
	uint16_t depth;	     /* most frames that the kernel walks; 0 for its own limit */
	bool defer;	     /* the kernel walks user frames later, on return to user space */
};

/* "fp[,DEPTH][,defer]", "dwarf[,BYTES]", "lbr" or "no". */
MUST_USE struct perch_error *call_graph_parse(const char *text, struct call_graph *graph);
MUST_USE struct perch_error *call_graph_set_stack_size(struct call_graph *graph, uint64_t bytes);
MUST_USE struct perch_error *call_graph_set_depth(struct call_graph *graph, uint64_t frames);

/* "any_call,u" to a branch_sample_type; "no" is 0. */
MUST_USE struct perch_error *branch_filter_parse(const char *text, uint64_t *filter);
/* "ax,sp" to a mask of this machine's registers; "" is all the general ones. */
MUST_USE struct perch_error *register_list_parse(const char *text, uint64_t *mask);
/* "mono", "CLOCK_BOOTTIME" or a number. */
MUST_USE struct perch_error *clock_name_parse(const char *text, int *clock);
