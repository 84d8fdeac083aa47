/* runtime/node/functions.h: the names, files and lines of JavaScript functions. */
#pragma once

#include "runtime/node/heap.h"

struct v8_script {
	const char *file;
	bool is_eval;	  /* it has no name */
	bool is_module;	  /* as against what eval() or vm.Script makes */
	int32_t id;	  /* an isolate numbers its scripts as it makes them */
	uint64_t read_at; /* by the samples' clock */
	int64_t first_line;
	uint32_t line_count, *line_ends; /* none if its source cannot be read */
};

/* A SharedFunctionInfo: what all closures of one function have in common. */
struct v8_function {
	const char *name; /* js::NAME:FILE */
	const struct v8_script *script;
	uint32_t line;	       /* of its definition */
	struct span positions; /* of its bytecode */
};

/* Tells a SharedFunctionInfo from any other that has had its address. */
uint64_t v8_identity_of(const struct v8_heap *heap, uint64_t shared);
/* *@function is NULL if it cannot be read. */
MUST_USE struct perch_error *v8_read_function(struct v8_heap *heap, uint64_t shared,
					      const struct v8_function **function);
/* The line of the character at @position; 0 if that is unknown, or @position is negative. */
uint32_t v8_line_at(const struct v8_script *script, int32_t position);
